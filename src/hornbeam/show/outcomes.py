"""What a tree's nodes predict, in words."""

import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import compress

import numpy as np

from hornbeam.explain.rules import has_row_weights, is_weighted
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import label_text, number_text

WEIGHTED = "The rows have weights, which count in every figure but the number of rows."
CLASS_WEIGHTED = "The probabilities are weighted by class_weight; the rows are counted as they are."
COSTLY = "A prediction is the class of least expected cost, which need not be the commonest."
WITH_PRIORS = "A prediction follows the given priors, so it need not be the commonest class."
SHRUNK = "A prediction leans toward that of the branch above, most where rows are few."
CAVEATS = (WEIGHTED, CLASS_WEIGHTED, COSTLY, WITH_PRIORS, SHRUNK)


def caveats(tree: Tree) -> list[str]:
    """What a reader must know to square a leaf's prediction with the rows that it holds."""
    policy, by_row = tree.policy, has_row_weights(tree)
    applies = by_row, is_weighted(tree) and not by_row, policy.costs, policy.class_scale
    return list(compress(CAVEATS, (*applies, policy.shrink and tree.n_leaves > 1)))


def count_texts(counts: Iterable[float]) -> list[str]:
    """Numbers of rows that line up: all have a decimal if any needs one."""
    texts = [f"{count:,.1f}" for count in counts]
    return [text[:-2] for text in texts] if all(text.endswith(".0") for text in texts) else texts


def amount_text(tree: Tree, amount: float) -> str:
    """An amount of a regression target, to a hundredth of its spread or finer."""
    spread = math.sqrt(max(tree.nodes["impurity"][0], 0))
    if not 0 < spread < math.inf or not math.isfinite(amount):
        return f"{amount:.12g}"
    decimals = max(0, 2 - math.floor(math.log10(spread)))
    if abs(amount) >= 1e15 or decimals > 8:
        return f"{amount:.{min(17, 4 + int(math.log10(1 + abs(amount) / spread)))}g}"
    return f"{amount:z.{decimals}f}"


def decision_text(tree: Tree, decision: float) -> str:
    """A class, given by its index, or a predicted value."""
    return label_text(tree.schema.target.classes[int(decision)]) if tree.is_classifier else amount_text(tree, decision)


def class_text(tree: Tree, index: float) -> str:
    """A class where it follows a figure, so that `63% 0` reads `63% class 0`."""
    text = decision_text(tree, index)
    return f"class {text}" if text.lstrip("-")[:1].isdigit() else text


def prediction_texts(tree: Tree, *, full: bool = False) -> dict[int, str]:
    """By leaf. In full, a value is rounded only if it is the mean, which the rows give back."""
    leaves = np.flatnonzero(tree.is_leaf)
    decisions, rounded = tree.decisions[leaves], cache(partial(decision_text, tree))
    exact = (decisions != tree.summaries[leaves, 0]) & (full | tree.is_written[leaves]) & (not tree.is_classifier)
    return {
        leaf: number_text(decision) if is_exact else rounded(decision)
        for leaf, decision, is_exact in zip(leaves.tolist(), decisions.tolist(), exact.tolist(), strict=True)
    }
