"""Finding rows that are copies but for some columns: a row number, the time of an export, or what a join added."""

import math

import numpy as np

from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.validation.copies import hashed, repeats, target_keys

Columns = tuple[int, ...]

_SAMPLE = 32  # times the root of the rows, which holds some 500 pairs of a table that is there twice
_LEAST_SHARE = 0.1  # of the rows
_LEAST_PAIRS, _MOST_PAIRS = 10, 500
_WINDOWS = 6  # of each width
_FAR_FEWER = 10  # times fewer pairs differ in a shared column than would by chance
_VARIED = 0.9  # of the pairs differ in two of the shared columns at least; a few flags single no row out
_PARTS, _MORE = 4, 1.5
_MOST_COPIES = 12  # that a typical copy has; rows that are alike by nature come in crowds


def _window_keys(cells: Array) -> Array:
    """Windows x rows: keys of a half and of a quarter of the columns. Added columns lie together, or at both ends."""
    width = len(cells)
    sums = np.cumsum(np.concatenate([cells[:1], cells, cells]), axis=0)
    starts = np.unique(np.arange(_WINDOWS) * width // _WINDOWS)
    return np.concatenate([sums[starts + size] - sums[starts] for size in {-(-width // 2), -(-width // 4)}])


def _pairs(keys: Array, whole: Array) -> tuple[Array, Array]:
    """Rows that have the same key, but are not equal as a `whole`."""
    order = np.argsort(keys, kind="stable")
    first, second = order[:-1], order[1:]
    found = np.flatnonzero((keys[first] == keys[second]) & (whole[first] != whole[second]))
    found = found[:: len(found) // _MOST_PAIRS + 1]
    return first[found], second[found]


def _agreeing(cells: Array, target: Array, by_chance: Array) -> set[Columns]:
    """For each window whose matching rows have the same target, all the columns in which those rows agree."""
    whole, target_by_chance, found = cells.sum(axis=0), np.mean(target[1:] != target[:-1]), set()
    for keys in _window_keys(cells[by_chance > 0]):
        first, second = _pairs(keys, whole)
        if len(first) >= _LEAST_PAIRS and _FAR_FEWER * np.mean(target[first] != target[second]) < target_by_chance:
            differing = (cells[:, first] != cells[:, second]).mean(axis=1)
            found.add(tuple(np.flatnonzero(_FAR_FEWER * differing < by_chance).tolist()))
    return found


def _lone_repeats(cells: Array) -> int:
    """The rows that repeat; or none, if they come in crowds, or many more repeat without some part of the columns."""
    counts = np.unique(keys := cells.sum(axis=0), return_counts=True)[1]
    count, parts = len(keys) - len(counts), np.array_split(cells, min(_PARTS, len(cells)))
    if counts @ (counts - 1) > _MOST_COPIES * counts[counts > 1].sum():
        return 0
    return count if all(repeats(keys - part.sum(axis=0)) < _MORE * count for part in parts) else 0


def _are_stamps(values: Array) -> Array:
    """By column: whether it is in the order of the rows, or has another whole number in each."""
    steps = np.diff(values)
    stamps = np.array((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1))
    whole = np.flatnonzero((values == np.floor(values)).all(axis=1))
    stamps[whole] |= np.diff(np.sort(values[whole])).all(axis=1)
    return stamps


def shared_columns(table: Table) -> list[Columns]:
    """Sets of columns in which many rows of a sample repeat, as they do in the target; the likeliest first.

    It is for `copied_rows` to say whether those rows are copies.
    """
    width = len(table.schema.columns)
    if width < 3 or table.n_rows < 2 or not isinstance(table.features, Dense):
        return []
    size = min(_SAMPLE * math.isqrt(table.n_rows), table.n_rows)
    rows = np.random.default_rng(0).choice(table.n_rows, size, replace=False)
    values = np.array([table.features.column(index)[rows] for index in range(width)], float)
    cells, target = hashed(values, np.arange(width)[:, None]), target_keys(table.target[rows])
    by_chance = (cells[:, 1:] != cells[:, :-1]).mean(axis=1)  # the rows are shuffled, so neighbours are any two
    if (varying := np.count_nonzero(by_chance)) < 3:
        return []
    least = _LEAST_SHARE * size**2 / table.n_rows
    varied = set(np.flatnonzero(by_chance > _VARIED).tolist())
    agreeing = sorted(s for s in _agreeing(cells, target, by_chance) if len(s) < varying and len(varied & set(s)) > 1)
    counts = {shared: _lone_repeats(cells[list(shared)]) for shared in agreeing}
    found = sorted((shared for shared in agreeing if counts[shared] > least), key=lambda s: (-counts[s], -len(s)))[:1]
    with np.errstate(invalid="ignore", over="ignore"):
        plain = np.flatnonzero(~_are_stamps(values[:, np.argsort(rows)]) & (by_chance > 0))
    if varying / 2 < len(plain) < varying and repeats(cells[plain].sum(axis=0) + target) > least:
        found.append(tuple(plain.tolist()))
    return list(dict.fromkeys(found))
