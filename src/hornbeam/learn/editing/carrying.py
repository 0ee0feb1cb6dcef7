"""Carrying a tree's splits over to another table, whose columns and levels may have other numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.data.dates import DAY, is_date
from hornbeam.data.levels import LevelCoder
from hornbeam.data.names import Finder, listing
from hornbeam.data.numbers import is_number
from hornbeam.data.reading import Reading
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.data.values import text_of
from hornbeam.errors import ModelError, OptionError, hint
from hornbeam.kernels.records import PASS
from hornbeam.learn.editing.edits import given_tree, settled
from hornbeam.losses.catalogue import USUAL
from hornbeam.notices import notice
from hornbeam.tree.draft import Draft
from hornbeam.tree.tree import Split, Tree

_HELD = {"number": "numbers", "date": "dates", "datetime": "dates", "time": "times of day"}


def table_options(tree: Tree) -> dict[str, Any]:
    """The options by which another table is read, and a target of numbers is fitted, as the tree's own was."""
    columns = [tree.schema.columns[index] for index in tree.used_columns]
    codes = [c.name for c in columns if c.kind == "category" and any(is_number(x) or is_date(x) for x in c.levels)]
    orders = {column.name: list(column.levels) for column in columns if column.kind == "ordered"}
    options: dict[str, Any] = {"task": tree.schema.target.task, "ordered": orders, "categorical": codes}
    if not tree.is_classifier and tree.loss.name != USUAL["regression"]:
        options |= {"criterion": tree.loss.name, "exposure": tree.schema.exposure.name if tree.schema.exposure else ""}
    return {name: value for name, value in options.items() if value}


def check_start(tree: Tree) -> None:
    if tree.formulas or tree.is_oblique:
        what = "linear leaves" if tree.formulas else "oblique splits"
        raise OptionError(f"A tree with {what} cannot be the `start` of another. from_text reads its text.")


def carried_over(tree: Tree, table: Table, criterion: str | None) -> Tree:
    """The tree's splits, with the table's schema and statistics. Each row goes the way that the tree would send it."""
    check_start(tree)
    _check_classes(tree.schema, table.schema)
    finder = Finder(table.schema.names)
    columns = {index: _Carried(tree.schema.columns[index], table.schema, finder) for index in tree.used_columns}
    drafts = [Draft() for _ in tree.nodes]
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        draft, old = drafts[node], tree.splits_of(node)
        draft.children = [drafts[child] for child in tree.children(node)]
        draft.fields["fallback"] = tree.nodes["fallback"][node]
        splits = [columns[split.column].split(split) for split in old]
        columns[old[0].column].check_branches(old[0], splits[0], node)
        draft.splits = [split for split in splits if split.points]
    for column in columns.values():
        column.report()
    return settled(given_tree(drafts[0], table.schema, criterion), table)[0]


def _check_classes(old: Schema, new: Schema) -> None:
    """The labels are learned anew, so classes may come and go. With none in common, this is another problem."""
    before, now = old.target.classes, new.target.classes
    if before and now and set(map(text_of, before)).isdisjoint(map(text_of, now)):
        raise ModelError(f"The given tree predicts {listing(before)}, but {new.target.name!r} holds {listing(now)}.")


def _held(column: Column) -> str:
    return _HELD.get(column.kind, "levels")


def _unit(column: Column) -> str:
    return "shares of 1" if column.shares else repr(column.unit)


class _Carried:
    """One of the tree's columns, and the table's column of that name."""

    def __init__(self, old: Column, schema: Schema, finder: Finder) -> None:
        if (index := finder.find(old.name)) is None:
            advice = hint(old.name, schema.names)
            raise ModelError(f"The given tree splits on {old.name!r}, which is not among the predictors.{advice}")
        new = schema.columns[index]
        if _held(old) != _held(new):
            raise ModelError(f"The given tree splits on {_held(old)} in {old.name!r}, but here it holds {_held(new)}.")
        if old.unit and new.unit and _unit(old) != _unit(new):
            raise ModelError(f"The given tree has {old.name!r} in {_unit(old)}, but here it is in {_unit(new)}.")
        self.old, self.new, self.index = old, new, index
        self.old_codes = np.array(LevelCoder(old).codes(new.levels, Reading(blanks=()), new.stored_as == "text"))

    def split(self, split: Split) -> Split:
        """It has no points if it can place none of the table's levels."""
        if split.by_level:
            by_code = dict(zip(split.points, split.branches, strict=True))
            pairs = {float(new): by_code[old] for new, old in enumerate(self.old_codes.tolist()) if old in by_code}
            pairs = pairs or ({} if split.other == PASS else {0.0: split.other})
        else:
            pairs = {}
            for point, branch in zip(self._cuts(split.points), split.branches, strict=True):
                pairs.setdefault(point, branch)
        return replace(split, column=self.index, points=tuple(pairs), branches=tuple(pairs.values()))

    def _cuts(self, points: tuple[float, ...]) -> list[float]:
        """A column of moments is one of dates if all are at midnight, so its kind may change with its rows."""
        if self.old.kind == self.new.kind:
            return list(points)
        cuts = np.array(points)
        return ((np.floor(cuts) + 1) * DAY - 1 if self.old.kind == "date" else np.floor(cuts / DAY)).tolist()

    def check_branches(self, old: Split, new: Split, node: int) -> None:
        if not (lost := set(old.branches) - {*new.branches, new.blank, new.other}) and new.points:
            return
        what = "dates"
        if old.by_level:
            codes = [
                int(code) for code, branch in zip(old.points, old.branches, strict=True) if branch in lost or not lost
            ]
            what = listing([self.old.levels[code] for code in codes])
        raise ModelError(
            f"Node {node} of the given tree has a branch for {what} in {self.old.name!r}, which this table lacks. "
            "Collapse that node, or edit the tree's text."
        )

    def report(self) -> None:
        name, codes = self.new.name, self.old_codes
        if gone := np.setdiff1d(np.arange(len(self.old.levels)), codes).tolist():
            levels = listing([self.old.levels[code] for code in gone])
            notice(f"Column {name!r} lacks {levels}, which the given tree knew. Such a level now counts as unseen.")
        if unseen := np.flatnonzero(codes < 0).tolist():
            levels = listing([self.new.levels[code] for code in unseen])
            notice(f"Column {name!r} has {levels}, which the given tree's splits send where they send unseen levels.")
