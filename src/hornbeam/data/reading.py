"""The options that say how a table is read, declared once for Python and the command line."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from hornbeam.errors import OptionError, hint

FORMATS = ("csv", "tsv", "parquet", "xlsx", "jsonl", "arff", "stata", "spss", "sas")


def _option(text: str, choices: tuple[str, ...] = ()) -> Any:
    return field(default=None, metadata={"group": "Reading", "help": text, "choices": choices})


@dataclass(kw_only=True, frozen=True)
class Reading:
    """An option left at None is worked out from the table. Where that cannot be done, an error names it."""

    file_format: str | None = _option("By default it follows from the file's name and first bytes.", FORMATS)
    sheet: str | None = _option("The workbook's sheet, by name or by number from 1.")
    header: bool | None = _option("Whether the first row holds names. Without any, they are x0, x1, ...")
    skip_rows: int | None = _option("The rows above the header; by default titles and comments are found.")
    separator: str | None = _option("The character between cells; by default comma, semicolon, tab, bar or spaces.")
    encoding: str | None = _option("The text's encoding, such as cp1252; by default UTF-8, or UTF-16 if it is marked.")
    decimal: str | None = _option("The decimal mark, for numbers such as 1,234.", ("point", "comma"))
    dates: str | None = _option("The order in dates such as 01/02/2024.", ("day-first", "month-first", "year-first"))
    blanks: Sequence[str] | None = _option("The texts that mean a blank, in place of NA, N/A, null, ? and the like.")


_DEFAULT = Reading()
_ALIASES = {
    "decimal": {".": "point", ",": "comma"},
    "separator": {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "},
}


def reading_of(options: Mapping[str, Any]) -> Reading:
    """Check the options that a user gave."""
    if not options:
        return _DEFAULT
    choices = {option.name: option.metadata["choices"] for option in fields(Reading)}
    given = {}
    for name, value in options.items():
        if name not in choices:
            raise OptionError(f"There is no option {name!r}.{hint(name, choices)}")
        if value is not None:
            given[name] = _checked(name, value, choices[name])
    return Reading(**given)


def _checked(name: str, value: Any, choices: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        value = _ALIASES.get(name, {}).get(value, value)
    if choices and value not in choices:
        raise OptionError(f"`{name}` cannot be {value!r}.{hint(value, choices)}")
    if name == "blanks":
        return tuple(map(str, value if isinstance(value, list | tuple | set | frozenset) else [value]))
    if name == "header" and not isinstance(value, bool):
        raise OptionError(f"`header` is True or False, not {value!r}. `skip_rows` says where the header is.")
    if name == "skip_rows" and not (isinstance(value, int) and value >= 0):
        raise OptionError(f"`skip_rows` is a number of rows, not {value!r}.")
    if name == "separator" and not (isinstance(value, str) and len(value.encode()) == 1 and value not in '"\r\n'):
        raise OptionError(f"`separator` is one character, such as ';' or tab, not {value!r}.")
    if name == "encoding":
        try:
            "".encode(value)
        except (LookupError, TypeError, ValueError):
            raise OptionError(f"`encoding` cannot be {value!r}. Common ones are utf-8, cp1252 and utf-16.") from None
        return codecs.lookup(value).name
    return value
