"""What a tree's nodes predict, in words."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from hornbeam.explain.rules import has_row_weights, is_weighted
from hornbeam.kernels.records import Array
from hornbeam.losses.catalogue import USUAL
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import label_text, number_text, quoted, share_text

WEIGHTED = "The rows have weights, which count in every figure but the number of rows."
CLASS_WEIGHTED = "The probabilities are weighted by class_weight; the rows are counted as they are."
COSTLY = "A prediction is the class of least expected cost, which need not be the commonest."
WITH_PRIORS = "A prediction follows the given priors, so it need not be the commonest class."
SHRUNK = "A prediction leans toward that of the branch above, most where rows are few."
CAVEATS = (WEIGHTED, CLASS_WEIGHTED, COSTLY, WITH_PRIORS, SHRUNK)

_SPREADS: WeakKeyDictionary[Tree, Sequence[float | None]] = WeakKeyDictionary()


def caveats(tree: Tree, subject: str = "A leaf") -> list[str]:
    """What a reader must know to square a leaf's prediction with the rows that it holds."""
    policy, by_row = tree.policy, has_row_weights(tree)
    applies = by_row, is_weighted(tree) and not by_row, policy.costs, policy.class_scale
    notes = compress(CAVEATS, (*applies, policy.shrink and tree.n_leaves > 1))
    return [*_loss_lines(tree, subject), *constraint_lines(tree), *notes]


def _loss_lines(tree: Tree, subject: str) -> list[str]:
    loss = tree.loss
    if tree.is_classifier or loss.name == USUAL["regression"]:
        return []
    return [f"{subject} predicts the {loss.centre_name}{per_unit(tree)}, by least {loss.error_name}."]


def constrained_text(tree: Tree) -> str:
    """What monotonic constraints are about."""
    if not tree.is_classifier:
        return "the prediction"
    return f"the probability of {targets_text(tree)} = {decision_text(tree, int(tree.policy.positive != 0))}"


def constraint_lines(tree: Tree) -> list[str]:
    policy = tree.policy
    if not policy.directions:
        return []
    subject, sign = constrained_text(tree), -1 if policy.positive == 0 else 1
    ways = [
        f"never {'falls' if sign * direction > 0 else 'rises'} as {quoted(tree.schema.columns[index].name)} rises"
        for index, direction in policy.directions.items()
    ]
    return [f"Monotonic: {subject} {', and '.join(ways)}."]


def bounded_text(tree: Tree, unbounded: float, decision: Any) -> str:
    """That a constraint moved a node's value, or the probability of the class `decision`."""
    if not tree.is_classifier:
        return f"bounded from {amount_text(tree, unbounded)}"
    return f"bounded from {share_text(unbounded if decision else 1 - unbounded)}"


def targets_text(tree: Tree, written: Callable[[str], str] = quoted) -> str:
    return ", ".join(written(target.name) for target in tree.schema.targets)


def per_unit(tree: Tree, written: Callable[[str], str] = quoted) -> str:
    return f" per unit of {written(tree.schema.exposure.name)}" if tree.schema.exposure else ""


def subject_text(tree: Tree, written: Callable[[str], str] = quoted) -> str:
    """What the tree predicts: `price`, `height, weight` or `claims per unit of years`."""
    return targets_text(tree, written) + per_unit(tree, written)


def score_name(tree: Tree) -> str:
    """Of `score`."""
    return "mean " * bool(tree.schema.more_targets) + tree.loss.score_name


def fitted_score_name(tree: Tree) -> str:
    """Of the share of its own loss that the tree saves. Several targets count alike only if they were scaled."""
    is_pooled = tree.schema.more_targets and not tree.policy.target_weights
    return f"pooled {tree.loss.score_name}" if is_pooled else score_name(tree)


def count_texts(counts: Iterable[float]) -> list[str]:
    """Numbers of rows that line up: all have a decimal if any needs one."""
    texts = [f"{count:,.1f}" for count in counts]
    return [text[:-2] for text in texts] if all(text.endswith(".0") for text in texts) else texts


def weight_text(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def _spreads(tree: Tree) -> Sequence[float | None]:
    """By target. Where the impurity does not give it, it is that between the leaves, or else a tenth of their size.

    Several targets share one impurity, and a boosted tree has none.
    """
    if tree.loss.of_counts:
        return [None]
    if not tree.schema.more_targets and not math.isnan(tree.nodes["impurity"][0]):
        return [float(tree.loss.measure(max(tree.nodes["impurity"][0], 0)))]
    weights, root = tree.nodes["weight"][tree.is_leaf], tree.centres[0]
    between = np.sqrt(weights @ (tree.centres[tree.is_leaf] - root) ** 2 / (weights.sum() or 1))
    return np.where(between > 1e-12 * np.abs(root), between, np.abs(root) / 10).tolist()


def spread_of(tree: Tree, target: int = 0) -> float | None:
    """What sets the digits of a target's amounts; None for rates, which set their own."""
    if (spreads := _SPREADS.get(tree)) is None:
        spreads = _SPREADS[tree] = _spreads(tree)
    return spreads[target]


def amount_text(tree: Tree, amount: float, target: int = 0) -> str:
    """An amount of a regression target, to a hundredth of its spread or finer; a rate, to a hundredth of itself."""
    spread = spread_of(tree, target)
    return _rounded(amount, abs(amount) if spread is None else spread)


def _rounded(amount: float, spread: float) -> str:
    if not 0 < spread < math.inf or not math.isfinite(amount):
        return f"{amount:.12g}"
    decimals = max(0, 2 - math.floor(math.log10(spread)))
    if abs(amount) >= 1e15 or decimals > 8:
        return f"{amount:.{min(17, 4 + int(math.log10(1 + abs(amount) / spread)))}g}"
    return f"{amount:z.{decimals}f}"


def error_text(tree: Tree, error: float) -> str:
    """The loss's measure, which is in the target's unit unless it is of rates or of several targets."""
    return _rounded(error, error) if tree.schema.more_targets else amount_text(tree, error)


def by_target(tree: Tree, texts: Iterable[str]) -> str:
    """Such as `height 171, weight 65.2`. A lone target's text needs no name."""
    if not tree.schema.more_targets:
        return "".join(texts)
    return ", ".join(f"{quoted(target.name)} {text}" for target, text in zip(tree.schema.targets, texts, strict=True))


def decision_text(tree: Tree, decision: Any) -> str:
    """A class, given by its index; a predicted value; or one for each target."""
    if tree.is_classifier:
        return label_text(tree.schema.target.classes[int(decision)])
    if not tree.schema.more_targets:
        return amount_text(tree, decision)
    return by_target(tree, (amount_text(tree, amount, target) for target, amount in enumerate(decision)))


def class_text(tree: Tree, index: float) -> str:
    """A class where it follows a figure, so that `63% 0` reads `63% class 0`."""
    text = decision_text(tree, index)
    return f"class {text}" if text.lstrip("-")[:1].isdigit() else text


def count_parts(tree: Tree, weight: float, rate: float) -> list[str]:
    """What a rate is the ratio of."""
    count = f"count {weight_text(round(weight * rate, 9) + 0.0)}"
    return [count, f"exposure {weight_text(weight)}"] if tree.schema.exposure else [count]


def spread_texts(
    tree: Tree, nodes: Array | list[int], written: Callable[[Tree, float], str] = amount_text, joint: str = ", "
) -> list[str]:
    """What a reader needs beside each node's value: `sd 3.2`, or `count 12, exposure 80.5`. Several have nothing."""
    loss, records = tree.loss, tree.nodes[nodes]
    if loss.of_counts:
        pairs = zip(records["weight"].tolist(), tree.centres[nodes, 0].tolist(), strict=True)
        return [joint.join(count_parts(tree, *pair)) for pair in pairs]
    if tree.schema.more_targets:
        return [""] * len(records)
    spreads = loss.measure(np.maximum(records["impurity"], 0)).tolist()
    return ["" if math.isnan(spread) else f"{loss.spread_name} {written(tree, spread)}" for spread in spreads]


def prediction_texts(tree: Tree, *, full: bool = False) -> dict[int, str]:
    """By leaf. In full, a value is rounded only if the rows and the text's head give it back."""
    leaves, rounded = np.flatnonzero(tree.is_leaf), partial(decision_text, tree)
    if tree.is_classifier:
        return dict(zip(leaves.tolist(), map(cache(rounded), tree.decisions[leaves].tolist()), strict=True))
    values = tree.values[leaves]
    given_back = replace(tree, policy=structs.replace(tree.policy, shrink=0.0), stored=None)
    exact = tree.is_written[leaves] | full
    if exact.any():
        exact &= (values != given_back.values[leaves]).any(axis=1) | (tree.nodes["weight"][leaves] == 0)
    words = map(rounded if tree.schema.more_targets else cache(rounded), tree.decisions[leaves].tolist())
    texts = dict(zip(leaves.tolist(), words, strict=True))
    for leaf, row in zip(leaves[exact].tolist(), values[exact].tolist(), strict=True):
        texts[leaf] = by_target(tree, map(number_text, row))
    return texts
