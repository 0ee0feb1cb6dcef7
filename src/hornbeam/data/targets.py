"""The target: its task, its classes, and its values as the learner reads them."""

from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells
from hornbeam.data.encoding import measured
from hornbeam.data.inference import interpreted, of_numbers
from hornbeam.data.levels import BOOLEAN_LEVELS, LevelCoder, as_text, factorized, respelt
from hornbeam.data.limits import MAX_CLASSES
from hornbeam.data.names import counted, listing
from hornbeam.data.numbers import EXACT, has_twins
from hornbeam.data.parsing import Parser, Written
from hornbeam.data.schema import Column, Target
from hornbeam.data.values import text_of
from hornbeam.data.words import tidy
from hornbeam.errors import DataError, OptionError, hint
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.notices import notice

TASKS = ("classification", "regression")
FEW_CODES = 10
MOST_CODES = 30

_type_name = cache(attrgetter("name"))  # NumPy works it out anew, and slowly, each time


def read_labels(
    cells: Cells, task: str | None, parser: Parser, typed: bool, exact: bool = False
) -> tuple[Cells, Column]:
    """A training target whose blanks are known, with its text as numbers or classes; and how numbers are written.

    Text that was `typed` as text stays so, unless it spells amounts. `exact` labels are neither merged nor blank.
    """
    if task is not None and task not in TASKS:
        raise OptionError(f"`task` cannot be {task!r}.{hint(task, TASKS)}")
    if cells.kind not in ("text", "number", "boolean"):
        raise DataError(f"The target {cells.name!r} holds dates or times. Turn them into numbers or text first.")
    if cells.kind == "text" and task == "regression":
        written = Written(cells, parser.markers)
        return parser.read(written, written.numbers)
    numbers = _spelt_numbers(cells, task, parser, typed) if cells.kind == "text" else interpreted(cells, parser)
    if numbers is None:
        return _merged(cells, parser, typed, exact), Column(cells.name)
    cells, column = numbers
    if not typed and cells.values.dtype.kind == "f":
        blank = cells.blank()
        if _are_whole(filled := np.where(blank, 0, cells.values)):
            return replace(cells, values=filled.astype(np.int64), absent=blank), column
    return cells, column


def _spelt_numbers(cells: Cells, task: str | None, parser: Parser, typed: bool) -> tuple[Cells, Column] | None:
    like_names = len(cells.texts) <= FEW_CODES or all(map(str.isdigit, cells.texts))
    if cells.declared or typed and not cells.mixed and (task or like_names) or task and has_twins(cells.texts):
        return None
    try:
        numbers, column = interpreted(cells, parser, ", or set `task` to classification", dates=False)
    except DataError:
        if task:
            return None
        raise
    if numbers.kind != "number":
        return None
    if (typed or cells.mixed) and (task or _as_codes(numbers.values[~numbers.blank()])):
        return None
    return numbers, column


def _merged(cells: Cells, parser: Parser, typed: bool, exact: bool) -> Cells:
    """Text with one spelling for each class, in sorted order."""
    if cells.mixed:
        raise DataError(f"The target {cells.name!r} mixes text with other values, such as 1 and '1'. Use one type.")
    exact = exact and parser.reading.blanks is None
    cells = cells.compacted() if cells.declared else cells
    changed = {} if exact else respelt(cells, parser.reading)
    level_of = {raw: changed.get(raw, raw) for raw in cells.texts}
    markers = tuple(sorted(raw for raw, level in level_of.items() if level is None and raw))
    label_of = {level: level for level in level_of.values() if level is not None}
    if typed and any(raw != level for raw, level in level_of.items()):  # predictions must equal the labels given
        for at in np.argsort(cells.counts(), kind="stable").tolist():
            if (level := level_of.get(cells.texts[at])) is not None:
                label_of[level] = cells.texts[at]
    labels = sorted(label_of.values())
    index = {label: at for at, label in enumerate(labels)}
    codes = {raw: index[label_of[level]] for raw, level in level_of.items() if level is not None}
    values = cells.spread([codes.get(raw, -1) for raw in cells.texts], -1, np.int32)
    if not typed and labels and all(label.lower() in BOOLEAN_LEVELS for label in labels):
        truths = np.array([label.lower() == "true" for label in labels]).take(values)
        return replace(cells, kind="boolean", values=truths, texts=(), absent=values < 0, markers=markers)
    return replace(cells, values=values, texts=labels, markers=markers)


def _are_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or bool(((values == np.rint(values)) & (np.abs(values) <= EXACT)).all())


def _as_codes(values: Array) -> tuple[Array, Array] | None:
    """`factorized`, where numbers name classes: two whole numbers, a few that repeat, or an even run from 0 or 1."""
    head = values[:200]
    if not len(head) or not _are_whole(head) or len(set(head.tolist())) > MOST_CODES:
        return None
    distinct, codes = factorized(values)
    count = len(distinct)
    if count > MOST_CODES or not _are_whole(distinct):
        return None
    numbered = distinct.item(0) in (0, 1) and distinct.item(-1) - distinct.item(0) == count - 1
    if count <= FEW_CODES:
        named = count <= 2 or len(values) >= 3 * count or numbered and (count <= 3 or len(values) > count)
    else:
        sizes = np.bincount(codes)
        named = numbered and sizes.min() >= max(5, sizes.max() / 5)
    return (distinct, codes) if named else None


def described_target(cells: Cells, written: Column, task: str | None, dtype: str) -> tuple[Target, Array]:
    """The target of the rows that are kept, and its `y`. `dtype` is the type in which text comes back."""
    guessed = task is None and cells.kind == "number" and not cells.declared
    coded = _as_codes(cells.values) if guessed else None
    if task == "regression" or guessed and not coded:
        if guessed:
            other = " Set `task` to classification if they are codes." if _are_whole(cells.values[:1000]) else ""
            notice(f"The task is regression, since {cells.name!r} holds amounts.{other}")
        y = _finite(cells, cells.values)
        return Target(cells.name, "regression", blank_spellings=cells.markers, written=of_numbers(written, cells)), y
    if cells.kind == "text":
        classes, y = cells.texts, cells.values
    else:
        distinct, y = coded or factorized(cells.values)
        if distinct.dtype.kind == "f" and np.isinf(distinct).any():
            _finite(cells, cells.values)
        classes, dtype = distinct.tolist(), _type_name(distinct.dtype)
    if len(classes) > MAX_CLASSES:
        raise DataError(f"The target {cells.name!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}.")
    if task is None:
        other = " Set `task` to regression if they are amounts." if guessed and len(classes) > 2 else ""
        notice(f"The task is classification: {cells.name!r} has {counted(len(classes), 'class')}.{other}")
    kept = written if written.unit or written.grouped or written.notation == "comma" else None
    return Target(cells.name, "classification", tuple(classes), dtype, -1, cells.markers, kept), y


def _finite(cells: Cells, values: Array) -> Array:
    values = np.ascontiguousarray(values, np.float64)
    if np.isinf(values).any():
        raise DataError(f"The target {cells.name!r} has an infinity, in {cells.place(int(np.isinf(values).argmax()))}.")
    return values


def encoded_target(cells: Cells, target: Target, parser: Parser) -> tuple[Array, Array]:
    """`y` as a schema has it, and which rows have no target."""
    column = replace(target.written or Column(target.name), blank_spellings=target.blank_spellings)
    if column.format_1 and not column.unit:
        cells = cells.as_formerly()
    if target.task == "regression":
        values = _finite(cells, measured(cells, column, parser))
        return values, np.isnan(values)
    if target.written and (column.unit or not column.format_1) and (cells.kind == "text" or cells.shares):
        cells = replace(cells, kind="number", values=measured(cells, column, parser), texts=(), absent=None)
    text = as_text(cells)
    codes = text.spread(_class_coder(target).codes(text.texts, parser.reading, cells.kind == "text"))
    blank = np.isnan(codes)
    if (unseen := codes == UNSEEN).any():
        labels = [text.texts[at] for at in np.unique(text.values[unseen])]
        if (unseen | blank).all() and len(labels) > 1:
            known = listing(target.classes)
            raise DataError(f"The target holds {listing(labels)}, but the tree's classes are {known}.")
        notice(
            f"The target has a class not seen in training in {counted(int(unseen.sum()), 'row')}: {listing(labels)}."
        )
    return np.where(blank, UNSEEN, codes).astype(np.int32), blank


def _class_coder(target: Target) -> LevelCoder:
    labels: Any = target.class_array()
    levels = tuple(tidy(text_of(label)) for label in labels)
    first = target.classes[0]
    if isinstance(first, bool):
        return LevelCoder(Column("", "boolean", levels, blank_spellings=target.blank_spellings))
    stored_as: Any = "text" if isinstance(first, str) else "number"
    spellings = {text_of(label): index for index, label in enumerate(labels)}
    return LevelCoder(Column("", "category", levels, False, stored_as, spellings, target.blank_spellings))
