"""What a tree's nodes predict and hold, in words."""

import math

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.tree.routing import spreads
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import label_text, number_text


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


def prediction_text(tree: Tree, node: int, *, full: bool = False) -> str:
    """In full, a value is rounded only if it is the mean, which the rows give back."""
    decision, record = tree.decisions[node], tree.nodes[node]
    if not tree.is_classifier and decision != record["mean"] and (full or decision == record["verdict"]):
        return number_text(decision)
    return decision_text(tree, decision)


def row_counts(tree: Tree) -> Array:
    """Each node's rows. One that is shared among branches counts in part, unless the rows have weights of their own."""
    rows, weights = tree.nodes["rows"], tree.nodes["weight"]
    return weights if spreads(tree) and np.isclose(rows[0], weights[0]) else rows
