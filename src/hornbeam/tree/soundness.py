"""What must hold of a model that comes from a file, since kernels check no bounds."""

import re
import warnings
from typing import Any

import numpy as np

from hornbeam.data.dates import DAY
from hornbeam.data.numbers import EXACT
from hornbeam.data.schema import Column, Target
from hornbeam.errors import ModelError
from hornbeam.kernels.records import NO_LABEL, PASS, SPREAD, Array, Stop
from hornbeam.losses.catalogue import LOSSES
from hornbeam.tree.ensemble import TreeEnsemble, n_margins
from hornbeam.tree.monotonic import check_monotonic
from hornbeam.tree.tree import Tree

_DAYS = (-719_162, 2_932_897)  # the years 1 to 9999, counted from 1970
_SPANS = {"date": _DAYS, "datetime": (_DAYS[0] * DAY, _DAYS[1] * DAY), "time": (-DAY, 2 * DAY)}
_LABEL_TYPE = re.compile(r"[<>|=]?[A-Za-z]+\d{0,6}(\[[A-Za-z]+\])?")
_LABEL_PADDING = 1024  # characters that a fixed-width label type may have beyond the longest label


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ModelError(otherwise)


def check_tree(tree: Tree) -> None:
    """Raise ModelError at the first fault. The links are taken to follow from the counts of children and splits."""
    width = len(tree.schema.raw.columns)
    require(not any(column.parts for column in tree.schema.raw.columns), "a sum comes before a column of the table")
    require(len(set(tree.schema.names)) == width, "two columns have one name")
    apart = [*tree.schema.skipped, *(target.position for target in tree.schema.outcomes if target.position != -1)]
    distinct = len(set(apart)) == len(apart)
    require(distinct and all(0 <= at < width + len(apart) for at in apart), "a position is wrong")
    for column in tree.schema.columns:
        _check_column(column)
    for target in tree.schema.outcomes:
        _check_target(target)
    alone = len(tree.schema.outcomes) == 1
    require(alone or not any(target.classes for target in tree.schema.outcomes), "a target of classes is not alone")
    _check_nodes(tree)
    _check_splits(tree)
    _check_answers(tree)
    _check_policy(tree)
    if tree.formulas:
        check_formulas(tree)
    check_monotonic(tree)  # after those, since it works the values out
    _check_record(tree)


def check_formulas(tree: Tree) -> None:
    formulas, schema, costs = tree.linear, tree.schema, np.array(tree.policy.costs)
    terms, inputs, size = formulas.terms, formulas.inputs, len(tree.nodes)
    is_mean = tree.loss.is_additive and not schema.more_targets
    require(schema.n_classes == 2 if tree.is_classifier else is_mean, "linear leaves need two classes, or one mean")
    require(formulas.of_class in ((0, 1) if tree.is_classifier else (1,)), "`of_class` is no class")
    require(not tree.spreads, "linear leaves do not go with sharing a row among branches")
    require(not tree.policy.directions, "linear leaves do not go with monotonic_cst")
    require(tree.stored is None and not tree.is_written.any(), "a linear leaf has a written answer")
    require(not costs.size or (np.sign(costs) == 1 - np.eye(2)).all(), "a mistake costs nothing, or a right label does")
    require(len(formulas.intercepts) == len(formulas.errors) == size, "`formulas` and `nodes` differ in length")
    require(_within(terms["node"], 0, size) and (np.diff(terms["node"]) >= 0).all(), "a term's `node` is wrong")
    require(np.array_equal(np.unique(terms["column"]), inputs["column"]), "`inputs` are not the columns of the terms")
    require(_within(inputs["column"], 0, len(schema.raw.columns)), "a term's `column` is not in the table")
    for column in (schema.columns[index] for index in inputs["column"].tolist()):
        require(column.kind == "number", f"a term takes only numbers, which {column.name!r} does not hold")
    require((inputs["low"] <= inputs["high"]).all(), "an input's `low` is above its `high`")
    require(not (terms["variance"] < 0).any() and not (formulas.errors < 0).any(), "a formula's figure is negative")
    ends = np.abs([formulas.term_inputs[name] for name in ("low", "high", "blank")]).max(axis=0)
    with np.errstate(all="ignore"):
        most = np.abs(formulas.intercepts).max() + (np.abs(terms["coefficient"]) * ends).sum()
    require(np.isfinite(most), "a formula is not finite")


def check_members(joined: Tree) -> None:
    """An ensemble's trees are checked all at once, as records that lie end to end."""
    nodes = joined.nodes
    require(np.isin(nodes["n_children"], (0, 2)).all(), "a split of an ensemble does not have two branches")
    require((nodes["n_splits"] <= 1).all(), "a split of an ensemble has a surrogate")
    require(not joined.spreads, "a node of an ensemble shares rows among its branches")
    require(_within(nodes["stop"], 0, len(Stop)), "a node has an unknown `stop`")
    _check_nodes(joined)
    _check_splits(joined)
    _check_answers(joined)
    finite = np.isfinite(joined.summaries).all() and (joined.stored is None or not np.isinf(joined.stored).any())
    require(finite, "a node's value is not finite")


def check_ensemble(ensemble: TreeEnsemble) -> None:
    """What `check_tree` of its baseline and `check_members` leave."""
    base, is_forest = ensemble.base, ensemble.method == "forest"
    require(len(ensemble.baseline.nodes) == 1, "the tree beside an `ensemble` is not a lone leaf")
    require(np.isfinite(ensemble.baseline.values).all(), "a node's value is not finite")
    width = ensemble.schema.n_outputs if is_forest else n_margins(ensemble.schema)
    require(len(base) == width and np.isfinite(base).all(), "`base` does not have a number for each margin")
    require(not (is_forest and base.any()), "a forest's `base` is not 0")
    require(is_forest or len(ensemble.trees) % width == 0, "the last round lacks some of its trees")
    previous = None
    for tree in ensemble.trees:
        if previous != (previous := (tree.policy, tree.record)):  # most ensembles have one of each
            _check_policy(tree)
            _check_record(tree)
        check_monotonic(tree)


def _check_record(tree: Tree) -> None:
    require(all(1 <= size.leaves < 2**31 for size in tree.record.sizes), "a size's `leaves` is out of range")
    areas = (estimate.auc, estimate.ceiling_auc) if (estimate := tree.record.estimate) else ()
    require(not any(area < 0 or area > 1 + 1e-9 for area in areas if area is not None), "an AUC is not from 0 to 1")
    weights = np.array(tree.record.class_weights)
    require(len(weights) in (0, tree.schema.n_classes) and _within(weights, 0), "a class's weight is wrong")


def _within(values: Any, least: Any, below: Any = np.inf) -> bool:
    return bool(np.all((values >= least) & (values < below)))


def _check_column(column: Column) -> None:
    count = len(column.levels)
    suited = count == 2 if column.kind == "boolean" else column.has_levels or not count
    require(
        suited and len(set(column.levels)) == count, f"the levels of {column.name!r} repeat or do not suit its kind"
    )
    require(
        all(0 <= level < count for level in column.spellings.values()), f"a spelling in {column.name!r} has no level"
    )
    ends = [end for end in (column.least, column.most) if end is not None]
    suited = column.kind == "number" if column.is_whole else not ends
    in_order = ends == sorted(ends) and all(abs(end) < EXACT for end in ends)
    require(suited and in_order, f"`is_whole`, `least` and `most` of {column.name!r} do not suit it")


def _check_target(target: Target) -> None:
    require(bool(target.classes) == (target.task == "classification"), "the classes do not suit the task")
    require(target.written is None or target.written.kind == "number", "the target is not `written` as numbers")
    require(len(set(target.classes)) == len(target.classes), "a class is listed twice")
    require(_holds_labels(target), "the target's `dtype` does not suit its classes")


def _holds_labels(target: Target) -> bool:
    if not _LABEL_TYPE.fullmatch(target.dtype):
        return False
    longest = max((len(str(label)) for label in target.classes), default=0)
    try:
        with warnings.catch_warnings(action="error"):
            dtype = np.dtype(target.dtype)
            if dtype.kind not in "OUSTbiufMm" or dtype.itemsize > 4 * (longest + _LABEL_PADDING):
                return False
            labels = target.class_array().tolist()
    except (TypeError, ValueError, OverflowError, Warning):
        return False
    return len(set(labels)) == len(labels) if dtype.kind in "SMm" else labels == list(target.classes)


def _check_nodes(tree: Tree) -> None:
    nodes, leaf = tree.nodes, tree.is_leaf
    require((nodes["parent"] < np.arange(len(nodes))).all(), "a node comes before its parent")
    require(((nodes["n_splits"] == 0) == leaf).all(), "a node has splits without children, or children without splits")
    require(((nodes["stop"] != Stop.SPLIT) == leaf).all(), "a node's `stop` does not suit its children")
    spread = (nodes["fallback"] == SPREAD) & ~leaf
    limits = np.maximum(nodes["n_children"], 1)
    require(_within(nodes["fallback"][~spread], 0, limits[~spread]), "a `fallback` is no branch of its node")
    for name in ("rows", "weight", "share", "removed"):
        require(_within(nodes[name], 0), f"a node's `{name}` is negative")
    require(_within(nodes["pinned"], 0, 2), "a node's `pinned` is neither 0 nor 1")
    if spread.any():
        shares = np.bincount(nodes["parent"][1:], nodes["share"][1:], len(nodes))[spread]
        require(np.allclose(shares, 1), "the shares of a node's children do not add up to 1")


def _check_splits(tree: Tree) -> None:
    splits, points, columns = tree.splits, tree.points, tree.schema.columns
    require(_within(splits["column"], 0, len(columns)), "a split's `column` is not in the schema")
    n_points = splits["stop"] - splits["start"]
    require(_within(n_points, 1), "a split has no points")
    widths = np.repeat(tree.nodes["n_children"], tree.nodes["n_splits"])
    require(_within(tree.branches, 0, np.repeat(widths, n_points)), "a point's branch is no branch of its node")
    for name in ("blank", "other"):
        require(_within(splits[name], PASS, widths), f"a split's `{name}` is no branch of its node")

    rising = np.append(points[:-1] < points[1:], True)
    rising[splits["stop"] - 1] = True
    require(rising.all(), "a split's points do not rise")
    by_level = splits["by_level"] == 1
    require((points[splits["stop"][~by_level] - 1] == np.inf).all(), 'a split\'s cuts do not end with "inf"')
    spans = np.array([_span(column) for column in columns]).reshape(-1, 2)[np.repeat(splits["column"], n_points)]
    is_level = np.repeat(by_level, n_points)
    bounded = is_level | np.isfinite(points)
    inside = _within(points[bounded], *spans[bounded].T) and _whole(points[is_level])
    require(inside, "a split's point is no level, date or time of its column")


def _span(column: Column) -> tuple[float, float]:
    return (0, len(column.levels)) if column.has_levels else _SPANS.get(column.kind, (-np.inf, np.inf))


def _whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())


def _check_answers(tree: Tree) -> None:
    n_classes, width = tree.schema.n_classes, tree.schema.n_outputs
    require(tree.summaries.shape[1] == width, "`summaries` does not have a list for each class or target")
    require(
        tree.stored is None or tree.stored.shape[1] == width, "`values` does not have a list for each class or target"
    )
    require(_within(tree.counts, 0), "a count is negative")
    require(_within(tree.nodes["label"], NO_LABEL, n_classes), "a `label` is no class")


def _check_policy(tree: Tree) -> None:
    n_classes, width, policy = tree.schema.n_classes, tree.schema.n_outputs, tree.policy
    require(not policy.loss or policy.loss in LOSSES, "the `loss` is unknown")
    suited = tree.loss.task == tree.schema.target.task and (tree.loss.takes_several or not tree.schema.more_targets)
    require(suited, "the `loss` does not suit the targets")
    for name, listed in ("target_weights", policy.target_weights), ("target_limits", tree.record.target_limits):
        require(len(listed) in (0, 0 if n_classes else width), f"`{name}` does not have an item for each target")
    require(policy.positive is None or 0 <= policy.positive < n_classes, "`positive` is no class")
    known = all(0 <= at < len(tree.schema.names) and way in (-1, 1) for at, way in policy.directions.items())
    require(known and (not policy.directions or width == 1 + (n_classes > 0)), "`directions` do not suit the schema")
    require(policy.shrink >= 0, "`shrink` is negative")
    scale = np.array(policy.class_scale)
    require(len(scale) in (0, n_classes) and _within(scale, 0), "`class_scale` does not have a factor for each class")
    square = all(len(row) == n_classes for row in (policy.costs, *policy.costs))
    require(square or not policy.costs, "`costs` does not have a row and a column for each class")
    require(_within(np.array(policy.target_weights), 0), "a target's weight is negative")
