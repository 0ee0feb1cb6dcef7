"""Bringing a tree from a model file of an earlier version up to date."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.numbers import numbers_in
from hornbeam.data.schema import Column
from hornbeam.tree.tree import Tree

_UNIT_NOTE = re.compile(r"Column (.*) is read as numbers, without '([^']+)'\.").fullmatch


def from_version_1(tree: Tree) -> Tree:
    """Version 1 kept no units, but the fit's notes name those that it dropped."""
    notes, target = tree.record.notes, tree.schema.target
    units = {note[1]: "".join(numbers_in(["1" + note[2]]).units) for note in map(_UNIT_NOTE, notes) if note}

    def migrated(column: Column, amounts: np.ndarray) -> Column:
        """`amounts` are some of its values. Bare ones within 1 are shares, as from a workbook's per cents."""
        unit = units.get(repr(column.name), "") if column.kind == "number" else ""
        amounts = np.abs(amounts[np.isfinite(amounts)])
        shares = bool(column.kind == "number" and notes and not unit and len(amounts) and amounts.max() <= 1)
        return structs.replace(column, unit=unit, shares=shares, grouped=bool(column.notation), format_1=True)

    cut_columns = np.repeat(tree.splits["column"], tree.splits["stop"] - tree.splits["start"])
    cuts = {index: tree.points[cut_columns == index] for index in np.unique(cut_columns).tolist()}
    columns = tuple(migrated(column, cuts.get(index, np.empty(0))) for index, column in enumerate(tree.schema.columns))
    # Only a target whose task was not given has a note.
    guessed = any(note.startswith("The task is regression") for note in notes)
    written = migrated(Column(target.name), tree.nodes["mean"] if guessed else np.empty(0))
    schema = structs.replace(tree.schema, columns=columns, target=structs.replace(target, written=written))
    return replace(tree, schema=schema)
