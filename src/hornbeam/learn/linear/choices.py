"""The options that go with `leaf_model="linear"`."""

from typing import Any

from hornbeam.data.schema import Schema
from hornbeam.errors import OptionError

# Those that are honoured, each with the only values that are, if not all.
_HONOURED: dict[str, tuple[Any, ...]] = {
    "algorithm": ("auto",),
    "criterion": ("squared_error", "poisson", "entropy"),
    "scoring": ("log_loss",),
    "search": ("greedy",),
    "splits": ("binary",),
    "missing": ("learn", "drop"),
    **dict.fromkeys(("min_weight_fraction_leaf", "min_impurity_decrease", "ccp_alpha", "shrink"), (0,)),
    **dict.fromkeys(("leaf_model", "max_terms", "max_depth", "max_leaf_nodes"), ()),
    **dict.fromkeys(("min_samples_split", "min_samples_leaf", "cv"), ()),
    **dict.fromkeys(("task", "positive", "class_weight", "priors", "costs"), ()),
    **dict.fromkeys(("ignore", "categorical", "ordered", "n_jobs", "random_state"), ()),
}


def check_options(given: dict[str, Any], schema: Schema) -> None:
    if given.get("leaf_model") != "linear":
        if "max_terms" in given:
            raise OptionError("max_terms needs leaf_model='linear'. For a plain tree, give max_leaf_nodes.")
        return
    if schema.more_targets:
        raise OptionError("leaf_model='linear' takes one target.")
    if schema.n_classes not in (0, 2):
        name, count = schema.target.name, schema.n_classes
        raise OptionError(f"leaf_model='linear' needs numbers or two classes, but {name!r} has {count:,}.")
    for name, value in given.items():
        if name not in _HONOURED:
            raise OptionError(f"{name} does not go with leaf_model='linear'.")
        if (values := _HONOURED[name]) and value not in values:
            allowed = " or ".join(map(repr, values))
            raise OptionError(f"{name}={value!r} does not go with leaf_model='linear', which takes {allowed}.")
