"""A model that was given as the `teacher`, in the terms of a table that is fitted to its answers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from hornbeam.data.cells import row_array
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array


def limit_in_sample(limit: float, n_rows: int, n_drawn: int) -> int:
    """The rows of a sample that all but surely stand for so many of a table's, or for such a share of them."""
    rows = limit if isinstance(limit, Integral) else limit * n_rows
    expected = rows * n_drawn / n_rows
    return math.ceil(min(expected + 3 * math.sqrt(expected), rows))


@dataclass(frozen=True)
class Teacher:
    """Rows are named by their positions in the caller's data. A table's `row_numbers` are those plus one."""

    name: str
    # Rows x outputs, for rows whose cells come from other rows in the columns that are named. NaN where it gave a
    # class that no real row has.
    ask: Callable[[Array, Mapping[str, Array]], Array]

    def values(self, table: Table, anchors: Array, sources: Array) -> Array:
        """For a table's rows and then those that were made up from them, as `Padded` has them."""
        real = table.target.reshape(table.n_rows, -1) if table.soft_labels is None else table.soft_labels
        if not len(anchors := anchors[table.n_rows :]):
            return real
        positions = np.arange(table.n_rows) if table.row_numbers is None else row_array(table.row_numbers) - 1
        made_up = self.ask(positions[anchors], dict(zip(table.schema.names, positions[sources], strict=True)))
        made_up = np.where(np.isfinite(made_up), made_up, real[anchors])
        if table.soft_labels is None:  # on an unlikely row a model may run wild, or give a negative count
            made_up = np.clip(made_up, real.min(axis=0), real.max(axis=0))
        return np.concatenate([real, made_up])
