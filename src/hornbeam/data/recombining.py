"""Tables whose columns each take their cells from rows of their own, in the form that the caller's table has."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from hornbeam.data.cells import Source
from hornbeam.data.sources import is_of
from hornbeam.errors import DataError
from hornbeam.forks import working_polars
from hornbeam.kernels.records import Array

Picks = Mapping[int, Array | None]  # by position in the source, the rows; None throughout for all of them


def recombined_source(source: Source, picks: Picks) -> Any:
    """For a model of our own, which reads a file's cells as they were written."""
    positions, rows = list(picks), list(picks.values())
    if source.matrix is not None:
        return recombined(source.matrix, source, picks)
    own = source.selected(positions, [source.names[at] for at in positions])
    if rows[0] is None:
        return own
    whole, own = own, copy(own)

    def through(get: Any) -> Any:
        return get and (lambda at: get(at).take(rows[at]))

    own.fetch, own.literal, own.series, own.n_rows = through(whole.fetch), through(whole.literal), None, len(rows[0])
    return own


def recombined(data: Any, source: Source, picks: Picks) -> Any:
    """`source` is that of the `data`."""
    labels = list(getattr(data, "column_names", None) or getattr(data, "columns", ()))
    by_name = {str(label): at for at, label in enumerate(labels)}
    places = {by_name.get(source.names[at], at): rows for at, rows in picks.items()}
    is_whole = next(iter(picks.values())) is None
    if is_of(data, "pandas", "DataFrame"):
        if is_whole:
            return data.iloc[:, list(places)]
        return type(data)({labels[at]: data.iloc[rows, at].reset_index(drop=True) for at, rows in places.items()})
    if is_of(data, "polars", "DataFrame"):
        columns = (data.to_series(at) if is_whole else data.to_series(at).gather(rows) for at, rows in places.items())
        return working_polars().DataFrame(list(columns))
    if is_of(data, "pyarrow", "Table"):
        return data.from_pydict(
            {labels[at]: data[at] if is_whole else data[at].take(own) for at, own in places.items()}
        )
    if isinstance(data, list | np.ndarray) and not source.named:
        cells = np.asarray(data)
        data = np.array(data, object) if isinstance(data, list) and cells.dtype.kind == "U" else cells
    elif source.matrix is None:
        raise DataError(f"A teacher from another library needs a data frame or an array, not {type(data).__name__}.")
    if is_whole:
        return data if list(places) == list(range(data.shape[1])) else data[:, list(places)]
    cells = data if isinstance(data, np.ndarray) else source.matrix.toarray()
    matrix = np.column_stack([cells[rows, at] for at, rows in places.items()])
    return matrix if cells is data else type(data)(matrix)
