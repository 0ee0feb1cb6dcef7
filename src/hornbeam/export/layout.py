"""The shape of a tree as a program: what each branch tests, and an order that nests little.

A node's last branch needs no test and is not indented. In a deep tree that is the branch with the most tangled
subtree, so a chain is flat however long it is, and nothing nests deeper than log2 of the leaves.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.data.schema import Column
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.tree.conditions import EVERY_NUMBER, Condition, split_conditions
from hornbeam.tree.tree import Split, Tree
from hornbeam.tree.wording import bound

_SHALLOW = 6  # a tree of this depth keeps the order in which it prints


class Fork(NamedTuple):
    """A node's splits, which a row meets in turn until one places it."""

    conditions: list[list[Condition]]  # for each split, the condition of each branch
    placed: list[Condition]  # for each split that can leave a row to what follows, the values that it does place

    @property
    def spreads(self) -> bool:
        return len(self.placed) == len(self.conditions)


class Step(NamedTuple):
    """The branch that leads to a node."""

    node: int
    fork: Fork
    branch: int
    depth: int  # the branches around this one that were not last
    first: bool
    last: bool  # it takes every row that its siblings left
    nesting: int  # how deep the node's own branches nest at most; 0 at a leaf


def steps(tree: Tree, ends: Array | None = None) -> Iterator[Step]:
    """Every branch, each followed by its subtree. The nodes in the mask `ends` count as leaves."""
    firsts, widths, fallbacks = (tree.nodes[name].tolist() for name in ("child", "n_children", "fallback"))
    ends = tree.is_leaf if ends is None else ends
    nesting, is_deep = [0] * len(widths), len(tree.by_depth) - 1 > _SHALLOW
    for node in (~ends).nonzero()[0][::-1].tolist():
        *_, second, most = 0, *sorted(nesting[firsts[node] : firsts[node] + widths[node]])
        nesting[node] = max(most, second + 1) if is_deep else most + 1

    def below(node: int, depth: int) -> list[Step]:
        fork, first = _fork(tree.splits_of(node), widths[node], fallbacks[node]), firsts[node]
        # Otherwise the branch for all other levels is last, since its test would be the longest.
        *_, last = max(
            (is_deep * nesting[first + b], passes.inverted, b) for b, passes in enumerate(fork.conditions[0])
        )
        order = [*range(last), *range(last + 1, widths[node]), last]
        return [Step(first + b, fork, b, depth, b == order[0], b == last, nesting[first + b]) for b in order[::-1]]

    stack = [] if ends[0] else below(0, 0)
    while stack:
        yield (step := stack.pop())
        if step.nesting:
            stack.extend(below(step.node, step.depth + (not step.last)))


def _fork(splits: list[Split], width: int, fallback: int) -> Fork:
    fork = Fork([], [])
    for split in splits:
        takes_rest = split is splits[-1] and fallback != SPREAD
        fork.conditions.append(split_conditions(split, width, fallback if takes_rest else PASS))
        places_blanks, places_others = split.blank != PASS, split.other != PASS or not split.by_level
        if takes_rest or places_blanks and places_others:
            break
        if not split.by_level:
            fork.placed.append(Condition(split.column, EVERY_NUMBER))
        else:
            listed = frozenset(() if places_others else map(int, split.points))
            fork.placed.append(Condition(split.column, (), listed, places_others, places_blanks))
    return fork


def number_bound(column: Column, cut: float) -> tuple[float, bool]:
    """A finite number to compare with, and whether by `<` in place of `<=`, as the printed tree has it."""
    text, strict = bound(column, cut)
    if cut == -math.inf:
        return math.nextafter(cut, 0), True
    return (cut, False) if math.isinf(float(text)) else (float(text), strict)
