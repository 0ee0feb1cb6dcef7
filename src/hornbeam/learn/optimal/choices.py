"""The options that go with `search="optimal"`."""

from typing import Any

from hornbeam.data.schema import Target
from hornbeam.errors import OptionError

PRESET = {"criterion": "misclassification", "max_depth": 3, "prune": "none"}

# Those that are honoured, each with the only values that are, if not all.
_HONOURED: dict[str, tuple[Any, ...]] = {
    "algorithm": ("auto", "greedy"),
    "task": ("classification",),
    "criterion": ("misclassification",),
    "scoring": ("accuracy",),
    "splits": ("binary",),
    "leaf_model": ("constant",),
    "missing": ("learn", "drop"),
    "max_depth": (0, 1, 2, 3, 4),
    "min_samples_split": (2,),
    "prune": ("none", "cost-complexity", "cv", "cv-1se", "pessimistic"),
    **dict.fromkeys(("min_weight_fraction_leaf", "min_impurity_decrease", "shrink"), (0,)),
    **dict.fromkeys(("search", "min_samples_leaf", "cp", "ccp_alpha", "confidence", "cv"), ()),
    **dict.fromkeys(("positive", "class_weight", "priors", "costs"), ()),
    **dict.fromkeys(("ignore", "categorical", "ordered", "n_jobs", "random_state"), ()),
}


def check_options(given: dict[str, Any], target: Target) -> None:
    if target.task != "classification":
        raise OptionError(f"search='optimal' needs classes, but {target.name!r} is read as numbers.")
    for name, value in given.items():
        if name not in _HONOURED:
            raise OptionError(f"{name} does not go with search='optimal'.")
        if (values := _HONOURED[name]) and value not in values:
            allowed = " or ".join(map(repr, values))
            raise OptionError(f"{name}={value!r} does not go with search='optimal', which takes {allowed}.")
    if "cv" in given and given.get("prune") not in ("cv", "cv-1se") and not ("cp" in given or given.get("ccp_alpha")):
        raise OptionError("search='optimal' holds no rows out, so cv needs prune='cv' or 'cv-1se'.")
