"""Giving a plain tree linear leaves."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.statistics import with_formula_statistics
from hornbeam.tree.formulas import formulas_of
from hornbeam.tree.soundness import check_formulas
from hornbeam.tree.tree import Tree


def with_formulas(
    tree: Tree,
    intercepts: Array,
    terms: Iterable[tuple[int, int, float]],
    inputs: Mapping[int, tuple[float, float, float]],
    table: Table | None,
    of_class: int = 1,
) -> Tree:
    """The tree, in which formulas take the place of shrinkage and of any written answers.

    `intercepts` are by node, and only the leaves' count. A term is (node, column, coefficient), and `inputs` gives each
    column's (low, high, blank). Log-odds are those of `of_class`, under any priors: see `prior_shift`.
    `table` holds the rows of the tree's statistics. Without it the tree can predict, but its figures are all 0.
    """
    formulas = formulas_of(np.where(tree.is_leaf, intercepts, 0.0), terms, inputs, of_class)
    tree = replace(tree.unwritten(), policy=structs.replace(tree.policy, shrink=0.0), formulas=formulas)
    check_formulas(tree)
    return tree if table is None else with_formula_statistics(tree, table)


def prior_shift(tree: Tree, of_class: int = 1) -> float:
    """What the priors add to log-odds that were fitted to the classes as the table has them."""
    scale = tree.policy.class_scale
    return math.log(scale[of_class] / scale[1 - of_class]) if scale else 0.0
