"""Conditions and values in the table's own words."""

import json
import math
import re
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from msgspec import structs

from hornbeam.data.names import Finder
from hornbeam.data.schema import Column, Label, Parts, Schema
from hornbeam.kernels.records import SPREAD, UNSEEN
from hornbeam.tree.conditions import EVERY_NUMBER, Condition, Range, branch_conditions, opposite
from hornbeam.tree.tree import Tree

Passed = dict[int, Condition]  # by column, the values that the branches above a node let through

_WHOLE_LIST, _ABRIDGED_LIST = 8, 5  # a list of more levels than the first is cut to the second
OTHER_LEVELS = "(other)"  # stands for the levels that a model does not list
EPOCH = datetime(1970, 1, 1)

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# Whatever the tree text's grammar gives a meaning to.
_AMBIGUOUS = re.compile(
    _UNPRINTABLE.pattern
    + r"""
    | ^$ | ^\s | \s$ | \s\s | [^\S ]
    | [,{}"|→⇒≤≥≠…•\u2500-\u257f] | [-=]> | (?<!\d): | :(?!\d) | (?<!\w)' | (?<!\S)\#
    | \s[<>=!] | [<>=]\s | ^[<>=!]+$
    | ^[-+*`\\](\s|-|$) | ^[(\[] | ^\.\.\.
    | (^|\s)(or|and|in|is|then|else)(\s|$) | \snot$ | ^(if|elif|otherwise)(\s|$) | ^(not|all\ rows)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ARITHMETIC = re.compile(
    r"[×−*·]|(^|\s)[-+]|[-+](\s|$)|^[\d.]+([eE][-+]?\d+)?$|^terms above$"
)  # and what a formula's does


@lru_cache(maxsize=4096)
def quoted(text: str) -> str:
    """A name or level as it is, in double quotes where it could be misread."""
    return _in_quotes(text) if _AMBIGUOUS.search(text) else text


def _in_quotes(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def factor_text(name: str) -> str:
    """A column's name within a formula."""
    return _in_quotes(name) if _ARITHMETIC.search(name) else quoted(name)


def coefficient_text(number: float) -> str:
    """As `number_text`, with a true minus sign, and commas from 10,000 up."""
    text = f"{abs(float(number)):,}".removesuffix(".0") if abs(number) >= 10_000 else number_text(abs(number))
    return "−" * bool(number < 0) + text


def signed_text(coefficient: float, factor: str) -> str:
    """Such as `− 2.5 × width`, or `+ height`."""
    size = "" if abs(coefficient) == 1 else f"{coefficient_text(abs(coefficient))} × "
    return f"{'−' if coefficient < 0 else '+'} {size}{factor}"


def sum_parts(schema: Schema, parts: Parts) -> list[str]:
    """Such as `length` and `− 2.5 × width`. Every name is quoted if together they would be the name of a column."""
    if "predictors" not in schema.lookups:
        schema.lookups["predictors"] = Finder(schema.names)
    for written in factor_text, _in_quotes:
        first, *others = ((weight, written(schema.columns[index].name)) for index, weight in parts)
        texts = [first[1], *(signed_text(*other) for other in others)]
        if schema.lookups["predictors"].find(" ".join(texts)) is None:
            break
    return texts


def column_text(column: Column) -> str:
    """Its name, or a sum's formula."""
    return column.name if column.parts else quoted(column.name)


def label_text(label: Label) -> str:
    return quoted(label) if isinstance(label, str) else number_text(label) if isinstance(label, float) else str(label)


def counted(count: float, noun: str, plural: str = "") -> str:
    """Such as `1 row`, `2,500 rows`, or `3.4 rows` where rows are shared among branches."""
    number = f"{count:,.1f}".removesuffix(".0")
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def share_text(share: float, decimals: int = 0) -> str:
    """A percentage, which says 0% or 100% only where that is so."""
    while decimals < 4 and 1e-9 < share < 1 - 1e-9 and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return f"{share:.{decimals}%}"


def value_text(column: Column, value: float) -> str:
    """A stored cell or cut."""
    if column.has_levels:
        return OTHER_LEVELS if value == UNSEEN else quoted(column.levels[int(value)])
    if column.kind == "number" or math.isinf(value):
        return number_text(value)
    try:
        if column.kind == "date":
            return (EPOCH + timedelta(days=math.floor(value))).date().isoformat()
        moment = EPOCH + timedelta(microseconds=math.floor(value))
    except OverflowError:  # beyond the calendar
        return number_text(value)
    return moment.time().isoformat() if column.kind == "time" else moment.isoformat(" ")


def just_above(column: Column, cut: float) -> float:
    """The least value of a column that exceeds a cut. Dates and times are whole numbers."""
    above = math.nextafter(cut, math.inf)
    return above if column.kind == "number" or math.isinf(above) else float(math.ceil(above))


def just_below(column: Column, value: float) -> float:
    """The cut that `< value` stands for."""
    below = math.nextafter(value, -math.inf)
    return below if column.kind == "number" or math.isinf(below) else float(math.floor(below))


def bound(column: Column, cut: float) -> tuple[str, bool]:
    """A cut's text, and whether `<` goes with it: `x < 4` is stored as `x <=` the double just below 4."""
    text = value_text(column, cut)
    if len(text) > 15 or abs(cut) < 1e-300 or column.kind != "number":  # a short number's neighbour is long
        above = value_text(column, just_above(column, cut))
        if len(above) + 3 < len(text):
            return above, True
    return text, False


def _is_point(column: Column, span: Range) -> bool:
    return span[0] is not None and just_above(column, span[0]) == span[1]


def singled(condition: Condition, column: Column, within: Condition | None = None) -> Condition:
    """Just the one whole number that passes, if training had no other that does; else the condition itself.

    `within` is what the branches above leave of the condition. The result keeps its cuts, so the text gives them back.
    """
    spans = (within or condition).ranges
    if not column.is_whole or not len(condition.ranges) == len(spans) == 1:
        return condition
    (low, high), (above, last) = condition.ranges[0], spans[0]
    first = column.least if above is None else above + 1
    last = column.most if last == math.inf and column.most is not None else last
    if first != last or last % 1 or low not in (None, last - 1) or high not in (last, math.inf):
        return condition
    if (low, high) == EVERY_NUMBER[0]:
        return condition
    return structs.replace(condition, ranges=((just_below(column, last), float(last)),))


def singled_branches(tree: Tree, node: int) -> list[Condition]:
    """Each branch's condition, in which a whole number that the branches above leave alone is named."""
    conditions = branch_conditions(tree, node)
    index = conditions[0].column
    if not (column := tree.schema.columns[index]).is_whole:
        return conditions
    passed: Passed = {}
    for above, below in pairwise(tree.path(node)):
        if tree.splits["column"][tree.nodes["split"][above]] == index:
            passed = brief_conditions(tree, above, passed)[below - tree.children(above).start][1]
    return [singled(one, column, one & passed[index] if passed else None) for one in conditions]


def cut_texts(column: Column, cut: float) -> tuple[str, str]:
    """The two sides of a cut, such as `age <= 30` and `age > 30`."""
    name, (text, strict) = column_text(column), bound(column, cut)
    return (f"{name} < {text}", f"{name} >= {text}") if strict else (f"{name} <= {text}", f"{name} > {text}")


def _range_text(column: Column, name: str, span: Range) -> str:
    low, high = span
    if low is None:
        return cut_texts(column, high)[0]
    if _is_point(column, span):
        return f"{name} = {value_text(column, high)}"
    if high == math.inf:
        return cut_texts(column, low)[1]
    lower, inclusive = bound(column, low)
    return f"{lower} {'<=' if inclusive else '<'} {cut_texts(column, high)[0]}"


def _list_text(column: Column, name: str, values: list[float] | list[int], negated: bool, full: bool) -> list[str]:
    if len(values) < 2:
        return [f"{name} {'!=' if negated else '='} {value_text(column, value)}" for value in values]
    shown = values if full or len(values) <= _WHOLE_LIST else values[:_ABRIDGED_LIST]
    words = [value_text(column, value) for value in shown]
    if len(shown) < len(values):
        words.append(f"... {len(values) - len(shown):,} more")
    return [f"{name} {'not in' if negated else 'in'} {{{', '.join(words)}}}"]


def _ranges_text(column: Column, name: str, condition: Condition, full: bool) -> list[str]:
    if condition.ranges == EVERY_NUMBER:
        return [f"{name} is not missing"]
    if len(condition.ranges) > 1:
        for spans, negated in (condition.ranges, False), (opposite(condition, False).ranges, True):
            if all(_is_point(column, span) for span in spans):
                return _list_text(column, name, [high for _, high in spans], negated, full)
    return [_range_text(column, name, span) for span in condition.ranges]


def is_negated(condition: Condition, column: Column) -> bool:
    """Whether the text names the levels that fail, and so says that unseen levels pass."""
    barred, count = len(condition.levels), len(column.levels)
    if not condition.inverted or not barred or column.has_rare_levels:
        return condition.inverted
    return not condition.blank if barred == count else count > 2 * barred and column.kind != "ordered"


def _levels_text(column: Column, name: str, condition: Condition, full: bool) -> list[str]:
    count, listed, negated = len(column.levels), sorted(condition.levels), is_negated(condition, column)
    if condition.inverted and not negated:
        listed = [level for level in range(count) if level not in condition.levels]
    if not listed if negated else len(listed) == count > 1 and not full:
        return [f"{name} is not missing"]
    if column.kind == "ordered" and not negated and 1 < len(listed) == listed[-1] - listed[0] + 1:
        first, last = value_text(column, listed[0]), value_text(column, listed[-1])
        if listed[0] == 0:
            return [f"{name} <= {last}"]
        return [f"{name} >= {first}" if listed[-1] == count - 1 else f"{first} <= {name} <= {last}"]
    return _list_text(column, name, listed, negated, full)


def condition_parts(condition: Condition, schema: Schema, *, full: bool = False, blanks: bool = False) -> list[str]:
    """The alternatives that `condition_text` joins with `or`."""
    column = schema.columns[condition.column]
    name = column_text(column)
    condition = condition if full else singled(condition, column)
    parts = (_levels_text if column.has_levels else _ranges_text)(column, name, condition, full)
    if not parts:
        return [f"{name} is missing" if condition.blank else f"{name} in {{}}"]
    return [*parts, "missing"] if condition.blank and (blanks or column.has_blanks) else parts


def condition_text(condition: Condition, schema: Schema, *, full: bool = False, blanks: bool = False) -> str:
    """Such as `30 < age <= 45 or missing`. Unless `full`, a long list of levels is abridged, and a range with
    a single whole number is given as that number.

    Blanks are mentioned if the column had some in training, or with `blanks`.
    """
    return " or ".join(condition_parts(condition, schema, full=full, blanks=blanks))


def brief_conditions(tree: Tree, node: int, passed: Passed) -> list[tuple[Condition, Passed]]:
    """Each branch's condition, without the blanks and levels that cannot get this far, and what it lets through."""
    is_certain = tree.nodes["n_splits"][node] == 1 and tree.nodes["fallback"][node] != SPREAD
    branches = []
    for shown in branch_conditions(tree, node):
        within = shown & passed[shown.column] if shown.column in passed else shown
        if shown.blank != within.blank and (within.ranges or within.levels):
            shown = structs.replace(shown, blank=within.blank)
        if within.levels and within.levels != shown.levels:
            shown = min(within, shown, key=lambda condition: condition_text(condition, tree.schema).count(","))
        shown = singled(shown, tree.schema.columns[shown.column], within)
        branches.append((shown, {**passed, shown.column: within} if is_certain else passed))
    return branches
