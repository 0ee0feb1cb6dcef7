"""The drawing of one node, one branch's label and the legend. A card's origin is the middle of its left edge."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.schema import Column, Schema
from hornbeam.explain.distributions import Distribution
from hornbeam.show.formula_text import ADDS, reading_lines, shared_terms
from hornbeam.show.picture.captions import (
    axis_caption,
    branch_captions,
    decision_captions,
    rows_caption,
    scale_caption,
    support_caption,
)
from hornbeam.show.picture.marks import Box, Mark, Text, clipped, printable, text_width, wrapped
from hornbeam.show.picture.palette import GREY, INK, MUTED, PAPER, RULE, Palette, mixed, ramp
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, sum_parts

NAME, LABEL, SMALL, TINY = 13, 12, 10.5, 9  # sizes of text
_LINE = 14
_PAD = 8
_WIDEST = 150  # of any text, before it wraps
_BLANK_BAR = 16  # the room beside a histogram for its blanks
_BARS = 30  # the height of a histogram


class Card(NamedTuple):
    marks: list[Mark]
    width: float
    height: float


def _lines(text: str, size: float, most: int, bold: bool = False) -> list[str]:
    lines = wrapped(text, _WIDEST, size, bold)
    if len(lines) > most:
        lines[most - 1 :] = [clipped(" ".join(lines[most - 1 :]), _WIDEST, size, bold)]
    return lines


def _formula_lines(parts: list[str], size: float) -> list[str]:
    """Lines are broken only between terms, and nothing is left out."""
    lines = [parts[0]]
    for part in parts[1:]:
        if text_width(joined := f"{lines[-1]} {part}", size, True) <= 1.5 * _WIDEST:
            lines[-1] = joined
        else:
            lines.append(part)
    return list(map(printable, lines))


def _titled(titles: list[str], note: str, x: float, is_formula: bool = False) -> tuple[list[Mark], float, float]:
    """Bold titles over a small note, with the width and height that they take."""
    if is_formula:
        lines = _formula_lines(titles, NAME)
    elif len(titles) == 1:
        lines = _lines(titles[0], NAME, 2, True)
    else:
        lines = [clipped(title, 1.5 * _WIDEST, NAME, True) for title in titles]
    first, *rest = note.split(" · ")
    notes = [first, " · ".join(rest)] if len(rest) > 1 else [note]
    height = _LINE * len(lines) + 13 * len(notes)
    marks: list[Mark] = [Text(x, 11 + _LINE * i - height / 2, line, NAME, INK, True) for i, line in enumerate(lines)]
    marks += [Text(x, height / 2 - 2 + 13 * i, line, SMALL, MUTED) for i, line in enumerate(notes, 1 - len(notes))]
    widths = [*(text_width(line, SMALL) for line in notes), *(text_width(line, NAME, True) for line in lines)]
    return marks, max(widths), height


def leaf_card(tree: Tree, node: int, rows: float, palette: Palette, thickness: float, folded: int = 0) -> Card:
    """A node's prediction. If it stands for `folded` leaves, it is drawn as a pile and says how many."""
    colour = palette.of_node(node) if tree.nodes["weight"][node] else GREY
    support = support_caption(tree, node, rows)
    marks, width, height = _titled(decision_captions(tree, node), support, _PAD + 4, bool(tree.formulas))
    width, height = width + 2 * _PAD + 2, max(height + 7, thickness)
    under: list[Mark] = [
        Box(0, -height / 2, width, height, mixed(colour, PAPER, 0.85), radius=5),
        Box(0, -height / 2, 5, height, colour, radius=1),
    ]
    if not folded:
        return Card(under + marks, width, height)
    more = counted(folded, "leaf", "leaves")
    pile = [Box(shift, shift - height / 2, width, height - 2 * shift, PAPER, GREY, 5) for shift in (6, 3)]
    marks.append(Text(width + 12, 4, more, SMALL, MUTED))
    return Card([*pile, *under, *marks], width + 12 + text_width(more, SMALL), height)


def rest_card(n_branches: int, rows: float, thickness: float) -> Card:
    """The branches of a split that are too many to draw."""
    marks, width, height = _titled([counted(n_branches, "more branch", "more branches")], rows_caption(rows), _PAD)
    width, height = width + 2 * _PAD, max(height + 7, thickness)
    return Card([Box(0, -height / 2, width, height, PAPER, RULE, 5), *marks], width, height)


def split_card(
    tree: Tree, node: int, rows: float, palette: Palette, thickness: float, spread: Distribution | None
) -> Card:
    """The column that a node asks about, any terms that it adds, and its distribution if there is one."""
    column = tree.schema.columns[tree.splits["column"][tree.nodes["split"][node]]]
    titles = sum_parts(tree.schema, column.parts) if column.parts else [column.name]
    marks, width, height = _titled(titles, rows_caption(rows), _PAD, bool(column.parts))
    terms = shared_terms(tree, node)
    terms = terms and _formula_lines(terms, LABEL)
    width = max([width, text_width(ADDS, SMALL) * bool(terms), *(text_width(line, LABEL, True) for line in terms)])
    if spread is not None:
        captions = _bar_captions(column, spread)
        wanted = len(captions) * (max(text_width(caption, TINY) for caption in captions) + 4)
        wanted += _BLANK_BAR * bool(spread.weights[-1].any())
        width = max(width, 88, wanted if wanted <= 160 else 0)
        chart = _histogram(spread, palette, captions, width)
        lift = (_BARS + 15) / 2
        marks = [*_moved(marks, 0, -lift), *_moved(chart, _PAD, height / 2 - lift + 5 + _BARS)]
        height += 2 * lift
    if terms:
        lift = (_LINE * len(terms) + 20) / 2
        added: list[Mark] = [Box(0, 4, width, 0.8, RULE), Text(0, 17, ADDS, SMALL, MUTED)]
        added += [Text(0, 17 + _LINE * at, line, LABEL, INK, True) for at, line in enumerate(terms, 1)]
        marks = [*_moved(marks, 0, -lift), *_moved(added, _PAD, height / 2 - lift)]
        height += 2 * lift
    width, height = width + 2 * _PAD, max(height + 11, thickness + 10)
    return Card([Box(0, -height / 2, width, height, PAPER, GREY, 6), *marks], width, height)


def _moved(marks: list[Mark], x: float, y: float) -> list[Mark]:
    return [mark._replace(x=mark.x + x, y=mark.y + y) for mark in marks if isinstance(mark, Box | Text)]


def _bar_captions(column: Column, spread: Distribution) -> list[str]:
    """One for each level's bar, or one for each end of the axis."""
    if spread.ends:
        return [axis_caption(column, end, spread.ends[1] - spread.ends[0]) for end in spread.ends]
    return ["other" if level is None else column.levels[level] for level in spread.levels]


def _histogram(spread: Distribution, palette: Palette, captions: list[str], width: float) -> list[Mark]:
    """Bars that stand on y = 0. Their heights follow the square root of the rows, so that thin tails show."""
    totals = spread.weights.sum(axis=1)
    n_bins = len(totals) - 1
    axis = width - _BLANK_BAR * bool(totals[-1])
    step = axis / n_bins
    bar = min(step - (0.6 if step < 8 else 3), 26)
    bars = []
    for index in np.flatnonzero(totals).tolist():
        x, wide = (step * (index + 0.5) - bar / 2, bar) if index < n_bins else (width - 9, 8.0)
        height, y = max(_BARS * (totals[index] / totals.max()) ** 0.5, 1.5), 0.0
        if spread.means is None:
            stripes = palette.stripes(spread.weights[index], 0.4 / height)
        else:
            stripes = [(palette.of_value(spread.means[index]), 1)]
        for colour, share in reversed(stripes):
            y -= share * height
            bars.append(Box(x, y, wide, share * height, colour))
    marks: list[Mark] = [*sorted(bars, key=lambda box: box.fill), Box(0, 0, width, 0.8, GREY)]
    marks.extend(Box(step * cut - 0.7, -_BARS - 1, 1.4, _BARS + 4, INK) for cut in spread.cuts if len(spread.cuts) < 9)
    if totals[-1]:
        marks.append(Text(width - 5, 11, "?", TINY, MUTED, anchor="middle"))
    if spread.ends:
        if sum(text_width(caption, TINY) for caption in captions) + 4 < axis:
            marks += [Text(0, 11, captions[0], TINY, MUTED), Text(axis, 11, captions[1], TINY, MUTED, anchor="end")]
    elif all(text_width(caption, TINY) < step for caption in captions) or step > 40:
        for index, caption in enumerate(captions):
            marks.append(Text(step * (index + 0.5), 11, clipped(caption, step, TINY), TINY, MUTED, anchor="middle"))
    else:
        marks.append(Text(0, 11, "rows by level", TINY, MUTED))
    return marks


def branch_label(condition: Condition, schema: Schema, thickness: float, below: bool) -> Card:
    """Text that ends just short of the child's card, above its ribbon or below."""
    for caption in branch_captions(condition, schema):
        if len(wrapped(caption, _WIDEST, LABEL)) <= 3:
            break
    lines = _lines(caption, LABEL, 3)
    height = _LINE * len(lines) + 2 + 2 * below
    top = thickness / 2 + 2 if below else -thickness / 2 - height - 1
    marks: list[Mark] = [Text(-6, top + 13 + _LINE * i, line, LABEL, INK, anchor="end") for i, line in enumerate(lines)]
    return Card(marks, max(text_width(line, LABEL) for line in lines) + 6, height)


def legend(tree: Tree, palette: Palette, room: float) -> Card:
    """The target's name and colours, in lines of at most `room`. Its origin is its top left corner."""
    name = clipped(scale_caption(tree), room / 2, NAME, True)
    marks: list[Mark] = [Text(0, 12, name, NAME, INK, True)]
    x = indent = text_width(name, NAME, True) + 14
    if not tree.is_classifier:
        low, high = (axis_caption(Column(""), end, palette.high - palette.low) for end in (palette.low, palette.high))
        x += text_width(low, LABEL)
        marks.append(Text(x, 12, low, LABEL, MUTED, anchor="end"))
        marks.extend(Box(x + 6 + 4 * step, 3, 4.5, 10, ramp(step / 23)) for step in range(24))
        marks.append(Text(x + 108, 12, high, LABEL, MUTED))
        return Card(marks, x + 108 + text_width(high, LABEL), 16)
    y, width = 0, 0.0
    for text, colour in palette.legend():
        text = clipped(text, min(_WIDEST, room - indent - 15), LABEL)
        if x + 15 + text_width(text, LABEL) > room:
            x, y = indent, y + 18
        marks += [Box(x, y + 2, 11, 11, colour, radius=2), Text(x + 15, y + 12, text, LABEL, INK)]
        x += text_width(text, LABEL) + 28
        width = max(width, x - 13)
    return Card(marks, width, y + 16)


def footnotes(tree: Tree) -> Card:
    """How to apply the formulas, if there are any. Its origin is its top left corner."""
    lines = list(map(printable, reading_lines(tree)))
    marks: list[Mark] = [Text(0, 10 + _LINE * at, line, SMALL, MUTED) for at, line in enumerate(lines, 1)]
    return Card(marks, max((text_width(line, SMALL) for line in lines), default=0), _LINE * (len(lines) + bool(lines)))
