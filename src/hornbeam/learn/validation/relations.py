"""How a table's rows belong together, which validation must respect: as copies, as one person's, or in time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.inputs import listed_names
from hornbeam.data.names import Finder, listing
from hornbeam.data.schema import Schema
from hornbeam.data.table import Dense, Table
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import Plan
from hornbeam.learn.validation.chronology import dated_by, times_of
from hornbeam.learn.validation.copies import copied_rows, row_keys
from hornbeam.learn.validation.identifiers import identifiers_of
from hornbeam.learn.validation.near_copies import shared_columns
from hornbeam.notices import notice
from hornbeam.tree.wording import quoted

_LEAST_GROUPS, _LARGEST_GROUP = 10, 1 / 3  # that a second identifier may leave; the latter as a share of the rows


@dataclass(frozen=True)
class Relations:
    table: Table  # with its `groups` and `times`, and with its identifiers set aside
    originals: Array | None = None  # as `copied_rows`
    identifiers: tuple[str, ...] = ()
    grouped_by: tuple[str, ...] = ()  # the identifiers that the groups are of
    date: str | None = None
    alike_in: tuple[int, ...] = ()  # the columns that the groups are equal in, where they are of near copies

    @property
    def distinct(self) -> Array:
        """The rows that are no copies."""
        everyone = np.arange(self.table.n_rows)
        return everyone if self.originals is None else np.flatnonzero(self.originals == everyone)

    @property
    def times_over(self) -> int:
        """How many near copies of a typical row there are, itself included."""
        if not self.alike_in or self.table.groups is None:
            return 1
        return int(np.median(np.bincount(groups := self.table.groups[self.distinct])[groups]))

    def with_copies(self, rows: Array) -> Array:
        """These distinct rows, and their copies."""
        return rows if self.originals is None else np.flatnonzero(np.isin(self.originals, rows, kind="table"))

    @property
    def method(self) -> str:
        """What follows the name of the folds, in a tree's head."""
        parts = []
        if self.alike_in:
            parts.append("near copies of a row in one fold")
        elif self.table.groups is not None:
            parts.append(f"each {' and '.join(map(quoted, self.grouped_by)) or 'group'} in one fold")
        if self.originals is not None and not self.alike_in:
            parts.append("copies of a row in one fold")
        order = "" if self.date is None else f", in the order of {quoted(self.date)}"
        return order + (f", with {' and '.join(parts)}" if parts else "")


def set_aside(table: Table, indices: Iterable[int]) -> Table:
    """These columns keep their places, but lose their cells and levels, so that no model holds them."""
    columns, indices = list(table.schema.columns), list(indices)
    if not indices:
        return table
    cells = [table.features.column(index) for index in range(len(columns))]
    for index in indices:
        cells[index] = np.zeros(table.n_rows, np.float32)
        columns[index] = structs.replace(columns[index], levels=(), spellings={})
    schema = structs.replace(table.schema, columns=tuple(columns))
    return replace(table, schema=schema, features=Dense(cells, table.n_rows))


def _linked(first: Array, second: Array) -> Array:
    """The groups in which rows that share either code are together."""
    from scipy.sparse import coo_array, csgraph

    size = int(first.max() + second.max()) + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return np.unique(csgraph.connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def _groups(repeating: dict[str, Array], most: int | None) -> tuple[Array | None, tuple[str, ...]]:
    """From the identifier with most values on. One that would link most rows, as a shop's does, is passed over."""
    groups: Array | None = None
    names: list[str] = []
    for name, codes in sorted(repeating.items(), key=lambda item: -item[1].max())[:most]:
        sizes = np.bincount(linked := codes if groups is None else _linked(groups, codes))
        if groups is None or len(sizes) >= _LEAST_GROUPS and sizes.max() <= _LARGEST_GROUP * len(codes):
            groups, names = linked, [*names, name]
    return groups, tuple(names)


def _with_groups(table: Table, groups: Array | None) -> Table:
    """Numbered as they first appear, so that the folds are the same whether the groups were found or given."""
    if groups is None:
        return table
    firsts, codes = np.unique(groups, return_index=True, return_inverse=True)[1:]
    return replace(table, groups=np.argsort(np.argsort(firsts))[codes])


def _listed(wanted: Any, schema: Schema) -> list[int]:
    """The columns that an option gives by name, or by their number in the table as it was read."""
    if not (wanted := listed_names(wanted)):
        return []
    apart, finder = schema.apart, Finder(schema.names)
    width = len(schema.columns) + len(apart)
    indices = {at: index for index, at in enumerate(at for at in range(width) if at not in apart)}
    found = (indices.get(int(name) % width) if isinstance(name, Integral) else finder.find(name) for name in wanted)
    return [index for index in found if index is not None]


def relations_of(table: Table, plan: Plan, sampled: float | None = None) -> Relations:
    """`groups`, or folds that are given as `cv`, override what is found. A number of folds overrides only the dates.

    A table in partitions is known by a `sampled` share of its rows. Its groups cannot link two identifiers.
    """
    names, needed = table.schema.names, plan.start.used_columns if plan.start else []
    found = identifiers_of(table, _listed(plan.categorical, table.schema) + needed)
    repeating = {names[index]: codes for index, codes in found.items() if codes is not None}
    overridden = (
        table.groups is not None or plan.holds_no_rows_out or not (plan.cv is None or isinstance(plan.cv, Integral))
    )
    table = set_aside(table, found := {index: codes for index, codes in found.items() if index not in needed})
    for index, codes in found.items() if plan.manner.cautious else ():
        if codes is None:
            notice(f"{names[index]!r} has a different value in each row, and was set aside as an identifier.")
        else:
            notice(f"{names[index]!r} was set aside as an identifier. List it in `categorical` to split on it.")
    identifiers = tuple(names[index] for index in found)
    if overridden:
        return Relations(_with_groups(table, table.groups), identifiers=identifiers)
    groups, grouped_by = _groups(repeating, None if sampled is None else 1)
    if grouped_by:
        notice(f"Rows with the same {' or '.join(map(repr, grouped_by))} share a fold.")
    table = _with_groups(table, groups)
    relations = Relations(table, copied_rows(table, sampled or 1.0), identifiers, grouped_by)
    if relations.originals is not None:
        share = 1 - len(relations.distinct) / table.n_rows
        about = "" if sampled is None else "About "
        notice(f"{about}{share:.0%} of the rows are copies. They share a fold with the original, and add no evidence.")
    return _dated(relations if grouped_by else _with_near_copies(relations, sampled or 1.0), plan)


def _with_near_copies(relations: Relations, sampled: float) -> Relations:
    """They are a group, and not one row, since the columns in which they differ may tell something."""
    table = relations.table
    distinct = table if relations.originals is None else table.take(relations.distinct)
    for shared in shared_columns(distinct):
        others = sorted(set(range(len(table.schema.columns))).difference(shared))
        if copied_rows(set_aside(distinct, others), sampled) is not None:
            differing = [table.schema.columns[index].name for index in others if np.ptp(row_keys(table, [index]))]
            notice(f"Many rows are copies of others but for {listing(differing)}. They share a fold.")
            return replace(relations, table=_with_groups(table, row_keys(table, shared)), alike_in=shared)
    return relations


def _dated(relations: Relations, plan: Plan) -> Relations:
    table, originals = relations.table, relations.originals
    if (index := dated_by(distinct := table if originals is None else table.take(relations.distinct))) is None:
        return relations
    name = table.schema.columns[index].name
    if plan.cv is not None:
        notice(f"The rows come in the order of {name!r}. Without `cv` they would be validated on later rows.")
        return relations
    notice(f"The rows come in the order of {name!r}, so they are validated on later rows. `cv` overrides that.")
    times = times_of(distinct.features.column(index))
    times = times if originals is None else times[np.searchsorted(relations.distinct, originals)]
    return replace(relations, table=replace(table, times=times), date=name)


def without_copies(relations: Relations) -> Table:
    """Each row once, with the weight of all its copies."""
    table = relations.table
    if relations.originals is None:
        return table
    weights = np.bincount(relations.originals, table.weights)[distinct := relations.distinct].astype(float)
    return replace(table.take(distinct), weights=weights if np.ptp(weights) else None)
