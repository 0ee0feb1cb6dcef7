"""From the conditions of sibling branches to one split, naming each gap and overlap."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.kernels.records import PASS, Array
from hornbeam.notices import warn
from hornbeam.show.outline import Line
from hornbeam.tree.conditions import Condition, Range
from hornbeam.tree.tree import Split
from hornbeam.tree.wording import condition_text, just_above

Branch = tuple[Line, Condition | None]  # `else` has no condition


def gap_mistake(line: Line, missed: Condition, schema: Schema) -> ModelError:
    return line.mistake(f"no branch takes {condition_text(missed, schema)}. Add one, or an else.")


@dataclass
class _Cells:
    """A column's values, cut into the pieces that no branch divides. Unlisted levels and blanks are the last two."""

    column: int
    by_level: bool
    points: list[float]

    def of(self, condition: Condition) -> Array:
        count = len(self.points)
        if self.by_level:
            cells = [bisect_left(self.points, level) for level in condition.levels]
            if condition.inverted:
                cells = sorted(set(range(count + 1)).difference(cells))
        else:
            cells = []
            for low, high in condition.ranges:
                first = 0 if low is None else bisect_left(self.points, low) + 1
                cells.extend(range(first, bisect_left(self.points, high) + 1))
        return np.array(cells + [count + 1] * condition.blank, np.intp)

    def is_beside(self, cell: int, numbers: set[float]) -> bool:
        """Whether a cell is what printing `x = 2` leaves out: that between 1 and 2, or all beyond the outermost."""
        if cell == len(self.points) - 1:
            return cell > 0 and self.points[cell - 1] in numbers
        number = self.points[cell + 1]
        return number in numbers and (cell == 0 or self.points[cell - 1] == number - 1)

    def condition(self, cell: int) -> Condition:
        if cell > len(self.points):
            return Condition(self.column, blank=True)
        if not self.by_level:
            return Condition(self.column, ((self.points[cell - 1] if cell else None, self.points[cell]),))
        if cell == len(self.points):
            return Condition(self.column, levels=frozenset(map(int, self.points)), inverted=True)
        return Condition(self.column, levels=frozenset([int(self.points[cell])]))


class BranchParser:
    def __init__(self, table: Table, is_printed: bool = False) -> None:
        self.table, self.is_printed = table, is_printed
        self.widened: set[int] = set()  # the columns in which a branch such as `x = 0` has taken in a gap beside it
        self.values: dict[int, tuple[Array, bool]] = {}

    def split(self, branches: list[Branch], reachable: Condition | None = None) -> Split:
        """`reachable` is what the branches above leave of the column, where they test it."""
        schema = self.table.schema
        conditions = [condition for _, condition in branches if condition]
        index = conditions[0].column
        by_level = schema.columns[index].has_levels
        if by_level:
            points = {float(level) for condition in conditions for level in condition.levels} or {0.0}
        else:
            points = {end for condition in conditions for span in condition.ranges for end in span if end is not None}
            points.add(math.inf)
        cells = _Cells(index, by_level, sorted(points))
        owners = np.full(len(points) + 2, PASS)
        for branch, (line, condition) in enumerate(branches):
            if condition is None:
                owners[owners == PASS] = branch
                continue
            if condition.column != index:
                own, first = schema.columns[condition.column].name, schema.columns[index].name
                where = f"line {branches[0][0].number} beside it tests {first!r}"
                raise line.mistake(f"it tests {own!r}, but {where}. The branches of one split test one column.")
            wanted = cells.of(condition)
            taken = owners[wanted] != PASS
            if line.keyword != "elif" and taken.any():
                cell = int(wanted[taken].min())
                both = condition_text(cells.condition(cell), schema)
                raise line.mistake(f"it overlaps line {branches[owners[cell]][0].number}: both take {both}.")
            owners[wanted[~taken]] = branch
        *inside, other, blank = owners.tolist()
        if not by_level:
            return self._closed(cells, inside, branches, reachable, blank)
        for cell, owner in enumerate(inside):
            if owner == PASS:  # a level that is only ever ruled out, as by !=
                if not reachable or (cells.condition(cell) & reachable).levels:
                    raise gap_mistake(branches[0][0], cells.condition(cell), schema)
                inside[cell] = max(other, 0)
        return Split(index, True, tuple(cells.points), tuple(inside), blank, other)

    def _closed(
        self, cells: _Cells, owners: list[int], branches: list[Branch], reachable: Condition | None, blank: int
    ) -> Split:
        """A split of numbers, in which each harmless gap has joined the branch above it, or else the last."""
        column = self.table.schema.columns[cells.column]
        spans = [span for _, condition in branches if condition for span in condition.ranges]
        only_points = all(low is not None and just_above(column, low) == high for low, high in spans)
        following = next((owner for owner in reversed(owners) if owner != PASS), 0)
        singles = {high for low, high in spans if low is not None and just_above(column, low) == high and not high % 1}
        for cell in reversed(range(len(owners))):
            if owners[cell] == PASS:
                is_widening = column.kind == "number" and cells.is_beside(cell, singles)
                self.widened.update([cells.column] * is_widening)
                gap = cells.condition(cell) & reachable if reachable else cells.condition(cell)
                loose = only_points or cell in (0, len(owners) - 1)
                if not all(self._is_harmless(cells.column, span, loose) for span in gap.ranges):
                    line = branches[following][0]
                    if not (self.is_printed and is_widening):  # else it may have been printed for another table
                        raise gap_mistake(line, gap, self.table.schema)
                    missed = condition_text(gap, self.table.schema)
                    warn(f"Line {line.number}: no branch takes {missed}, so this one does.")
                owners[cell] = following
            following = owners[cell]
        kept = [cell for cell, owner in enumerate(owners) if owners[cell + 1 : cell + 2] != [owner]]
        return Split(cells.column, False, tuple(cells.points[c] for c in kept), tuple(owners[c] for c in kept), blank)

    def _is_harmless(self, column: int, gap: Range, loose: bool) -> bool:
        """A gap between whole numbers is; so is a `loose` one, such as below `0 <= age`, that holds no row."""
        if column not in self.values:
            values = np.unique(self.table.features.column(column)).astype(np.float64)
            values = values[~np.isnan(values)]
            self.values[column] = values, bool((values == np.floor(values)).all())
        (values, whole), (low, high) = self.values[column], gap
        if loose:
            return bool(values.searchsorted(high, "right") == (0 if low is None else values.searchsorted(low, "right")))
        return whole and bool(np.floor(high) <= (-math.inf if low is None else low))
