"""What a tree with linear leaves says of some rows. `formulas.py` states the arithmetic."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from hornbeam.data.sums import raw_layout
from hornbeam.data.table import Features
from hornbeam.kernels.records import Array
from hornbeam.tree.adding_terms import TERM_STEP, add_terms
from hornbeam.tree.links import linked
from hornbeam.tree.routing import from_stops
from hornbeam.tree.tree import TIE, Tree

_BLOCK = 256  # rows

_STEPS: WeakKeyDictionary[Tree, tuple[Array, Array]] = WeakKeyDictionary()


def subtree_ranks(tree: Tree) -> tuple[Array, Array]:
    """Each node's place in reading order, and that of the last node below it."""
    ranks = np.argsort(tree.preorder())
    lasts = ranks.copy()
    for depth in reversed(tree.by_depth[1:]):
        np.maximum.at(lasts, tree.nodes["parent"][depth], lasts[depth])
    return ranks, lasts


def _steps(tree: Tree) -> tuple[Array, Array]:
    """The terms as the kernel reads them, and each node's rank."""
    formulas, terms, (ranks, lasts) = tree.linear, tree.linear.in_order, subtree_ranks(tree)
    steps = np.empty(len(terms), TERM_STEP)
    steps["input"] = np.searchsorted(formulas.inputs["column"], terms["column"])
    steps["first"], steps["last"] = ranks[terms["node"]], lasts[terms["node"]]
    steps["coefficient"] = terms["coefficient"]
    return steps, ranks


def margins_of(tree: Tree, features: Features) -> Array:
    """Each row's intercept plus its terms."""
    formulas, layout = tree.linear, raw_layout(features)
    steps, ranks = _STEPS.get(tree) or _STEPS.setdefault(tree, _steps(tree))

    def fill(first_row: int, leaves: Array, margins: Array) -> None:
        formulas.intercepts.take(leaves, out=margins, mode="clip")
        room = np.empty((len(formulas.inputs), _BLOCK))
        add_terms(formulas.inputs, steps, layout, first_row, ranks.take(leaves, mode="clip"), margins, room)

    return from_stops(tree, features, fill, np.empty(features.n_rows))


def even_odds(tree: Tree) -> float:
    """The log-odds at which either label is expected to cost as much as the other."""
    costs, own = tree.policy.costs, tree.linear.of_class
    return math.log(costs[1 - own][own]) - math.log(costs[own][1 - own]) if costs else 0.0


def label_cut(tree: Tree) -> float:
    """The margin above which the label is the formulas' own class. A tie, to within rounding, gives the first class."""
    return even_odds(tree) + (TIE if tree.linear.of_class else -TIE)


def values_from(tree: Tree, margins: Array) -> Array:
    """Rows x outputs."""
    with np.errstate(over="ignore"):
        return linked((margins if tree.linear.of_class else -margins)[:, None], tree.link)


def decisions_from(tree: Tree, margins: Array) -> Array:
    if not tree.is_classifier:
        return values_from(tree, margins)[:, 0]
    return (margins > label_cut(tree) if tree.linear.of_class else margins <= label_cut(tree)).astype(np.intp)
