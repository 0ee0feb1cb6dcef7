"""What every group of `DecisionTree` methods stands on."""

from typing import Any

from hornbeam.data.table import Table
from hornbeam.tree.tree import Tree


class Base:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def _table(self, data: Any, **reading: Any) -> Table:
        """The columns that prediction needs."""
        from hornbeam.data.inputs import matching_table

        return matching_table(data, self._tree.schema, columns=self._tree.used_columns, **reading)

    def _labelled(self, data: Any, y: Any = None, *, every_column: bool = False, **reading: Any) -> Table:
        """Rows with their target, which is `y` or else the table's own column."""
        from hornbeam.data.inputs import labelled_table

        columns = None if every_column else self._tree.used_columns
        return labelled_table(data, self._tree.schema, y, columns=columns, **reading)
