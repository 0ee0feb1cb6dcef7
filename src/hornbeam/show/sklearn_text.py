"""The lines of scikit-learn's `export_text`, in our grammar. It quotes nothing, so the table says what is a name."""

import json
import re
from collections.abc import Iterable, Iterator

from hornbeam.data.schema import Column, Schema
from hornbeam.errors import ModelError

_LINE = re.compile(r"((?:\| ++)*+\|-++ )(.*)")
_BRANCH = re.compile(r"(.*) (<=|> ) (-?\d+(?:\.\d+)?|inf)")
_CLASS = re.compile(r"(?:weights: \[[^]]*+\] )?class: (.*)")
_TRUNCATED = re.compile(r"truncated branch of depth \d+")


def in_our_words(rows: Iterable[str], schema: Schema) -> Iterator[str]:
    """Any other line stays as it is."""
    columns = {} if schema.named else {f"feature_{column.name[1:]}": column for column in schema.columns}
    columns |= {column.name: column for column in schema.columns}
    classes = set(map(str, schema.target.classes))
    for number, row in enumerate(rows, 1):
        if line := _LINE.fullmatch(row):
            row = line[1] + _statement(line[2].rstrip(), number, columns, classes)
        yield row


def _statement(text: str, number: int, columns: dict[str, Column], classes: set[str]) -> str:
    if _TRUNCATED.fullmatch(text):
        raise ModelError(f"Line {number}: this branch is truncated. Give export_text a greater max_depth.")
    if leaf := _CLASS.fullmatch(text):
        return f"class: {json.dumps(leaf[1]) if leaf[1] in classes else leaf[1]}"
    if not (branch := _BRANCH.fullmatch(text)):
        return text
    name, sign, threshold = branch.groups()
    if (column := columns.get(name)) is None:
        if re.fullmatch(r"feature_\d+", name):
            raise ModelError(f"Line {number}: there is no column {name!r}. Give export_text the feature_names.")
        return text
    subject = json.dumps(column.name)
    if threshold == "inf":  # its way to part the blanks from the rest
        return f"{subject} is {'not ' * (sign == '<=')}missing"
    if column.kind == "boolean" and 0 <= float(threshold) < 1:
        return f"{subject} = {sign != '<='}"
    return f"{subject} {sign} {threshold}"
