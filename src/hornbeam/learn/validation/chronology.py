"""Finding that a table's rows come in the order of a date."""

import re

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array

EARLIER = (1 / 2, 2 / 3, 5 / 6)  # the shares of the rows that the folds of a dated table train on
ONE_CUT = (0.75,)  # for a large table

_SAMPLE = 4096
_STEPS, _LEAST_STEPS = 1 << 20, 20
_IN_ORDER = 0.98  # the rank correlation with the rows' places; a few rows may have been entered late
_LEAST_SIDE = 0.1  # of the rows, before and after some date
_ONE_WAY = 0.95  # of the steps from a date to another, where the rows come in long runs
_NAMES_A_DATE = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp)([\W_]?key)?$|^date[\W_])|[a-z]Date$").search
_NAMES_A_PERIOD = re.compile(r"(?i)time|day|year|period").fullmatch  # a month or a week is a season, which returns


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


def _runs_in_parts(cells: Array) -> bool:
    """In order within long runs, as where each shop's days follow the last shop's, or files were joined."""
    cells = cells[:: len(cells) // _STEPS + 1]
    steps = np.diff(known := cells[~np.isnan(cells)])
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if rising + falling < _LEAST_STEPS or max(rising, falling) < _ONE_WAY * (rising + falling):
        return False
    return _runs_in_order(np.sort(known)) and 2 * len(known) >= len(cells)


def _holds_dates(column: Column) -> bool:
    """Numbers may be dates too: 20240131, or seconds since 1970."""
    return column.kind in ("date", "datetime") or column.kind == "number" and bool(_NAMES_A_DATE(column.name))


def _holds_periods(column: Column) -> bool:
    """These may come round again, so that runs of them show nothing."""
    return column.kind == "time" or column.kind == "number" and bool(_NAMES_A_PERIOD(column.name))


def dated_by(table: Table) -> int | None:
    """The first column of dates that the rows are in the order of, or failing that, of periods."""
    tests = (_holds_dates, _runs_in_order), (_holds_dates, _runs_in_parts), (_holds_periods, _runs_in_order)
    for holds, runs in tests if isinstance(table.features, Dense) else ():
        for index, column in enumerate(table.schema.columns):
            if holds(column) and runs(table.features.column(index)):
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
    """The columns that run with time, or with the rows' order, so that later rows lie beyond all their values."""
    assert table.times is not None
    rows = np.arange(0, table.n_rows, table.n_rows // _SAMPLE + 1)
    orders = rows, rows[np.argsort(table.times[rows], kind="stable")]
    plain = (index for index, column in enumerate(table.schema.columns) if not column.has_levels)
    return [index for index in plain if any(_runs_in_order(table.features.column(index)[order]) for order in orders)]


def drifts(table: Table) -> bool:
    """Whether a numeric target's mean goes the same way from each quarter of the dated rows to the next."""
    if table.times is None or table.schema.target.classes or table.n_rows < 4:
        return False
    quarters = np.array_split(table.target[np.argsort(table.times, kind="stable")], 4)
    steps = np.diff([quarter.mean(axis=0) for quarter in quarters], axis=0)
    return bool(((steps > 0).all(axis=0) | (steps < 0).all(axis=0)).any())
