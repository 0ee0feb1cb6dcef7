"""Reading a written sum, such as `41,200 + 62.5 × area - 480 * age`."""

import math
import re
from contextlib import suppress

from hornbeam.data.names import Finder
from hornbeam.data.schema import Schema
from hornbeam.errors import ModelError
from hornbeam.show.outline import NUMBER, Line, plain_number

Addend = tuple[int | None, float]  # a column and its coefficient; or None and a constant

_IS_NUMBER = re.compile(NUMBER).fullmatch
# A name may hold a hyphen, so a sign is first taken to stand apart. Then any will do but an exponent's or a factor's.
_SPACED_SIGN = re.compile(r"(?<![×*·]) ([-+−]) ")
_ANY_SIGN = re.compile(r"(?<![\d.][eE])(?<![-+−×*·])(?<![-+−×*·] )([-+−])")
_TIMES = re.compile("[×*·]")
_OPERATOR = re.compile("[-+−×*·]")


class SumParser:
    def __init__(self, schema: Schema) -> None:
        self.schema, self.columns = schema, Finder(schema.names)

    def is_arithmetic(self, line: Line, text: str) -> bool:
        """Whether it was meant as a sum, and is no mere misspelt name."""
        pieces = _OPERATOR.split(text)
        names_one = any(self.columns.find(line.plain(piece)) is not None for piece in pieces)
        return len(pieces) > 1 and (names_one or "×" in text or " * " in text)

    def addends(self, line: Line, text: str) -> list[Addend]:
        text = text.strip()
        lead, text = (text[0], text[1:]) if text.startswith(("+", "-", "−")) else ("+", text)
        try:
            return self._split(line, [lead, *_SPACED_SIGN.split(text)])
        except ModelError as mistake:
            with suppress(ModelError):
                return self._split(line, [lead, *_ANY_SIGN.split(text)])
            raise mistake from None

    def _split(self, line: Line, parts: list[str]) -> list[Addend]:
        addends = []
        for sign, text in zip(parts[::2], parts[1::2], strict=True):
            column, number = self._addend(line, text.strip())
            if not math.isfinite(number):
                raise line.mistake(f"the number in {line.shown(text)} is too large.")
            addends.append((column, number if sign == "+" else -number))
        return addends

    def _addend(self, line: Line, text: str) -> Addend:
        if _IS_NUMBER(text):
            return None, plain_number(text)
        if self.columns.find(line.plain(text)) is None and len(factors := _TIMES.split(text, maxsplit=1)) > 1:
            for number, name in factors, factors[::-1]:
                if _IS_NUMBER(number.strip()):
                    return self._column(line, name), plain_number(number.strip())
            raise line.mistake(f"{line.shown(text)} is not a number times a column, such as 2.5 * width.")
        if not text:
            raise line.mistake("a sign has nothing after it.")
        return self._column(line, text), 1.0

    def _column(self, line: Line, text: str) -> int:
        if (index := self.columns.find(name := line.plain(text))) is None:
            raise line.mistake(f"there is no column {line.shown(text)}.{self.columns.hint(name)}")
        if self.schema.columns[index].kind != "number":
            raise line.mistake(f"{name!r} does not hold numbers, so it cannot be added or multiplied.")
        return index
