"""The estimators of a single tree."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from hornbeam.errors import OptionError
from hornbeam.estimators.base import Classifier, Estimator, Regressor, parameters_of
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.kernels.records import Array
from hornbeam.learn.options import ENSEMBLES

if TYPE_CHECKING:  # a type checker cannot follow a class that is made at run time
    from hornbeam.learn.options import Options as _Parameters
else:
    _Parameters = parameters_of("tree")


@dataclass(kw_only=True, eq=False, repr=False)
class _TreeParameters(_Parameters):
    algorithm: str = "greedy"


class _OfOneTree(Estimator):
    tree_: DecisionTree
    _attribute: ClassVar[str] = "tree_"

    def apply(self, X: Any) -> Array:
        """The id of each row's leaf."""
        return self._fitted.apply(self._rows(X))

    def get_depth(self) -> int:
        return self._fitted.depth

    def get_n_leaves(self) -> int:
        return self._fitted.n_leaves

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        if (algorithm := options.get("algorithm")) in ENSEMBLES:
            family = "RandomForest" if algorithm == "forest" else "GradientBoosting"
            other = family + ("Classifier" if isinstance(self, Classifier) else "Regressor")
            raise OptionError(f"{type(self).__name__} fits a single tree. For algorithm={algorithm!r}, use {other}.")
        return options


class DecisionTreeClassifier(_TreeParameters, Classifier, _OfOneTree):
    """A classification tree, with the options of `hb.fit`. After `fit`, `tree_` is the `DecisionTree`."""


class DecisionTreeRegressor(_TreeParameters, Regressor, _OfOneTree):
    """A regression tree, with the options of `hb.fit`. After `fit`, `tree_` is the `DecisionTree`."""
