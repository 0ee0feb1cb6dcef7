"""Routing coded rows through a small tree: each split is one pass over all of them, dozens to an instruction.

Every row starts in *slot* 0. A split moves the rows of its slot that take the second branch to a new one, so in the end
each leaf has a slot.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import PASS, Array
from hornbeam.tree.branching import branch_of
from hornbeam.tree.coding import Edges, bin_of

# How a pass knows the codes that move: they lie between two, or have their bit in a mask, or their flag in a table.
RANGE, MASK, TABLE = range(3)
PASS_RECORD = np.dtype([("column", int), ("kind", int), ("mask", np.uint32), ("table", int)], align=True)
SOURCE, TARGET, LOW, HIGH = range(4)
MASK_CODES = 32


class Passes(NamedTuple):
    records: Array  # PASS_RECORD
    marks: Array  # by pass: its slots and its range, in the codes' own type, which keeps the loop narrow
    tables: Array  # 0 or 1


def new_passes(count: int, table_room: int, kind: np.dtype) -> Passes:
    return Passes(np.zeros(count, PASS_RECORD), np.zeros((count, 4), kind), np.zeros(table_room, np.uint8))


@inline
def _goes_second(node: Any, split: Any, points: Array, branches: Array, value: float) -> bool:
    branch = branch_of(split, points, branches, value)
    return (node.fallback if branch == PASS else branch) == 1


@inner
def plan_pass(passes: Passes, index: int, edges: Edges, node: Any, split: Any, tree: Any, table: int) -> int:
    """Write which codes a split moves. `tree` has its points and branches. Returns the end of the tables in use."""
    (points, branches), record, marks = tree, passes.records[index], passes.marks[index]
    offset, width = edges.offsets[split.column], edges.offsets[split.column + 1] - edges.offsets[split.column]
    record.column = split.column
    if not split.by_level and split.stop - split.start == 2 and branches[split.start] < branches[split.start + 1]:
        record.kind, marks[LOW] = RANGE, bin_of(edges, split.column, points[split.start]) - offset + 1
        marks[HIGH] = width - 1 if _goes_second(node, split, points, branches, math.nan) else width - 2
        return table
    record.kind, record.mask, record.table = MASK if width <= MASK_CODES else TABLE, 0, table
    for code in range(width):
        moves = _goes_second(node, split, points, branches, edges.uppers[offset + code])
        if record.kind == TABLE:
            passes.tables[table + code] = moves
        elif moves:
            record.mask += 1 << code
    return table + width * (record.kind == TABLE)


@inline
def _partition(passes: Passes, index: int, kind: int, codes: Array, entries: Array, spare: Array) -> None:
    record, low, high = passes.records[index], passes.marks[index, LOW], passes.marks[index, HIGH]
    cells, mask, table, here, there = codes[record.column], record.mask, passes.tables[record.table :], 0, 0
    for i in range(len(entries)):
        code = cells[uint64(entries[i] & 0xFFFFFFFF)]
        side: Any = int64(
            (code >= low) & (code <= high)
            if kind == RANGE
            else mask >> code & 1 != 0
            if kind == MASK
            else table[code] != 0
        )
        entries[uint64(here)] = spare[uint64(there)] = entries[i]
        here, there = here + 1 - side, there + side
    rest = entries[here:]
    for i in range(there):
        rest[i] = spare[i]


@inner
def partition(passes: Passes, index: int, codes: Array, entries: Array, spare: Array) -> None:
    """Put last, in order, the entries whose rows a pass moves. An entry's low 32 bits are its row."""
    if passes.records[index].kind == RANGE:
        _partition(passes, index, RANGE, codes, entries, spare)
    elif passes.records[index].kind == MASK:
        _partition(passes, index, MASK, codes, entries, spare)
    else:
        _partition(passes, index, TABLE, codes, entries, spare)


@inner
def sweep(passes: Passes, first: int, last: int, codes: Array, start: int, slots: Array) -> None:
    """Find the slots of the rows from `start` on, by the passes of one tree. `codes` is column x row."""
    for i in range(len(slots)):
        slots[i] = 0
    for index in range(first, last):
        record, marks = passes.records[index], passes.marks[index]
        source, target, cells = marks[SOURCE], marks[TARGET], codes[record.column, start:]
        low, high, mask, table = marks[LOW], marks[HIGH], record.mask, passes.tables[record.table :]
        if record.kind == RANGE:
            for i in range(len(slots)):
                slots[i] = target if (slots[i] == source) & (cells[i] >= low) & (cells[i] <= high) else slots[i]
        elif record.kind == MASK:
            for i in range(len(slots)):
                slots[i] = target if (slots[i] == source) & (uint32(mask >> (cells[i] & 31)) & 1 != 0) else slots[i]
        else:
            for i in range(len(slots)):
                slots[i] += table[cells[i]] * (target - source) * (slots[i] == source)
