"""Finding that a table's rows come in the order of a date."""

import numpy as np

from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array

EARLIER = (1 / 2, 2 / 3, 5 / 6)  # the shares of the rows that the folds of a dated table train on
ONE_CUT = (0.75,)  # for a large table

_SAMPLE = 4096
_IN_ORDER = 0.98  # the rank correlation with the rows' places; a few rows may have been entered late
_LEAST_SIDE = 0.1  # of the rows, before and after some date


def _runs_in_order(cells: Array) -> bool:
    """Rising or falling, in most of the rows."""
    cells = cells[:: len(cells) // _SAMPLE + 1]
    known = cells[~np.isnan(cells)]
    if len(known) < max(len(cells) / 2, 10):
        return False
    if np.unique(known, return_counts=True)[1].max() > (1 - _LEAST_SIDE) * len(known):
        return False
    places = np.arange(len(known))
    return any(np.corrcoef(places, np.argsort(way, kind="stable"))[0, 1] > _IN_ORDER for way in (known, known[::-1]))


def dated_by(table: Table) -> int | None:
    """The first column of dates that the rows are in the order of."""
    for index, column in enumerate(table.schema.columns):
        if column.kind in ("date", "datetime") and _runs_in_order(table.features.column(index)):
            return index
    return None


def times_of(dates: Array) -> Array:
    """A row without a date is as late as its neighbours."""
    known = np.flatnonzero(~np.isnan(dates))
    return dates if len(known) in (0, len(dates)) else np.interp(np.arange(len(dates)), known, dates[known])


def cutoffs_of(times: Array, earlier: tuple[float, ...]) -> list[float]:
    """The times that these shares of the rows do not pass, last first. Some rows pass each."""
    cutoffs = np.quantile(times, earlier, method="lower")
    return np.unique(np.minimum(cutoffs, times[times < times.max()].max(initial=-np.inf)))[::-1].tolist()


def clocks_of(table: Table) -> list[int]:
    """The columns that run with the rows' order, so that later rows lie beyond all their values."""
    assert isinstance(table.features, Dense)
    columns = enumerate(table.schema.columns)
    return [at for at, column in columns if not column.has_levels and _runs_in_order(table.features.column(at))]
