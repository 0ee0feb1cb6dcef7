"""Levels that so few rows have that they may be one person's words. They count as unseen, and are stored nowhere.

A fit sees a column's rare levels as one more level, its last. Wherever that goes, the fitted tree sends unseen ones.
"""

import re
from ast import literal_eval
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.levels import LevelCoder
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Dense, Table
from hornbeam.data.words import tidy
from hornbeam.kernels.records import UNSEEN, Array, copied
from hornbeam.notices import notice
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import OTHER_LEVELS, counted

LEAST_ROWS = 5
_MANY_LEVELS = 12  # more than a calendar's months
_LEAST_REMARKS, _ROWS_TO_TELL = 2, 100
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def _is_common(table: Table, index: int) -> Array:
    """By level. One that a single group has is one person's too, however many rows they have."""
    cells, size = table.features.column(index), len(table.schema.columns[index].levels)
    codes = cells[known := cells >= 0].astype(np.intp)
    common = np.bincount(codes, minlength=size) >= LEAST_ROWS
    if table.groups is not None:
        groups, some_group = table.groups[known], np.zeros(size, np.int64)
        some_group[codes] = groups
        common &= np.bincount(codes, groups != some_group[codes], size) > 0
    return common


def _holds_remarks(table: Table, index: int) -> bool:
    """Whether most levels have one row, as in a column of notes that is seldom filled."""
    size = len(table.schema.columns[index].levels)
    if size < _LEAST_REMARKS or table.n_rows < _ROWS_TO_TELL:
        return False
    cells = table.features.column(index)
    single = np.count_nonzero(np.bincount(cells[cells >= 0].astype(np.intp)) == 1)
    return bool(single >= _LEAST_REMARKS and 2 * single > size)


def _with_only(column: Column, kept: Array) -> Column:
    codes = np.cumsum(kept) - 1
    levels = tuple(column.levels[code] for code in np.flatnonzero(kept).tolist())
    spellings = {text: int(codes[code]) for text, code in column.spellings.items() if kept[code]}
    return structs.replace(column, levels=levels, spellings=spellings, has_rare_levels=True)


def _named_levels(tree: Tree, index: int) -> Array:
    """A split that parts the blanks from the rest has a point, but names no level."""
    splits, named = tree.splits, tree.point_columns == index
    starts = splits["start"]
    named[starts[(splits["stop"] - starts == 1) & (tree.branches[starts] == splits["other"])]] = False
    return tree.points[named].astype(np.intp)


def common_schema(table: Table, start: Tree | None = None) -> Schema:
    """The table's schema without its rare levels. Those that `start` names stay."""
    columns, names, n_rare = list(table.schema.columns), [], 0
    for index, column in enumerate(columns):
        if column.kind != "category" or len(column.levels) <= _MANY_LEVELS and not _holds_remarks(table, index):
            continue
        kept = _is_common(table, index)
        if start is not None:
            kept[_named_levels(start, index)] = True
        if not kept.all():
            columns[index] = _with_only(column, kept)
            names.append(column.name)
            n_rare += int((~kept).sum())
    if names:
        rare, where = counted(n_rare, "level"), ", ".join(map(repr, names))
        notice(f"Left out {rare} of {where} as too rare. Such a level counts as unseen, and is not stored.")
    return structs.replace(table.schema, columns=tuple(columns))


def _codes(old: Column, new: Column) -> Array:
    """For each old level, and last for an unseen one, the new code: that which its text would be read as."""
    if not new.levels:
        return np.full(len(old.levels) + 1, UNSEEN, np.float32)
    return np.array([*LevelCoder(new).codes(old.levels, Reading(blanks=())), UNSEEN], np.float32)


def _pooled_schema(schema: Schema) -> Schema:
    columns = (structs.replace(c, levels=(*c.levels, OTHER_LEVELS)) if c.has_rare_levels else c for c in schema.columns)
    return structs.replace(schema, columns=tuple(columns))


class Recoder:
    """Gives tables of one schema the codes of another that has fewer levels; with `pooled`, those that a fit sees."""

    def __init__(self, old: Schema, new: Schema, *, pooled: bool = False) -> None:
        self.schema = _pooled_schema(new) if pooled else new
        self.codes = {
            index: _codes(before, after)
            for index, (before, after) in enumerate(zip(old.columns, new.columns, strict=True))
            if before.levels != after.levels and before.has_levels or pooled and after.has_rare_levels
        }
        for index, codes in self.codes.items() if pooled else ():
            codes[codes == UNSEEN] = len(new.columns[index].levels)

    def table(self, table: Table) -> Table:
        if not self.codes:
            return replace(table, schema=self.schema)
        cells = [table.features.column(index) for index in range(len(self.schema.columns))]
        for index, codes in self.codes.items():
            blank = np.isnan(cells[index])
            cells[index] = np.where(blank, np.float32("nan"), codes[np.where(blank, -1, cells[index]).astype(np.intp)])
        return replace(table, schema=self.schema, features=Dense(cells, table.n_rows))

    def tree(self, tree: Tree) -> Tree:
        """Its splits name only levels that stay."""
        points, columns = tree.points.copy(), tree.point_columns
        for index, codes in self.codes.items():
            points[columns == index] = codes[points[columns == index].astype(np.intp)]
        return replace(tree, schema=self.schema, points=points)


def conformed(table: Table, tree: Tree) -> Table:
    """A table in the codes of a tree that was fitted on it, or on some of its rows."""
    return table if table.schema is tree.schema else Recoder(table.schema, tree.schema.raw).table(table)


def _without_pools(tree: Tree, pools: Array) -> Tree:
    """`pools` has each column's pooled level, or NaN."""
    last = tree.splits["stop"] - 1
    if not (own := tree.points[last] == pools[tree.splits["column"]]).any():
        return tree
    splits, points = copied(tree.splits), tree.points.copy()
    splits["other"][own] = tree.branches[last[own]]
    alone = own & (last == splits["start"])  # it parts the blanks from the rest, but a split needs some point
    splits["stop"][own & ~alone] -= 1
    points[last[alone]] = 0
    return replace(tree, splits=splits, points=points).arranged()


def unpooled(trees: Sequence[Tree]) -> Sequence[Tree]:
    """Fitted trees on the same columns, in which the pooled level has given way to every unseen one."""
    columns = list(trees[0].schema.columns)
    if not any(column.has_rare_levels for column in columns):
        return trees
    pools = np.array([len(column.levels) - 1 if column.has_rare_levels else np.nan for column in columns])
    for index in np.flatnonzero(pools >= 0).tolist():
        column = columns[index]
        needs_one = len(column.levels) == 1 and any(index in tree.splits["column"] for tree in trees)
        stand_in = ("0" if column.stored_as == "number" else OTHER_LEVELS,) * needs_one
        columns[index] = structs.replace(column, levels=column.levels[:-1] or stand_in)
    distinct = {id(tree.schema): tree.schema for tree in trees}
    schemas = {key: structs.replace(schema, columns=tuple(columns)) for key, schema in distinct.items()}
    return [replace(_without_pools(tree, pools), schema=schemas[id(tree.schema)]) for tree in trees]


def discreet(notes: Iterable[str], read: Schema, stored: Schema) -> tuple[str, ...]:
    """The notes without the cells that they cite of a column that has lost levels since it was read."""
    notes = tuple(notes)
    for before, after in zip(read.raw.columns, stored.raw.columns, strict=True):
        if before.levels != after.levels and any(repr(after.name) in note for note in notes):
            public = {*after.levels, *stored.names, stored.target.name, *map(tidy, after.blank_spellings)}
            notes = tuple(_citing_only(public, note) if repr(after.name) in note else note for note in notes)
    return notes


def _citing_only(public: set[str], note: str) -> str:
    return _QUOTED.sub(lambda match: match[0] if literal_eval(match[0]) in public else "'...'", note)
