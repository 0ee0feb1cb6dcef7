"""Where, as one of a row's cells moves, a sum crosses its cut or a formula changes the label."""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.tree.formulas import input_values
from hornbeam.tree.linear import even_odds
from hornbeam.tree.tree import Tree

_BELOW, _ABOVE = Context(5, ROUND_FLOOR), Context(5, ROUND_CEILING)
_ROUNDING = 1e-9  # of a crossing, which is solved for and not found by trying


def _of_sums(tree: Tree, row: Array, index: int) -> Iterator[float]:
    owners = tree.point_columns
    for column in tree.split_columns:
        if index in (weights := dict(tree.schema.columns[column].parts)):
            rest = sum(weight * float(row[other]) for other, weight in weights.items() if other != index)
            yield from ((cut - rest) / weights[index] for cut in tree.points[owners == column].tolist())


def _of_formulas(tree: Tree, row: Array, index: int) -> Iterator[float]:
    formulas = tree.linear
    terms, own = formulas.terms, formulas.terms["column"] == index
    inputs = np.array([input_values(row[record["column"]], record) for record in formulas.term_inputs])
    slopes, rests = terms["coefficient"] * own, terms["coefficient"] * inputs * ~own
    for leaf in np.flatnonzero(tree.is_leaf).tolist():
        if slope := float(slopes[along := formulas.along(tree.path(leaf))].sum()):
            yield float(even_odds(tree) - formulas.intercepts[leaf] - rests[along].sum()) / slope


def crossings(tree: Tree, row: Array, index: int) -> list[tuple[float, float]]:
    """For each, a short number below it and one above."""
    found = [*_of_sums(tree, row, index), *(_of_formulas(tree, row, index) if tree.formulas else ())]
    brackets = []
    for value in filter(math.isfinite, found):
        margin = _ROUNDING * (abs(value) or 1)
        brackets.append((float(_BELOW.create_decimal(value - margin)), float(_ABOVE.create_decimal(value + margin))))
    return brackets
