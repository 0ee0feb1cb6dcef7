"""Reading a written condition, such as `30 < age <= 45 or missing`, against a table's columns."""

import math
import re
from contextlib import suppress

from msgspec import structs

from hornbeam.data.dates import DAY
from hornbeam.data.names import Finder
from hornbeam.data.numbers import numbers_in
from hornbeam.data.schema import Column, Schema
from hornbeam.data.single import measure_of
from hornbeam.errors import ModelError, hint
from hornbeam.show.outline import Line
from hornbeam.show.sum_parser import SumParser
from hornbeam.tree.conditions import Condition, opposite, union
from hornbeam.tree.oblique import with_sum_columns
from hornbeam.tree.wording import just_below

_OPERATOR = r"(<=|>=|==|!=|<>|[<>=≤≥≠])"
_SPACED_OPERATOR, _ANY_OPERATOR = re.compile(f" {_OPERATOR} "), re.compile(_OPERATOR)
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "is": "=", "is not": "!="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_JOINT = re.compile(r"\{[^}]*+\}?| (or|and) ", re.IGNORECASE)
_MEMBERSHIP = re.compile(r" (?:is )?(not )?in ?(?=[{\[(])", re.IGNORECASE)
_IS = re.compile(r" (is not|is) ", re.IGNORECASE)
_ABRIDGED = re.compile(r"\.\.\. [\d,]+ more$")
_BLANK_WORDS = ("missing", "blank", "null")
_TRUTHS = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}


def written_number(text: str) -> float:
    """A number without a unit or brackets, as a leaf's label. Raises ValueError for anything else."""
    numbers = numbers_in([text])
    if numbers.units or text.endswith(")"):
        raise ValueError(text)
    return numbers.values("point")[0]


def _measure(column: Column, text: str) -> float:
    """A cut, which is read as a cell is. Printed trees have decimal points, however the table was written."""
    if column.kind == "number" or text.lstrip("-") == "inf":
        return numbers_in([text]).amounts("point", column)[0]
    value = measure_of(text, column)
    if math.isnan(value) or column.kind == "date" and measure_of(text, structs.replace(column, kind="datetime")) % DAY:
        raise ValueError(text)
    return value


class ConditionParser:
    def __init__(self, schema: Schema) -> None:
        self.schema, self.sums = schema, SumParser(schema)  # the schema gains each sum that is read
        self.columns = self.sums.columns
        self.levels: dict[int, Finder] = {}

    def parse(self, line: Line, text: str) -> Condition:
        """`and` binds more tightly than `or`."""
        if text.startswith("(") and text.endswith(")"):
            text = text[1:-1].strip()
        joints = [match for match in _JOINT.finditer(text) if match[1]]
        try:
            return self._joined(line, text, joints)
        except ModelError as mistake:
            try:  # the word may belong to a name, as in `team = research and development`
                return self._term(line, text, None)
            except ModelError:
                raise mistake from None

    def _joined(self, line: Line, text: str, joints: list[re.Match[str]]) -> Condition:
        starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(text)]
        first = self._term(line, text[: ends[0]], None)
        groups = [[first]]
        for joint, start, end in zip(joints, starts[1:], ends[1:], strict=True):
            term = self._term(line, text[start:end], first.column)
            if term.column != first.column:
                names = " and ".join(repr(self.schema.columns[part.column].name) for part in (first, term))
                raise line.mistake(
                    f"a branch tests one column, and this tests {names}. Indent one test below the other."
                )
            if joint[1].lower() == "or":
                groups.append([])
            groups[-1].append(term)
        return union([self._all_of(group) for group in groups]) if joints else first

    def _all_of(self, terms: list[Condition]) -> Condition:
        by_level = self.schema.columns[terms[0].column].has_levels
        failing = union([opposite(term, by_level) for term in terms])
        return opposite(failing, by_level, blank=all(term.blank for term in terms))

    def _term(self, line: Line, text: str, subject: int | None) -> Condition:
        if subject is not None and text.lower() in _BLANK_WORDS:
            return Condition(subject, blank=True)
        if text.endswith(("}", "]", ")")) and (match := _MEMBERSHIP.search(text)):
            index, inside = self._column(line, text[: match.start()]), text[match.end() + 1 : -1].strip()
            if _ABRIDGED.search(inside):
                raise line.mistake("the list of levels is abridged. Start from to_text(full=True), or show --full.")
            return self._among(line, index, inside.split(",") if inside else [], bool(match[1]))
        for pattern in _SPACED_OPERATOR, _IS, _ANY_OPERATOR:
            if len(parts := pattern.split(text, maxsplit=2)) > 1:
                return self._comparison(line, text, parts, pattern)
        negated = text.lower().startswith("not ")
        found = self.columns.find(line.plain(text[4 * negated :]))
        if found is not None and self.schema.columns[found].kind == "boolean":
            return Condition(found, levels=frozenset([int(not negated)]))
        if subject is not None and self.schema.columns[subject].has_levels:  # as in `colour = red or blue`
            return self._among(line, subject, [text], False)
        raise line.mistake(f"{line.shown(text)} is not a condition such as age <= 30 or colour in {{red, blue}}.")

    def _comparison(self, line: Line, text: str, parts: list[str], pattern: re.Pattern[str]) -> Condition:
        signs = [_SPELLINGS.get(sign.lower(), sign) for sign in parts[1::2]]
        left, middle = (self._found(line, part) for part in parts[:3:2])
        if len(parts) == 5 and (left is None or middle is not None) and "=" not in signs:
            index = self._column(line, parts[2])
            lower = self._compared(line, index, _MIRRORED[signs[0]], parts[0])
            return lower & self._compared(line, index, signs[1], parts[4])
        if left is None and middle is not None and len(parts) == 3:
            return self._compared(line, middle, _MIRRORED[signs[0]], parts[0])
        index, value = self._column(line, parts[0]), pattern.split(text, maxsplit=1)[2]
        if pattern is _IS and value.lower() in _BLANK_WORDS:
            blanks = Condition(index, blank=True)
            return blanks if signs[0] == "=" else opposite(blanks, self.schema.columns[index].has_levels)
        return self._compared(line, index, signs[0], value)

    def _compared(self, line: Line, index: int, sign: str, text: str) -> Condition:
        column = self.schema.columns[index]
        if sign in ("=", "!="):
            return self._among(line, index, [text], sign == "!=")
        if column.has_levels and column.kind != "ordered":
            raise line.mistake(f"the levels of {column.name!r} have no order. Use = or in, or the option ordered.")
        value, strict = self._value(line, index, text), sign in ("<", ">=")
        if column.has_levels:
            edge = int(value) + (not strict)
            return Condition(index, levels=frozenset(range(edge) if "<" in sign else range(edge, len(column.levels))))
        cut = just_below(column, value) if strict else value
        below = Condition(index, () if strict and value == -math.inf else ((None, cut),))
        return below if "<" in sign else opposite(below, False)

    def _among(self, line: Line, index: int, texts: list[str], negated: bool) -> Condition:
        column = self.schema.columns[index]
        values = [self._value(line, index, text) for text in texts]
        if column.has_levels:
            among = Condition(index, levels=frozenset(map(int, values)))
        else:
            points = tuple((None if value == -math.inf else just_below(column, value), value) for value in values)
            among = union([Condition(index, points)])
        return opposite(among, column.has_levels) if negated else among

    def _found(self, line: Line, text: str) -> int | None:
        """A column, or a sum of columns. Quotes around each name make it a sum, whatever a column is called."""
        index = self.columns.find(line.plain(text))
        if index is None or text.count("\x00") > 2:
            with suppress(ModelError):
                return self._sum(line, text)
        return index

    def _sum(self, line: Line, text: str) -> int:
        addends = self.sums.addends(line, text)
        parts = tuple((column, weight) for column, weight in addends if column is not None)
        if len(parts) < len(addends):
            raise line.mistake(f"{line.shown(text)} has a number without a column. Move it to the other side.")
        try:
            self.schema = with_sum_columns(self.schema, [parts])
        except ModelError as fault:
            raise line.mistake(f"{fault}, unlike {line.shown(text)}.") from None
        return len(self.schema.raw.columns) + self.schema.sums.index(parts)

    def _column(self, line: Line, text: str) -> int:
        name = line.plain(text)
        if (index := self._found(line, text)) is not None:
            return index
        if self.sums.is_arithmetic(line, text):
            return self._sum(line, text)  # which says what is wrong
        if name == self.schema.target.name:
            raise line.mistake(f"{name!r} is the target, so no branch can test it.")
        raise line.mistake(f"there is no column {line.shown(text)}.{self.columns.hint(name)}")

    def _value(self, line: Line, index: int, text: str) -> float:
        column, word = self.schema.columns[index], line.plain(text)
        if column.has_levels:
            if index not in self.levels:
                own = ((level, code) for code, level in enumerate(column.levels))
                truths = _TRUTHS if column.kind == "boolean" else {}
                self.levels[index] = Finder(dict([*truths.items(), *column.spellings.items(), *own]))
            if (code := self.levels[index].find(word)) is None:
                raise line.mistake(f"{column.name!r} has no level {line.shown(text)}.{hint(word[:100], column.levels)}")
            return code
        try:
            return _measure(column, word)
        except (ValueError, OverflowError):
            form = {"number": "2.5", "date": "2024-12-31", "time": "23:59:00"}.get(column.kind, "2024-12-31 23:59:00")
            unit = f" in {column.unit!r}," if column.unit else ""
            raise line.mistake(
                f"{column.name!r} needs a {column.kind}{unit} such as {form}, not {line.shown(text)}."
            ) from None
