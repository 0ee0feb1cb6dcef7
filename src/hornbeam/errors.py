"""The errors that bad input raises."""

from collections.abc import Iterable


class HornbeamError(Exception):
    """The base of every error that hornbeam raises on purpose."""


class DataError(HornbeamError, ValueError):
    """A table, or a cell of one, cannot be used."""


class OptionError(HornbeamError, ValueError):
    """An option has a bad value, or does not go with another."""


class ModelError(HornbeamError, ValueError):
    """A model file or a written tree is malformed, or a tree cannot do what was asked of it."""


def hint(wrong: object, valid: Iterable[object]) -> str:
    """A sentence, with a leading space, that names the nearest valid spelling or else a few valid ones."""
    from difflib import get_close_matches

    spellings = {str(name).casefold(): name for name in valid}
    if nearest := get_close_matches(str(wrong).casefold(), spellings, n=1):
        return f" Did you mean {spellings[nearest[0]]!r}?"
    names = [repr(name) for name in spellings.values()]
    return f" Choose from {', '.join(names[:8])}{', ...' if len(names) > 8 else '.'}" if names else ""
