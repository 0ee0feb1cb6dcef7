"""Conditions and values in the table's own words."""

import json
import math
import re
from datetime import datetime, timedelta

from hornbeam.data.schema import Column, Schema
from hornbeam.tree.conditions import EVERY_NUMBER, Condition, Range

LISTED_LEVELS = 6  # a longer list is abridged

_AMBIGUOUS = re.compile(r'^$|^\s|\s$|[,{}"\x00-\x1f\x7f-\x9f\u2028\u2029]|: | (or|and|in|is|not|[<>=!]=?)( |$)')


def quoted(text: str) -> str:
    """A name or level as it is, in double quotes where it could be misread."""
    return json.dumps(text, ensure_ascii=False) if _AMBIGUOUS.search(text) else text


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0")


def value_text(column: Column, value: float) -> str:
    """A stored cell or cut."""
    if column.has_levels:
        return quoted(column.levels[int(value)])
    if column.kind == "number" or math.isinf(value):
        return number_text(value)
    if column.kind == "date":
        return (datetime(1970, 1, 1) + timedelta(days=math.floor(value))).date().isoformat()
    moment = datetime(1970, 1, 1) + timedelta(microseconds=math.floor(value))
    return moment.time().isoformat() if column.kind == "time" else moment.isoformat(" ")


def bound(column: Column, cut: float) -> tuple[str, bool]:
    """A cut's text, and whether `<` goes with it: `x < 4` is stored as `x <=` the double just below 4."""
    text, above = value_text(column, cut), value_text(column, math.nextafter(cut, math.inf))
    strict = column.kind == "number" and len(above) + 3 < len(text) or cut == -5e-324
    return (above.replace("-0", "0") if above == "-0" else above, True) if strict else (text, False)


def _range_text(column: Column, name: str, span: Range) -> str:
    low, high = span
    upper, strict = bound(column, high)
    at_most = f"{name} {'<' if strict else '<='} {upper}"
    if low is None:
        return at_most
    lower, inclusive = bound(column, low)
    if high == math.inf:
        return f"{name} {'>=' if inclusive else '>'} {lower}"
    return f"{lower} {'<=' if inclusive else '<'} {at_most}"


def _levels_text(column: Column, name: str, condition: Condition, full: bool) -> list[str]:
    count, listed, negated = len(column.levels), sorted(condition.levels), condition.inverted
    if negated and not listed:
        return [f"{name} is not missing"]
    if negated and len(listed) < count and (count <= 2 * len(listed) or column.kind == "ordered"):
        listed, negated = [level for level in range(count) if level not in condition.levels], False
    if len(listed) < 2:
        return [f"{name} {'!=' if negated else '='} {value_text(column, level)}" for level in listed]
    if column.kind == "ordered" and not negated and listed[-1] - listed[0] + 1 == len(listed):
        first, last = value_text(column, listed[0]), value_text(column, listed[-1])
        if listed[0] == 0:
            return [f"{name} <= {last}"]
        return [f"{name} >= {first}" if listed[-1] == count - 1 else f"{first} <= {name} <= {last}"]
    shown = listed if full or len(listed) <= LISTED_LEVELS else listed[: LISTED_LEVELS - 1]
    words = [value_text(column, level) for level in shown]
    if len(shown) < len(listed):
        words.append(f"... {len(listed) - len(shown):,} more")
    return [f"{name} {'not in' if negated else 'in'} {{{', '.join(words)}}}"]


def condition_text(condition: Condition, schema: Schema, *, full: bool = False) -> str:
    """Such as `30 < age <= 45 or missing`. Blanks are mentioned for a column that had some in training."""
    column = schema.columns[condition.column]
    name = quoted(column.name)
    if column.has_levels:
        parts = _levels_text(column, name, condition, full)
    elif condition.ranges == EVERY_NUMBER:
        parts = [f"{name} is not missing"]
    else:
        parts = [_range_text(column, name, span) for span in condition.ranges]
    if not parts:
        return f"{name} is missing" if condition.blank else f"{name} in {{}}"
    return " or ".join([*parts, "missing"] if condition.blank and column.has_blanks else parts)
