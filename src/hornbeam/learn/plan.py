"""A preset and the options given, checked and merged into one plan. Nothing else reads a preset's name."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.errors import OptionError, hint
from hornbeam.learn.imitation import Teacher
from hornbeam.learn.linear import choices as linear
from hornbeam.learn.optimal import choices as optimal
from hornbeam.learn.options import ALIASES, ENSEMBLES, Options
from hornbeam.losses.catalogue import LOSSES
from hornbeam.losses.loss import Loss
from hornbeam.tree.tree import Tree


@dataclass(frozen=True)
class Manner:
    """The finer habits of a preset, which no option sets."""

    thresholds: Literal["short", "midpoint", "observed"] = "short"
    exhaustive_levels: int = 8
    every_level: bool = False
    needs_gain: bool = False
    tolerance: float = 0.0
    # C4.5's
    sizes_by_weight: bool = False  # limits count weight, and not rows
    corrects_cuts: bool = False  # as the rule of that name; nor are values cut apart that are nearly equal
    lenient: bool = False  # only two branches need be large, and a gain just under the average may still win
    needs_fewer_errors: bool = False  # a subtree that corrects no training error is dropped
    # rpart's
    rpart: bool = False  # its approximate pruning sequence, its coupled size limits and its rounding
    majority_by_rows: bool = False  # a row that no split places follows the most rows, and not the most weight
    # The default's
    cautious: bool = False  # screens the table, penalises a column's many levels and merges idle splits


@dataclass(kw_only=True, eq=False)
class Plan(Options):
    """Options in which None is left only where it means that there is no such limit."""

    criterion: str = "gini"
    search: str = "greedy"
    splits: str = "binary"
    missing: str = "learn"
    prune: str = "none"
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    confidence: float = 0.25
    shrink: float = 0.0
    manner: Manner = Manner()
    target_limits: tuple[tuple[float, float], ...] = ()  # by target: rows outside these are left out as wild
    teacher: Teacher | None = None  # the model to imitate, where one was given
    is_oblique: bool = False  # `splits` is then "binary", since a sum is cut as any other column is
    seed: int = 0
    loss: Loss = field(init=False)  # the criterion's
    given: dict[str, Any] | None = None  # the options that were not left at None

    def __post_init__(self) -> None:
        self.loss = loss_of(self.criterion)

    @property
    def is_ensemble(self) -> bool:
        return self.algorithm in ENSEMBLES

    @property
    def holds_no_rows_out(self) -> bool:
        """Boosting for a given number of rounds has nothing to choose, so it is measured only if `cv` asks for that."""
        if self.search == "optimal":
            return self.cv is None and self.prune not in ("cv", "cv-1se")
        return self.algorithm == "boosting" and self.n_estimators is not None and self.cv is None

    @property
    def sizes_itself(self) -> bool:
        """Whether the size is chosen in the default's own way, which naming any pruner gives up."""
        return self.manner.cautious and self.prune == "cv" and "prune" not in (self.given or {})

    @property
    def takes_lessons(self) -> bool:
        """Whether the tree can be searched on made-up rows. These options are defined on the real ones."""
        if self.min_impurity_decrease or self.min_weight_fraction_leaf:
            return False
        plain = self.splits == "binary" and self.missing in ("learn", "drop") and self.criterion != "gain_ratio"
        return plain and all(own is None for own in (self.start, self.intervals, self.max_features, self.significance))

    @property
    def prunes_in_one_pass(self) -> bool:
        return self.manner.rpart and self.cp is not None and self.start is None and self.search == "greedy"


def loss_of(criterion: str) -> Loss:
    return LOSSES["entropy" if criterion == "gain_ratio" else criterion]


_PRESETS: dict[str, dict[str, Any]] = {
    "auto": {"search": "lookahead", "prune": "cv", "manner": Manner(cautious=True)},
    "greedy": {},
    "cart": {
        "missing": "surrogate",
        "prune": "cost-complexity",
        "cp": 0.01,
        "max_depth": 30,
        "min_samples_split": 20,
        "min_samples_leaf": 7,
        "manner": Manner("midpoint", exhaustive_levels=16, needs_gain=True, rpart=True, majority_by_rows=True),
    },
    "c4.5": {
        "criterion": "gain_ratio",
        "splits": "multiway",
        "missing": "fractional",
        "prune": "pessimistic",
        "min_samples_leaf": 2,
        "manner": Manner(
            "observed",
            every_level=True,
            needs_gain=True,
            tolerance=1e-6,
            sizes_by_weight=True,
            corrects_cuts=True,
            lenient=True,
            needs_fewer_errors=True,
        ),
    },
    "id3": {
        "criterion": "entropy",
        "splits": "multiway",
        "intervals": 5,
        "missing": "branch",
        "manner": Manner(every_level=True, needs_gain=True),
    },
    "forest": {"n_estimators": 100, "bootstrap": True, "manner": Manner(cautious=True, exhaustive_levels=4)},
    "boosting": {"criterion": "entropy", "manner": Manner(cautious=True, needs_gain=True)},
}

_CHOICES = {option.name: option.metadata["choices"] for option in fields(Options)}
_TAKEN_BY = {option.name: option.metadata["of"] for option in fields(Options)}
_PRIVATE_FROM, _LEAST_LEAF = 100, 3  # from so many rows up, no leaf of the default shows the target of one or two
_NOT_OBLIQUE = ("start", "intervals", "max_features", "significance")  # each is defined on the table's own columns
_CLASSES_ONLY = ("class_weight", "priors", "costs", "positive", "scoring")


def _whole(least: int) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def _real(low: float, high: float, *, closed: bool = True) -> Callable[[Any], bool]:
    def check(value: Any) -> bool:
        number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
        return math.isfinite(number) and (low <= number <= high if closed else low < number <= high)

    return check


def _share(value: Any) -> bool:
    return not isinstance(value, Integral) and _real(0, 1, closed=False)(value)


_AT_LEAST_0 = (_real(0, math.inf), "a number of at least 0")
_VALID: dict[str, tuple[Callable[[Any], bool], str]] = {
    "max_depth": (_whole(0), "a whole number of at least 0"),
    "max_leaf_nodes": (_whole(1), "a whole number of at least 1"),
    "max_terms": (_whole(0), "a whole number of at least 0"),
    "min_samples_split": (
        lambda v: _whole(2)(v) or _share(v),
        "a whole number of at least 2, or a share above 0 and up to 1",
    ),
    "min_samples_leaf": (
        lambda v: _whole(1)(v) or _share(v),
        "a whole number of at least 1, or a share above 0 and up to 1",
    ),
    "max_features": (
        lambda v: _whole(1)(v) or _share(v) or v in ("sqrt", "log2"),
        "a count, a share, 'sqrt' or 'log2'",
    ),
    "intervals": (lambda v: _whole(2)(v) or isinstance(v, Mapping), "a whole number of at least 2, or edges by column"),
    "min_weight_fraction_leaf": (_real(0, 0.5), "a share from 0 to 0.5"),
    "min_impurity_decrease": _AT_LEAST_0,
    "cp": _AT_LEAST_0,
    "ccp_alpha": _AT_LEAST_0,
    "shrink": _AT_LEAST_0,
    "significance": (_real(0, 1, closed=False), "a number above 0 and up to 1"),
    "confidence": (_real(0, 0.5, closed=False), "a number above 0 and up to 0.5"),
    "class_weight": (
        lambda v: isinstance(v, Mapping) or (isinstance(v, str) and v == "balanced"),
        "a weight by class, or 'balanced'",
    ),
    "monotonic_cst": (
        lambda v: isinstance(v, Mapping) or np.array(v, object).ndim == 1,  # a set has no order
        "1, 0 or -1 by column",
    ),
    "n_estimators": (lambda v: _whole(1)(v) and v <= 100_000, "a whole number from 1 to 100,000"),
    "learning_rate": (_real(0, 2, closed=False), "a number above 0 and up to 2"),
    "subsample": (_real(0, 1, closed=False), "a share above 0 and up to 1"),
    "l2_regularization": _AT_LEAST_0,
    "max_bins": (lambda v: _whole(2)(v) and v <= 65_535, "a whole number from 2 to 65,535"),
    "bootstrap": (lambda v: isinstance(v, bool | np.bool_), "True or False"),
    "max_samples": (
        lambda v: _whole(1)(v) or _share(v),
        "a whole number of at least 1, or a share above 0 and up to 1",
    ),
    "priors": (lambda v: isinstance(v, Mapping), "a share by class"),
    "costs": (lambda v: isinstance(v, Mapping), "costs by class"),
    "n_jobs": (lambda v: _whole(-(1 << 31))(v) and v != 0, "a whole number other than 0"),
    "random_state": (
        lambda v: _whole(0)(v) or isinstance(v, np.random.RandomState | np.random.Generator),
        "a whole number of at least 0, or a NumPy generator",
    ),
}


def given_options(options: Options) -> dict[str, Any]:
    """The options that are not None, once each has been checked by itself."""
    given = {name: value for name, value in vars(options).items() if value is not None and name in _CHOICES}
    if isinstance(options.criterion, str):
        given["criterion"] = ALIASES.get(options.criterion, options.criterion)
    if hasattr(ways := given.get("monotonic_cst", ()), "items") and all(isinstance(key, str) for key in dict(ways)):
        given["monotonic_cst"] = dict(ways)  # a pandas Series is no mapping, but its names count as one's do
    for name, value in given.items():
        if (choices := _CHOICES[name]) and not (isinstance(value, str) and value in choices):
            raise OptionError(f"{name} cannot be {value!r}.{hint(value, choices)}")
        if name in _VALID and not _VALID[name][0](value):
            raise OptionError(f"{name} must be {_VALID[name][1]}, not {value!r}.")
        if (algorithm := options.algorithm if options.algorithm in ENSEMBLES else "tree") not in _TAKEN_BY[name]:
            takers = " or ".join("a single tree" if own == "tree" else f"algorithm={own!r}" for own in _TAKEN_BY[name])
            this = "a single tree" if algorithm == "tree" else f"algorithm={algorithm!r}"
            raise OptionError(f"{name} is an option of {takers}, and not of {this}.")
    return given


def implied_task(options: Options) -> str | None:
    """The task, if the options settle it."""
    given = given_options(options)
    if "task" in given or "criterion" not in given:
        return options.task
    return loss_of(given["criterion"]).task


def resolve(options: Options, schema: Schema, teacher: Teacher | None = None) -> Plan:
    given = given_options(options)
    preset = dict(_PRESETS[given.get("algorithm", "auto")])
    if schema.target.task == "regression":
        preset["criterion"] = "squared_error"
    linear.check_options(given, schema)
    if given.get("search") == "optimal":
        optimal.check_options(given, schema.target)
        preset |= optimal.PRESET
    if "ccp_alpha" in given:
        preset.pop("cp", None)
    if "cp" in given or given.get("ccp_alpha"):
        preset["prune"] = "cost-complexity"
    if given.get("prune", "cost-complexity") not in ("cost-complexity", "cv", "cv-1se"):
        preset.pop("cp", None)
    if given.get("splits", "binary") != "binary" and preset.get("missing") == "surrogate":
        preset["missing"] = "learn"
    if "max_features" in given or "significance" in given:
        preset.pop("search", None)
    plan = Plan(**preset | given, given=given, teacher=teacher)
    if plan.manner.rpart:
        _couple_size_limits(plan, given)
    _refuse_conflicts(plan, given, schema)
    if plan.splits == "oblique":
        plan.splits, plan.is_oblique = "binary", True
    state = plan.random_state
    plan.seed = int(state or 0) if state is None or isinstance(state, Integral) else int(state.random() * (1 << 53))
    return plan


def with_least_leaf(plan: Plan, n_rows: int, times: int = 1) -> Plan:
    """The plan for a table of so many rows, in which a typical row is there so many `times` as near copies."""
    is_settled = "min_samples_leaf" in (plan.given or {}) or plan.search == "optimal"
    if plan.manner.cautious and n_rows >= _PRIVATE_FROM and not is_settled:
        return replace(plan, min_samples_leaf=(_LEAST_LEAF - 1) * times + 1)
    return plan


def _couple_size_limits(plan: Plan, given: dict[str, Any]) -> None:
    """Given one of the two limits, the other follows, three to one."""
    split, leaf = given.get("min_samples_split"), given.get("min_samples_leaf")
    if leaf is None and split is not None:
        plan.min_samples_leaf = max(round(int(split) / 3), 1) if isinstance(split, Integral) else split / 3
    if split is None and leaf is not None:
        plan.min_samples_split = 3 * int(leaf) if isinstance(leaf, Integral) else min(3 * leaf, 1.0)


def _refuse_conflicts(plan: Plan, given: dict[str, Any], schema: Schema) -> None:
    def named(name: str) -> str:
        preset = "" if name in given else f" (preset by algorithm={plan.algorithm!r})"
        return f"{name}={getattr(plan, name)!r}{preset}"

    if schema.target.task == "regression":
        wrong = [name for name in _CLASSES_ONLY if name in given]
        wrong += ["criterion"] * (plan.loss.task != "regression") + ["prune"] * (plan.prune == "pessimistic")
        if wrong:
            raise OptionError(f"{named(wrong[0])} needs classes, but {schema.target.name!r} is read as numbers.")
    elif plan.loss.task == "regression":
        raise OptionError(f"{named('criterion')} needs numbers, but {schema.target.name!r} is read as classes.")
    if schema.more_targets and not plan.loss.takes_several:
        raise OptionError(f"{named('criterion')} takes one target. Several need squared error.")
    if schema.more_targets and plan.significance is not None:
        raise OptionError(f"{named('significance')} takes one target.")
    in_two = plan.monotonic_cst is not None, not plan.loss.is_additive  # each needs every split to have two branches
    untested = plan.loss.task == "regression" and not plan.loss.is_quadratic  # the F test is of squared error
    priced = plan.prune in ("cost-complexity", "cv", "cv-1se")
    conflicts = (
        ("splits", "missing", plan.splits == "multiway" and plan.missing == "surrogate"),
        ("splits", "missing", plan.splits == "oblique" and plan.missing not in ("learn", "drop")),
        *(("splits", name, plan.splits == "oblique" and getattr(plan, name) is not None) for name in _NOT_OBLIQUE),
        ("search", "max_features", plan.search == "lookahead" and plan.max_features is not None),
        ("search", "significance", plan.search == "lookahead" and plan.significance is not None),
        ("cp", "ccp_alpha", plan.cp is not None and plan.ccp_alpha is not None),
        ("cp", "prune", plan.cp is not None and not priced),
        ("ccp_alpha", "prune", bool(plan.ccp_alpha) and not priced),
        ("confidence", "prune", "confidence" in given and plan.prune != "pessimistic"),
        ("monotonic_cst", "splits", in_two[0] and plan.splits == "multiway"),
        ("monotonic_cst", "missing", in_two[0] and plan.missing == "branch"),
        ("criterion", "splits", in_two[1] and plan.splits == "multiway"),
        ("criterion", "missing", in_two[1] and plan.missing == "branch"),
        ("criterion", "significance", untested and plan.significance is not None),
        ("algorithm", "missing", plan.is_ensemble and plan.missing not in ("learn", "drop")),
        ("algorithm", "criterion", plan.is_ensemble and plan.criterion == "gain_ratio"),
        ("algorithm", "criterion", plan.algorithm == "boosting" and plan.criterion in ("gini", "misclassification")),
        ("max_samples", "bootstrap", plan.max_samples is not None and not plan.bootstrap),
        ("scoring", "algorithm", plan.scoring is not None and not plan.manner.cautious),
        ("priors", "class_weight", plan.priors is not None and plan.class_weight is not None),
    )
    for first, second, conflict in conflicts:
        if conflict:
            raise OptionError(f"{named(first)} does not go with {named(second)}.")
    if plan.prune == "cost-complexity" and plan.cp is None and plan.ccp_alpha is None:
        raise OptionError("prune='cost-complexity' needs the price of a leaf: give cp or ccp_alpha.")


def refuse_beside_teacher(options: Options) -> None:
    """A teacher's probabilities reach a tree only through the default's lessons."""
    given = given_options(options)
    allowed: dict[str, tuple[Any, ...]] = {"algorithm": ("auto",), "missing": ("learn", "drop")}
    allowed |= dict.fromkeys(("ccp_alpha", "min_impurity_decrease", "min_weight_fraction_leaf"), (0,))
    allowed |= {"prune": ("none",) * ("max_leaf_nodes" in given), "criterion": tuple(LOSSES)}
    allowed |= {"search": ("greedy", "lookahead"), "splits": ("binary", "oblique")}
    for name in (*allowed, "start", "intervals", "max_features", "significance", "cp", "class_weight"):
        if name in given and not (name in allowed and given[name] in allowed[name]):
            raise OptionError(f"teacher does not go with {name}" + (f"={given[name]!r}." if name in allowed else "."))


def recorded(plan: Plan) -> dict[str, Any]:
    """The given options as JSON values, less those that hold rows or objects or that cannot change the tree."""

    def plain(value: Any) -> Any:
        if isinstance(value, str | bool | np.bool_):
            return bool(value) if isinstance(value, np.bool_) else value
        if isinstance(value, Real):
            return int(value) if isinstance(value, Integral) else float(value)
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if np.iterable(value) else str(value)

    given = dict(plan.given or {})
    for name in ("start", "n_jobs", *(() if isinstance(plan.cv, Integral) else ("cv",))):
        given.pop(name, None)
    if "random_state" in given:
        given["random_state"] = plan.seed
    return {name: plain(value) for name, value in given.items()}


def plan_of(tree: Tree) -> Plan:
    """The plan that a tree was fitted by. A tree that was written by hand has the greedy one."""
    options: dict[str, Any] = {"algorithm": "greedy"}
    options |= {name: value for name, value in tree.record.options.items() if name in _CHOICES}
    plan = resolve(Options(**options), tree.schema)
    plan.target_limits = tree.record.target_limits
    return with_least_leaf(plan, int(tree.nodes["rows"][0]))
