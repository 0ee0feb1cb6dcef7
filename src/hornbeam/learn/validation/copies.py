"""Finding rows that are copies of others, as after a double export or oversampling.

Rows also repeat by nature, where the columns have few values. New rows then repeat them too, and nothing is amiss.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from hornbeam.data.table import Sparse, Table
from hornbeam.kernels.records import Array

_LEAST_SHARE = 0.02  # of the rows: fewer copies cannot move an estimate
_LEAST_DISTINCT = 25  # fewer rows say nothing of the columns' variety
_FAR_MORE, _NEARLY_ALL = 4, 0.9
_PARTS = 4  # of the columns, each of which is left out in turn
_FIRST_COLUMNS = 4  # most tables show in these that no row repeats
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hashed(values: Array, salt: int | Array = 0) -> Array:
    """A well-stirred 64-bit number for each value, the same in any precision and on any machine."""
    values = np.where(np.isnan(values), np.nan, values + np.float64(0))  # one blank, and one zero
    bits = values.view(np.uint64) + (np.atleast_1d(salt).astype(np.uint64) + np.uint64(1)) * _MIXER
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _MIXER
    return bits ^ bits >> np.uint64(32)


def row_keys(table: Table, columns: Sequence[int] | None = None) -> Array:
    """A number that rows share just where they are equal in these columns. Keys of several columns add up."""
    features, keys = table.features, np.zeros(table.n_rows, np.uint64)
    if isinstance(features, Sparse):
        counted = (features.values != 0) & (True if columns is None else np.isin(features.column_ids, columns))
        sums = np.append(keys[:1], np.cumsum(hashed(features.values, features.column_ids) * counted))
        return np.diff(sums[features.row_starts])
    for index in range(len(table.schema.columns)) if columns is None else columns:
        keys += hashed(features.column(index), index)
    return keys


def target_keys(y: Array) -> Array:
    return hashed(y, -1) if y.ndim == 1 else hashed(y, -3 - np.arange(y.shape[1])).sum(axis=1)


def repeats(keys: Array) -> int:
    """The rows that equal an earlier one."""
    return int(np.count_nonzero(np.diff(np.sort(keys)) == 0))


def _chance_of_a_match(cells: Array) -> float:
    """That two rows have the same value: as often as these do, or as if every step of their range were as likely."""
    values, counts = np.unique(cells, return_counts=True)
    seen = float(counts @ (counts - 1.0)) / (len(cells) * (len(cells) - 1))
    values = values[np.isfinite(values)].astype(float) / 2
    return max(seen, 1 / (1 + np.ptp(values) / np.diff(values).min())) if len(values) > 1 else seen


def _varying(table: Table) -> dict[int, float]:
    """For each column that is not constant, the chance of a match."""
    chances: Iterable[float]
    if isinstance(table.features, Sparse):
        filled = np.bincount(table.features.column_ids, minlength=len(table.schema.columns)) / table.n_rows
        is_binary = (table.features.values == 1).all()
        chances = ((1 - filled) ** 2 + is_binary * filled**2).tolist()
    else:
        chances = (_chance_of_a_match(table.features.column(index)) for index in range(len(table.schema.columns)))
    return {index: chance for index, chance in enumerate(chances) if chance < 1}


def _by_chance(chances: dict[int, float], n_rows: float) -> float:
    """The share of so many rows that would equal an earlier one, were the columns independent."""
    matches = max(n_rows * float(np.prod(list(chances.values()))), 1e-300)
    return float(1 + np.expm1(-matches) / matches)


def _with_near_twins(distinct: Table, keys: Array, repeated: Array, columns: list[int]) -> float:
    """The share of the repeated rows that equal another but for a part of the columns, in a typical part."""
    shares = []
    for part in np.array_split(columns, _PARTS):
        if 0 < len(part) < len(columns):
            places, counts = np.unique(keys - row_keys(distinct, part.tolist()), False, True, True)[1:]
            shares.append(float(np.mean(counts[places[repeated]] > 1)))
    return sorted(shares)[(len(shares) - 1) // 2] if shares else 0.0


def _targets_agree(keys: Array, y: Array) -> bool:
    """Copies have one target. Rows that are merely alike, such as the orders of one product, have several."""
    shuffled = np.random.default_rng(0).permutation(y)
    differing, by_chance = (repeats(keys) - repeats(keys + target_keys(target)) for target in (y, shuffled))
    return _FAR_MORE * differing <= by_chance


def _all_are_copies(table: Table, keys: Array, sampled: float, *, evenly: bool) -> bool:
    """Whether rows repeat far more than the columns' variety explains. No nature repeats them all `evenly`."""
    distinct, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    if len(counts) < _LEAST_DISTINCT or not _targets_agree(keys, table.target):
        return False
    chances = _varying(rows := table.take(firsts))
    if _FAR_MORE * _by_chance(chances, table.n_rows / sampled) >= 1 - len(counts) / table.n_rows:
        return False
    # Columns that go together repeat more often than by chance. But then the rows that repeat have near twins too.
    return evenly or _with_near_twins(rows, distinct, counts > 1, list(chances)) < sampled / 2


def copied_rows(table: Table, sampled: float = 1.0) -> Array | None:
    """For each row, the row that it is a copy of, or else itself; None where the table holds no copies.

    `sampled` is the share of a larger table that these rows are, if they were drawn by their keys.
    """
    least, width = _LEAST_SHARE * table.n_rows, len(table.schema.columns)
    first = width if isinstance(table.features, Sparse) else min(_FIRST_COLUMNS, width)
    if repeats(keys := row_keys(table, range(first))) <= least:
        return None
    keys += row_keys(table, range(first, width))
    if table.groups is not None:
        keys += hashed(table.groups, -2)
    if repeats(with_target := keys + target_keys(table.target)) <= least:
        return None
    firsts, sets, counts = np.unique(with_target, True, True, True)[1:]
    times = int(np.bincount(counts).argmax())
    multiples = counts % times == 0
    evenly = times > 1 and len(counts) >= _LEAST_DISTINCT and multiples.mean() > _NEARLY_ALL
    if not (evenly and (counts[multiples] > times).any()):
        return firsts[sets] if _all_are_copies(table, keys, sampled, evenly=evenly) else None
    # The whole table is there so many times, and has repeats of its own.
    order, starts = np.argsort(sets, kind="stable"), (np.cumsum(counts) - counts)[sets]
    originals = order[starts + (np.argsort(order) - starts) % -(-counts // times)[sets]]
    once, places = np.unique(originals, return_inverse=True)
    own = copied_rows(table.take(once), sampled)
    return originals if own is None else once[own[places]]
