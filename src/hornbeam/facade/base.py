"""What every group of `DecisionTree` methods stands on."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.inputs import labelled_table, matching_table
from hornbeam.data.reading import reading_of
from hornbeam.data.schema import Column
from hornbeam.data.sources import source_of
from hornbeam.data.table import Dense, Table
from hornbeam.errors import OptionError
from hornbeam.notices import muted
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

    def _for_refitting(self, data: Any, y: Any, reading: dict[str, Any]) -> Table:
        """Every column, with what keeps rows together in a fit: its `groups`, and identifiers that are text."""
        tree, roles = self._tree, ("sample_weight", "groups")
        source = source_of(data, reading_of({name: value for name, value in reading.items() if name not in roles}))
        if tree.record.options.get("groups") in source.names and reading.get("groups") is None:
            reading = reading | {"groups": tree.record.options["groups"]}
        table = self._labelled(source, y, every_column=True, **reading)
        columns = list(tree.schema.columns)
        lost = [at for at, column in enumerate(columns) if column.name in tree.record.identifiers and column.has_levels]
        if not lost:
            return table
        cells = [table.features.column(index) for index in range(len(columns))]
        for index in lost:
            by_name: dict[str, Any] = reading | {"groups": columns[index].name}
            with muted():
                codes = self._labelled(source, y, **by_name).groups
            cells[index], columns[index] = np.asarray(codes, float), Column(columns[index].name)
        schema = structs.replace(tree.schema, columns=tuple(columns))
        return replace(table, schema=schema, features=Dense(cells, table.n_rows))
