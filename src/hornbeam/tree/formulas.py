"""The formulas of a tree with linear leaves.

A row's *margin* is its leaf's intercept, plus the leaf's terms, plus those of each node above it from the nearest to
the root. They are added one by one in float64. The margin is the prediction, its logarithm, or the log-odds.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.kernels.records import Array

# A term holds for every row that passes through its node. Terms lie in the order of their nodes.
TERM = np.dtype(
    [
        ("node", np.int32),
        ("column", np.int32),
        ("coefficient", np.float64),
        ("mean", np.float64),  # of its input, over the node's training rows
        ("variance", np.float64),
    ]
)

# How terms read a column: within its ends, and a blank as one number. Inputs lie in the order of their columns.
INPUT = np.dtype([("column", np.int32), ("low", np.float64), ("high", np.float64), ("blank", np.float64)], align=True)


@dataclass(frozen=True, eq=False)
class Formulas:
    intercepts: Array  # by node; 0 at a split
    terms: Array  # TERM records
    inputs: Array  # INPUT records
    errors: Array  # by node: at a leaf, its formula's mean loss in training, or its share of wrong labels
    of_class: int = 1  # whose log-odds the margins are

    @cached_property
    def starts(self) -> Array:
        """By node, and one more: where its terms start."""
        return np.searchsorted(self.terms["node"], np.arange(len(self.intercepts) + 1))

    @cached_property
    def term_inputs(self) -> Array:
        """Each term's INPUT record."""
        return self.inputs[np.searchsorted(self.inputs["column"], self.terms["column"])]

    @property
    def in_order(self) -> Array:
        """The terms, in an order that is the one of adding for every path."""
        return self.terms[np.argsort(-self.terms["node"], kind="stable")]

    def at(self, node: int) -> range:
        """The indices of a node's own terms."""
        return range(self.starts[node], self.starts[node + 1])

    def along(self, path: list[int]) -> list[int]:
        """Those of the terms on a path from the root, in the order in which they are added."""
        return [term for node in reversed(path) for term in self.at(node)]

    def moved(self, sources: Array) -> "Formulas":
        """For a tree whose nodes were these before. A node that is new has the source -1."""
        known = sources >= 0
        places = np.full(len(self.intercepts), -1)
        places[sources[known]] = np.flatnonzero(known)
        terms = self.terms.copy()
        terms["node"] = places[terms["node"]]
        terms = _by_node(terms[terms["node"] >= 0])
        intercepts, errors = (np.where(known, by_node[sources], 0.0) for by_node in (self.intercepts, self.errors))
        inputs = self.inputs[np.isin(self.inputs["column"], terms["column"])]
        return replace(self, intercepts=intercepts, terms=terms, inputs=inputs, errors=errors)


def _by_node(terms: Array) -> Array:
    return terms[np.argsort(terms["node"], kind="stable")]


def formulas_of(
    intercepts: Array,
    terms: Iterable[tuple[int, int, float]],
    inputs: Mapping[int, tuple[float, float, float]],
    of_class: int = 1,
) -> Formulas:
    """From (node, column, coefficient) triples, and by column (low, high, blank). They have no statistics yet."""
    records = _by_node(np.array([(*term, 0.0, 0.0) for term in terms], TERM))
    used = [(column, *inputs[column]) for column in np.unique(records["column"]).tolist()]
    return Formulas(np.array(intercepts, float), records, np.array(used, INPUT), np.zeros(len(intercepts)), of_class)


def input_values(cells: Array, record: np.void) -> Array:
    """A column's cells as the terms read them."""
    return np.where(np.isnan(cells), record["blank"], cells.astype(np.float64).clip(record["low"], record["high"]))
