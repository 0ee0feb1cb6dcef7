"""Bringing a tree from a model file of an earlier version up to date."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Raw, Struct, json, structs

from hornbeam.data.numbers import numbers_in
from hornbeam.data.schema import Column
from hornbeam.kernels.records import NO_LABEL
from hornbeam.tree.tree import Tree

_Numbers = list[float | None]
_LOSSES = {"entropy": "entropy", "gain_ratio": "entropy", "misclassification": "misclassification"}
_PRESETS = {"c4.5": "entropy", "id3": "entropy"}
_UNIT_NOTE = re.compile(r"Column (.*) is read as numbers, without '([^']+)'\.").fullmatch


class _Version1(Struct):
    counts: list[list[float]]
    nodes: dict[str, Raw]


def laid_out_as_version_2(content: bytes) -> bytes:
    """Version 1 kept class counts apart from means, and one `verdict` for a written class or value."""
    fields, old = json.decode(content, type=dict[str, Raw]), json.decode(content, type=_Version1)
    means, verdicts = (json.decode(old.nodes.pop(name, b"null"), type=_Numbers | None) for name in ("mean", "verdict"))
    size = len(json.decode(old.nodes.get("rows", b"[]"), type=list))
    new: dict[str, Any] = {"nodes": dict(old.nodes), "summaries": old.counts or [means or [0.0] * size]}
    if verdicts and old.counts:
        whole = [NO_LABEL if label is None else int(label) if label.is_integer() else label for label in verdicts]
        new["nodes"]["label"] = whole
    elif verdicts:
        new["values"] = [verdicts]
    del fields["counts"]
    return json.encode(fields | new)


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
    written = migrated(Column(target.name), tree.centres.ravel() if guessed else np.empty(0))
    schema = structs.replace(tree.schema, columns=columns, target=structs.replace(target, written=written))
    options = {name: value for name, value in tree.record.options.items() if isinstance(value, str)}
    criterion = options.get("criterion") or _PRESETS.get(options.get("algorithm", ""), "")
    policy = structs.replace(tree.policy, loss=_LOSSES.get(criterion, "") if tree.is_classifier else "")
    return replace(tree, schema=schema, policy=policy)
