"""A tree's statistics from all the rows of a table in partitions."""

from functools import partial

from hornbeam.cluster.tables import Partitioned
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.rare_levels import conformed
from hornbeam.learn.classes import scaled_by_class
from hornbeam.learn.statistics import LeafSums, added, leaf_sums, with_sums
from hornbeam.tree.tree import Tree


def _of_block(tree: Tree, factors: Array | None, table: Table, first_row: int) -> LeafSums:
    return leaf_sums(tree, conformed(table if factors is None else scaled_by_class(table, factors), tree))


def with_all_rows(tree: Tree, table: Partitioned, factors: Array | None) -> Tree:
    """As `with_statistics`, with each class's weight multiplied by its factor."""
    tasks = table.each(partial(_of_block, tree, factors))
    return with_sums(tree, table.runner.reduced(tasks, partial(added, tree), "Counting"))
