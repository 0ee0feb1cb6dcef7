"""Reading a flag's text as the type that its option declares."""

import csv
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

Repeated = tuple[str, ...]  # a flag that may be given again, and whose text is not divided at commas

_LISTS = (Sequence, list)
_MAPPINGS = (Mapping, dict)


def alternatives(kind: Any) -> list[Any]:
    """The types that a union allows, None aside."""
    if kind is Any:
        return [int, float, str]
    return [one for one in get_args(kind) if one is not NoneType] if get_origin(kind) in (Union, UnionType) else [kind]


def value_of(text: str, kind: Any) -> Any:
    """The text as the first of the allowed types that it fits. Raises ValueError if there is none."""
    from hornbeam.data.numbers import is_plain

    for one in alternatives(kind):
        with suppress(ValueError, csv.Error):
            if one == Repeated:
                return (text,)
            if get_origin(one) in _MAPPINGS:
                return _mapping(text, get_args(one)[1])
            if get_origin(one) in _LISTS:
                return [value_of(item, get_args(one)[0]) for item in _items(text)]
            if one is Path or one in (int, float) and is_plain(text.strip()):
                return one(text)
            if one is str or get_origin(one) is Literal:
                return text
    raise ValueError(text)


def _items(text: str) -> list[str]:
    """As in CSV, an item that holds a comma stands in double quotes."""
    return next(csv.reader([text], skipinitialspace=True), []) or [""]


def _mapping(text: str, kind: Any) -> dict[str, Any]:
    if text.startswith("{"):
        return dict(json.loads(text))
    if get_origin(kind) in _LISTS:
        name, items = text.split("=", 1)
        return {name: value_of(items, kind)}
    pairs = [item.rsplit("=", 1) for item in _items(text)]  # from the right, for a class such as <=50K
    return {name: value_of(value, kind) for name, value in pairs}


def placeholder(kind: Any, word: str = "TEXT") -> str:
    """What a value looks like, such as N or NAME=A,B. Plain text is shown as `word`."""
    if kind is Any:
        return word
    forms = []
    for one in alternatives(kind):
        if get_origin(one) in _MAPPINGS:
            forms.append("COLUMN=A,B" if get_origin(get_args(one)[1]) in _LISTS else "NAME=X,...")
        else:
            forms.append("A,B" if get_origin(one) in _LISTS else {int: "N", float: "X"}.get(one, word))
        if one is str:  # any text fits it, so no later type is tried
            break
    return "|".join(dict.fromkeys(forms))
