"""Dividing a table's rows for validation."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.data.table import Table
from hornbeam.errors import OptionError
from hornbeam.kernels.records import Array
from hornbeam.learn.validation.chronology import EARLIER, cutoffs_of

Fold = tuple[Array, Array]  # the rows to train on, and those held out


def fold_numbers(table: Table, n_folds: int, rng: np.random.Generator) -> Array:
    """A fold for each row: shuffled, with each class or range of the target spread evenly, and each group whole."""
    strata = table.target if table.target.ndim == 1 else table.target[:, 0]
    if table.groups is None:
        units = None
    else:
        units = np.unique(table.groups, return_inverse=True)[1]
        strata = np.bincount(units, strata) / np.bincount(units)
        if len(strata) < 2:
            raise OptionError("groups puts every row in one group, which leaves none to validate on.")
    shuffled = rng.permutation(len(strata))
    keys = strata[shuffled]
    if table.groups is None and 0 < table.schema.n_classes < 1 << 15:
        keys = keys.astype(np.int16)  # which NumPy sorts in linear time
    order = shuffled[np.argsort(keys, kind="stable")]
    n_folds = min(n_folds, len(strata))
    deals = rng.permuted(np.tile(np.arange(n_folds), (-(-len(strata) // n_folds), 1)), axis=1)
    numbers = np.empty(len(strata), np.int64)
    numbers[order] = deals.ravel()[: len(strata)]
    return numbers if units is None else numbers[units]


def folds_from(numbers: Array) -> list[Fold]:
    return [(np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)) for fold in np.unique(numbers)]


def later_folds(table: Table, earlier: tuple[float, ...] = EARLIER) -> list[Fold]:
    """The rows up to some time, and all later ones; the latest time first. `earlier` has the former's shares.

    Scoring only the next few rows would hide a drift, which a tree in use meets in full. A group is on one side only,
    so of the groups that began earlier, each fold holds out just some.
    """
    times, groups = table.times, table.groups
    assert times is not None
    folds = []
    for lot, cutoff in enumerate(cutoffs_of(times, earlier)):
        train, test = times <= cutoff, times > cutoff
        if groups is not None:
            test &= (groups % len(EARLIER) == lot) | ~np.isin(groups, groups[train])
            train &= ~np.isin(groups, groups[test])
        if train.any() and test.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds or folds_from(fold_numbers(table, len(EARLIER), np.random.default_rng(0)))


def folds_of(table: Table, cv: Any, seed: int) -> list[Fold]:
    """`cv` is a number of folds, a fold for each row, (train, test) pairs, or a scikit-learn splitter.

    A table with times has its `later_folds` in the place of a number of folds.
    """
    if isinstance(cv, Integral):
        if int(cv) < 2 or table.n_rows < 2:
            raise OptionError(f"cv must be at least 2, on at least 2 rows; it is {cv!r}, on {table.n_rows}.")
        if table.times is not None:
            return later_folds(table)
        return folds_from(fold_numbers(table, int(cv), np.random.default_rng(seed)))
    folds = _listed_folds(cv, table.n_rows, table.target, table.groups)
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise OptionError("cv must give every fold some rows to train on, and some to hold out.")
    if any(np.isin(test, train, kind="table").any() for train, test in folds):
        raise OptionError("cv holds out rows that the same fold trains on, so it would measure nothing.")
    return folds


def among_kept(cv: Any, kept: Array) -> Any:
    """`cv` for the rows that are `kept`, where it names rows among them all. A fold that holds none out is dropped."""
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        return cv
    if _is_by_row(listed := list(cv)) and len(listed) in (len(kept), np.count_nonzero(kept)):
        return np.array(listed)[kept] if len(listed) == len(kept) else listed
    places, folds = np.cumsum(kept) - 1, _listed_folds(listed, len(kept))
    return [(places[train[kept[train]]], places[test[kept[test]]]) for train, test in folds if kept[test].any()]


def _is_by_row(listed: list[Any]) -> bool:
    return bool(listed) and np.ndim(next(iter(listed[0]), 0) if isinstance(listed[0], tuple | list) else listed[0]) == 0


def _listed_folds(cv: Any, n_rows: int, *splitting: Any) -> list[Fold]:
    """`splitting` has the target and the groups, for a splitter."""
    try:
        if isinstance(cv, str | float):
            raise TypeError(f"it is {cv!r}")
        listed = list(cv.split(np.zeros((n_rows, 1)), *splitting) if hasattr(cv, "get_n_splits") else cv)
        if len(listed) == n_rows and _is_by_row(listed):
            return folds_from(np.array(listed))
        everyone = np.arange(n_rows)
        return [(everyone[np.asarray(train)], everyone[np.asarray(test)]) for train, test in listed]
    except (TypeError, ValueError, IndexError) as error:
        wanted = f"a number of folds, a fold for each of the {n_rows:,} rows, a splitter or (train, test) pairs"
        raise OptionError(f"cv must be {wanted} ({error}).") from None
