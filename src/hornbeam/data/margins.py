"""What stands at a table's edges and is no part of it: empty columns, row labels and a row of totals."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hornbeam.data.cells import Cells, Source
from hornbeam.data.names import distinct_names
from hornbeam.data.numbers import is_number, numbers_in
from hornbeam.data.words import NO_AMOUNT, all_tidy, tidy
from hornbeam.errors import DataError
from hornbeam.notices import notice

_TOTAL = re.compile(
    r"(grand |overall )?(totals?|sum|summe|gesamt|totale|totaal|合計|合计)( ?\(.*\))?:?", re.I
).fullmatch
_BY_CHANCE = 10  # a row can be the sum of fewer than this many others and still be data


def without_padding(source: Source, keep_index: bool = False) -> Source:
    """Leave out the columns that have neither name nor cells, and an unnamed index; name the rest apart."""
    kept = list(range(len(source.names)))
    if source.named and source.n_rows:
        kept = [at for at in kept if source.names[at] or not _is_empty(source.column(at))]
        if not keep_index and len(kept) > 1 and is_index(source, kept[0]):
            del kept[0]
    return source.selected(kept, distinct_names([source.names[at] for at in kept]))


def _is_empty(cells: Cells) -> bool:
    return not any(map(str.strip, cells.texts)) if cells.kind == "text" else bool(cells.blank().all())


def is_index(source: Source, position: int) -> bool:
    """Distinct labels or whole numbers without a name, or row numbers that start again, as in joined tables."""
    if source.names[position] not in ("", "Unnamed: 0"):
        return False
    cells = source.column(position)
    if cells.kind == "text" and not all(text.strip().isdigit() for text in cells.texts if text):
        found = len(cells.texts) == len(cells.values) and not all(is_number(tidy(text)) for text in cells.texts if text)
    else:
        values = _amounts(cells)
        values = values[~np.isnan(values)]
        counts_up = 2 * np.count_nonzero(np.diff(values) == 1) > len(values)
        found = bool((values == np.rint(values)).all() and (counts_up or len(np.unique(values)) == len(values)))
    if found:
        notice("Left out the first column, which is an index without a name.")
    return found


def _amounts(cells: Cells) -> np.ndarray:
    if cells.kind != "text":
        return np.where(cells.blank(), np.nan, cells.values).astype(np.float64)
    numbers = numbers_in([tidy(text) or "?" for text in cells.texts])
    return cells.spread(numbers.under("comma" if numbers.notations() == {"comma"} else "point"))


def without_total(rows: Any, source_of: Callable[[Any], Source], last: Sequence[Any]) -> Source:
    """The table of some rows, without the `last` if its label, or a gap, and its sums show it to be a total."""
    source, cells = source_of(rows), all_tidy(["" if cell is None else str(cell) for cell in last])
    numbers = [at for at, cell in enumerate(cells) if is_number(cell)]
    words = [at for at, cell in enumerate(cells) if cell not in NO_AMOUNT and at not in numbers]
    labelled = len(words) == 1 and bool(_TOTAL(cells[words[0]]))
    if source.n_rows < 3 or len(cells) < 2 or not labelled and (words or all(cells) or len(numbers) < 2):
        return source
    if labelled:
        label, terms = source.column(words[0], literal=True), [_terms(source.column(at)) for at in numbers]
        among_numbers = 2 * sum(is_number(tidy(text)) for text in label.texts[:20]) > len(label.texts[:20])
        possible = label.counts()[label.values[-1]] == 1 and (among_numbers or any(terms))
        certain = among_numbers or all(terms) or max(terms) >= _BY_CHANCE
    elif possible := all(_terms(source.column(at)) for at in numbers):
        certain = _terms(source.column(numbers[0])) >= _BY_CHANCE
        possible = certain or not all(_is_empty(source.column(at)) for at in range(len(cells)) if at not in numbers)
    if not possible:
        return source
    if not certain:
        place = source.column(0).place(source.n_rows - 1)
        raise DataError(f"The last row, {place}, may hold totals. Delete it, or move it up if it is data.")
    notice("Left out the last row, which holds totals.")
    return source_of(rows[:-1])


def _terms(cells: Cells) -> int:
    """How many cells the last one is the sum of, or else 0. A long column may be only the end of a file's."""
    values = _amounts(cells)
    above = np.nan_to_num(values[:-1])
    count = int(np.count_nonzero(above))
    exceeds = count >= 1000 and abs(values[-1]) > np.abs(above).sum()
    return count if exceeds or count > 1 and np.isclose(above.sum(), values[-1], rtol=1e-3, atol=0) else 0
