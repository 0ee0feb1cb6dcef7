"""Column names: making them distinct, and finding the one that a user means."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from hornbeam.data.cells import Source
from hornbeam.data.numbers import is_number
from hornbeam.data.words import folded
from hornbeam.errors import DataError, hint
from hornbeam.notices import notice


@lru_cache(maxsize=4)
def default_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(n_columns))


def distinct_names(names: Sequence[str]) -> Sequence[str]:
    """An empty name becomes `column_3`, and a second `age` becomes `age_2`."""
    taken = set(names)
    if len(taken) == len(names) and "" not in taken:
        return names
    result, uses = [], dict.fromkeys(taken, 0)
    for position, name in enumerate(names):
        uses[name] += 1
        new = name
        if not name or uses[name] > 1:
            new = f"{name}_{uses[name]}" if name else f"column_{position + 1}"
            while new in taken:
                new += "_"
            taken.add(new)
        result.append(new)
    renamed = [new for new, name in zip(result, names, strict=True) if new != name]
    notice(f"Columns with an empty or repeated name are called {listing(renamed)}.")
    return result


def listing(names: Sequence[Any], most: int = 5) -> str:
    shown = ", ".join(repr(name if len(str(name)) <= 40 else f"{name[:37]}...") for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


class Finder:
    """Finds a name as it is spelt, or else the only one that matches apart from case and outer spaces.

    It gives the name's position, or what a dict has for it.
    """

    def __init__(self, names: Sequence[str] | dict[str, int]) -> None:
        self.names = list(names) if isinstance(names, dict) else names
        self._exact = names if isinstance(names, dict) else dict(zip(names, range(len(names)), strict=True))
        self._loose: dict[str, int | None] | None = None

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        if self._loose is None:
            self._loose = {}
            for key, position in zip(map(folded, self._exact), self._exact.values(), strict=True):
                self._loose[key] = position if self._loose.get(key, position) == position else None
        return self._loose.get(folded(name))

    def hint(self, name: str) -> str:
        return hint(name[:100], self._exact)


def positions_of(wanted: Sequence[Any], source: Source, option: str) -> list[int]:
    """Where the columns are that an option gives by name, or by number from 0."""
    if not wanted:
        return []
    finder, positions = Finder(source.names), []
    for name in wanted:
        position = finder.find(str(name))
        if position is None and isinstance(name, int | np.integer) and -len(source.names) <= name < len(source.names):
            position = int(name) % len(source.names)
        if position is None:
            raise DataError(f"There is no column {name!r} for `{option}`.{advice(str(name), source)}")
        positions.append(position)
    return positions


def advice(name: str, source: Source) -> str:
    """What to do about a column that is not there."""
    if source.typed or not source.named:
        return hint(name, source.names)
    if len(source.names) == 1:
        return f" The file was read as the one column {listing(source.names)}; set `separator` if it has more."
    if any(map(is_number, source.names)) and "Did you" not in hint(name, source.names):
        return f" The first row has {listing(source.names)}; if those are not names, turn `header` off."
    return hint(name, source.names)
