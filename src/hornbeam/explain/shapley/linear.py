"""SHAP values of a tree with linear leaves, on the scale of its margins.

An intercept, and a term, is a product with a factor for each column. Where the column is known, the factor says whether
the row meets the path's conditions on it, times the input if the term reads it. Where it is not, the factor is the
path's share of the training rows, times the input's mean at the term's node.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hornbeam.data.table import Features
from hornbeam.explain.rules import branch_clauses
from hornbeam.explain.shapley.terms import covers_of, credited_columns
from hornbeam.kernels.records import Array
from hornbeam.notices import progress
from hornbeam.threads import spans
from hornbeam.tree.formulas import input_values
from hornbeam.tree.tree import Tree

_SPAN = 1 << 13  # rows

Factors = dict[int, tuple[Array, float]]  # by column: each row's factor if it is known, and the factor if it is not


def _times(factors: Factors, column: int, known: Array, unknown: float) -> Factors:
    before, otherwise = factors.get(column, (1.0, 1.0))
    return factors | {column: (before * known, otherwise * unknown)}


def _shapley_values(factors: Factors) -> Array:
    """Columns x rows. Each is its own change, times the integral of the others' product as they become known."""
    known, unknown = (np.array(side) for side in zip(*factors.values(), strict=True))
    changes, integrals = known - unknown[:, None], np.zeros(known.shape)
    for point, weight in zip(*np.polynomial.legendre.leggauss((len(factors) + 1) // 2), strict=True):
        mixed, others = unknown[:, None] + (point + 1) / 2 * changes, np.full(known.shape, weight / 2)
        others[1:] *= np.cumprod(mixed[:-1], axis=0)
        others[:-1] *= np.cumprod(mixed[:0:-1], axis=0)[::-1]
        integrals += others
    return changes * integrals


class LinearExplainer:
    """As `Explainer`. With a `sign` of -1 it explains the log-odds of the class that the formulas are not about."""

    def __init__(self, tree: Tree, sign: int) -> None:
        self.tree, self.sign, self.covers = tree, sign, covers_of(tree)
        self.columns = np.union1d(credited_columns(tree), tree.linear.inputs["column"])
        self.base = np.array([sign * mean_margins(tree)[0]])

    def _products(self, features: Features) -> Iterator[tuple[float, Factors]]:
        tree, formulas = self.tree, self.tree.linear
        stack: list[tuple[int, Factors]] = [(0, {})]
        while stack:
            node, factors = stack.pop()
            for at in formulas.at(node):
                term, column = formulas.terms[at], int(formulas.terms["column"][at])
                values = input_values(features.column(column), formulas.term_inputs[at])
                yield term["coefficient"], _times(factors, column, values, term["mean"])
            if not tree.is_leaf[node]:
                for child, clause in zip(tree.children(node), branch_clauses(tree, node), strict=True):
                    stack.append(
                        (child, _times(factors, clause.sure.column, clause.passes(features), self.covers[child]))
                    )
            elif factors:
                yield formulas.intercepts[node], factors

    def of(self, features: Features) -> Array:
        """Rows x `columns` x one output."""
        amounts = np.zeros((len(self.columns), features.n_rows))
        for size, factors in self._products(features):
            amounts[np.searchsorted(self.columns, list(factors))] += self.sign * size * _shapley_values(factors)
        return amounts.T[:, :, None]

    def in_parts(self, features: Features, take: Callable[[slice, Array], None]) -> None:
        for rows in spans(features.n_rows, _SPAN):
            take(rows, self.of(features.between(rows)))
            progress("Explaining", rows.stop / features.n_rows)


def mean_margins(tree: Tree) -> Array:
    """By node: the mean over its training rows of what is added at it and below it."""
    terms, covers, parents = tree.linear.terms, covers_of(tree), tree.nodes["parent"]
    means = tree.linear.intercepts * tree.is_leaf
    np.add.at(means, terms["node"], terms["coefficient"] * terms["mean"])
    for depth in reversed(tree.by_depth[1:]):
        np.add.at(means, parents[depth], covers[depth] * means[depth])
    return means
