"""Small, exact, fast decision trees that a person can read, check and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hornbeam.errors import DataError, HornbeamError, ModelError, OptionError
from hornbeam.notices import HornbeamWarning

if TYPE_CHECKING:
    from hornbeam.api import cross_validate, fit, from_sklearn, from_text, load
    from hornbeam.estimators.ensembles import (
        GradientBoostingClassifier,
        GradientBoostingRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from hornbeam.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor
    from hornbeam.explain.measures import entropy, gain, gini, misclassification
    from hornbeam.facade.decision_tree import DecisionTree
    from hornbeam.facade.ensemble import Ensemble

__all__ = [
    "DataError",
    "DecisionTree",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "Ensemble",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "HornbeamError",
    "HornbeamWarning",
    "ModelError",
    "OptionError",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "cross_validate",
    "entropy",
    "fit",
    "from_sklearn",
    "from_text",
    "gain",
    "gini",
    "load",
    "misclassification",
]

# Imported on first use, so that `hornbeam --help` loads no NumPy and a fit loads no scikit-learn.
_HOMES = {
    "api": ("cross_validate", "fit", "from_sklearn", "from_text", "load"),
    "facade.decision_tree": ("DecisionTree",),
    "facade.ensemble": ("Ensemble",),
    "estimators.ensembles": (
        "GradientBoostingClassifier",
        "GradientBoostingRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
    ),
    "estimators.trees": ("DecisionTreeClassifier", "DecisionTreeRegressor"),
    "explain.measures": ("entropy", "gain", "gini", "misclassification"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"hornbeam.{module}"), name))
    raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
