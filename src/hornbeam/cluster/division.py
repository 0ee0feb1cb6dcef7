"""Dividing a table in partitions for validation, so that each block can tell by itself which side a row is on."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hornbeam.cluster.sampling import lots
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.validation.chronology import EARLIER, cutoffs_of, times_of
from hornbeam.learn.validation.copies import hashed, row_keys
from hornbeam.learn.validation.relations import Relations


def tickets(table: Table, columns: list[int], seed: int) -> Array:
    """For each row a number from 0 to 1, which rows that are equal in these columns share."""
    keys = (row_keys(table, columns) >> np.uint64(11)).astype(float)
    return (hashed(keys, seed % (1 << 32)) >> np.uint64(11)) / 2.0**53


@dataclass(frozen=True)
class Fold:
    """Rows are held out by their number, or by their ticket; and if they are dated, only later ones."""

    seed: int
    n_folds: int
    number: int = 0
    together: tuple[int, ...] = ()  # rows that are equal in these columns share a ticket
    lot: tuple[float, float] = (0.0, 0.0)  # the tickets that are held out: above the first, and up to the second
    date: int | None = None
    cutoff: float = np.inf  # the last date that is trained on

    @property
    def is_by_number(self) -> bool:
        return not self.together and self.date is None

    def tickets(self, table: Table, first_row: int) -> Array:
        own = tickets(table, list(self.together), self.seed)
        if len(self.together) == 1:  # a row without an identifier belongs with no other
            alone = np.flatnonzero(np.isnan(table.features.column(self.together[0])))
            own[alone] = hashed(alone + float(first_row)) / 2.0**64
        return own

    def sides(self, table: Table, first_row: int) -> tuple[Array, Array]:
        """Whether each of a block's rows is trained on, and whether it is held out."""
        if self.is_by_number:
            held_out = lots(first_row, table.n_rows, self.n_folds, self.seed) == self.number
            return ~held_out, held_out
        trained = held_out = np.ones(table.n_rows, bool)
        if self.together:
            own = self.tickets(table, first_row)
            held_out = (own > self.lot[0]) & (own <= self.lot[1])
            trained = ~held_out
        if self.date is not None:
            times = times_of(table.features.column(self.date))
            trained = trained & (times <= self.cutoff)
            held_out = held_out & (times > self.cutoff)
        return trained, held_out


def folds_for(probe: Table, relations: Relations, n_folds: int, seed: int) -> list[Fold]:
    """So many folds; or for dated rows, one for each cutoff. `probe` stands for all."""
    names, times = probe.schema.names, relations.table.times
    together = [names.index(name) for name in relations.grouped_by] or list(relations.alike_in)
    if not together and relations.originals is not None:
        together = [index for index, name in enumerate(names) if name not in relations.identifiers]
    fold = Fold(seed, n_folds, together=tuple(together))
    folds = [replace(fold, number=number) for number in range(n_folds)]
    if together:  # edges at the rows' own quantiles leave no fold empty, however few the groups
        edges = [np.inf, *cutoffs_of(fold.tickets(probe, 0), tuple(np.arange(1, n_folds) / n_folds)), -np.inf]
        folds = [replace(fold, lot=(low, high)) for high, low in pairwise(edges)]
    if relations.date is None or times is None:
        return folds
    cutoffs, date = cutoffs_of(times, EARLIER), names.index(relations.date)
    return [replace(one, date=date, cutoff=cutoff) for one, cutoff in zip(folds, cutoffs, strict=False)]
