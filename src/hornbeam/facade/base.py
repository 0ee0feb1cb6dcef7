"""What every group of `DecisionTree` methods stands on."""

from numbers import Integral
from typing import Any

from hornbeam.data.inputs import labelled_table, matching_table
from hornbeam.data.table import Table
from hornbeam.errors import OptionError
from hornbeam.tree.tree import Tree


class Base:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def _node(self, node: Any) -> int:
        """The id of a node that is given as itself or by its id."""
        node, count = getattr(node, "id", node), len(self._tree.nodes)
        if isinstance(node, bool) or not isinstance(node, Integral) or not 0 <= int(node) < count:
            raise OptionError(f"There is no node {node!r}. The printed tree shows their ids, from 0 to {count - 1}.")
        return int(node)

    def _table(self, data: Any, **reading: Any) -> Table:
        """The columns that prediction needs."""
        return matching_table(data, self._tree.schema, columns=self._tree.used_columns, **reading)

    def _labelled(self, data: Any, y: Any = None, *, every_column: bool = False, **reading: Any) -> Table:
        """Rows with their target, which is `y` or else the table's own column."""
        columns = None if every_column else self._tree.used_columns
        return labelled_table(data, self._tree.schema, y, columns=columns, **reading)
