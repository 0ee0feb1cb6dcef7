"""Texts that can be read in two ways: with a decimal point or comma, or with the day or the month first."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbeam.data.schema import Column


class Misfit(ValueError):
    """Some texts cannot be read. The message has a place for the `{column}`, and for the first such `{cell}`."""

    def __init__(self, message: str, texts: Sequence[str]) -> None:
        super().__init__(message)
        self.texts = texts

    def worded(self, column: str, cell: str = "") -> str:
        return re.sub("{(column|cell)}", lambda place: cell if place[1] == "cell" else repr(column), str(self))


class Readings:
    """What a column's distinct texts are under each of two notations; NaN where they are nothing.

    The texts are tidy, and none is blank. There is no `second` where each is written as a program writes it.
    """

    what: str
    pair: tuple[str, str]

    def __init__(self, texts: Sequence[str], first: Any, second: Sequence[float] = ()) -> None:
        self.texts, self.first, self.second = texts, first, second
        self.unequal = [each for each in zip(texts, first, second, strict=False) if each[1] != each[2]]

    def words(self) -> list[str]:
        """The texts that neither notation reads."""
        return [text for text, one, other in self.unequal if isnan(one) and isnan(other)]

    def doubtful(self) -> list[str]:
        """The texts whose value depends on the notation."""
        return [text for text, one, other in self.unequal if not isnan(one) and not isnan(other)]

    def notations(self) -> set[str]:
        """Those that some text proves."""
        return {self.pair[isnan(one)] for _, one, other in self.unequal if isnan(one) != isnan(other)}

    def notation(self, given: str | None, column: Column) -> str:
        """The one that is given, or that the texts prove; else nothing."""
        proven = {given} if given else self.notations()
        return proven.pop() if len(proven) == 1 else ""

    def under(self, notation: str) -> Sequence[float]:
        return self.second if notation == self.pair[1] and self.second else self.first

    def check_doubt(self) -> None:
        """Refuse the texts that cannot be read unless the notation is known."""
        raise NotImplementedError

    def values(self, notation: str) -> Sequence[float]:
        if words := self.words():
            raise Misfit(f"Column {{column}} holds {self.what}, but {{cell}}.", words)
        if not notation and len(self.notations()) < 2:
            self.check_doubt()
        values = self.under(notation)
        if self.unequal or values is not self.first:
            if odd := [text for text, value in zip(self.texts, values, strict=False) if isnan(value)]:
                how = f"written {notation}" if notation else "written in two ways"
                how = f"with a decimal {notation}" if notation in ("point", "comma") else how
                raise Misfit(f"Column {{column}} holds {self.what} {how}, but {{cell}}. Write them all one way.", odd)
        return values
