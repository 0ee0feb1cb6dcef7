"""The part of an exported Python module that reads a row's cells: the library's own source."""

import ast
import inspect
import keyword
import re
import unicodedata
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from msgspec import structs

from hornbeam.data import dates, notations, numbers, single, words
from hornbeam.data.schema import Column

_MODULES = words, notations, numbers, dates, single  # each uses only those before it
# The names that the code around the variables uses.
_TAKEN = re.compile(r"row|isnan|date|datetime|time|measure_of|moment_of|(share|placed)[0-9_]*|sum[0-9]+").fullmatch
_READ_FIELDS = "name kind blank_spellings notation unit shares reach format_1".split()
_LEVEL_FIELDS = "kind levels spellings blank_spellings stored_as zoned format_1".split()


class Variable(NamedTuple):
    """The local variable that holds a column's cell."""

    name: str
    column: Column
    as_number: bool = False  # a date or time too

    @property
    def reading(self) -> str:
        """The expression that gives it."""
        cell, described = f"row[{self.column.name!r}]", f"_column_{self.name}"
        return f"{described}({cell})" if self.column.has_levels else f"{self.reader}({cell}, {described})"

    @property
    def reader(self) -> str:
        if self.column.has_levels:
            return "Levels"
        return "measure_of" if self.as_number or self.column.kind == "number" else "moment_of"

    @property
    def description(self) -> str:
        """The line that says what the reader must know of the column."""
        fields = structs.asdict(self.column)
        names = _LEVEL_FIELDS if self.column.has_levels else _READ_FIELDS
        column = f"SimpleNamespace({', '.join(f'{name}={fields[name]!r}' for name in names)})"
        return f"_column_{self.name} = {f'Levels({column})' if self.column.has_levels else column}"


def variables_of(columns: dict[int, Column], as_numbers: bool = False) -> dict[int, Variable]:
    variables, names = {}, set()
    for index, column in columns.items():
        name = _identifier(column.name) or "column"
        while name in names or keyword.iskeyword(name) or _TAKEN(name):
            name = f"{name}_{index}" if name in names else f"the_{name}"
        names.add(name)
        variables[index] = Variable(name, column, as_numbers)
    return variables


def _identifier(text: str) -> str:
    """In lower case and with no leading underscore, so that it hides no table or helper."""
    letters = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).lower())
    name = "_".join("".join(c if c.isalnum() and f"_{c}".isidentifier() else " " for c in letters).split())
    return name if name.isidentifier() or not name else f"column_{name}"


def reading_code(variables: Collection[Variable], modules: tuple[str, ...] = ()) -> tuple[str, str]:
    """The imports, with those of `modules`, and the definitions that these variables need."""
    if not variables:
        return "\n".join(f"import {name}" for name in modules), ""
    imports, definitions = _source_of(frozenset(variable.reader for variable in variables), modules)
    heading = "# The rest reads a cell as hornbeam does."
    return imports, "\n\n\n".join([heading, definitions, "\n".join(variable.description for variable in variables)])


def _names(node: ast.AST, context: type) -> set[str]:
    """Those that are loaded or stored. Annotations are never evaluated."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, context) else set()
    hints = getattr(node, "annotation", None), getattr(node, "returns", None)
    return {name for child in ast.iter_child_nodes(node) if child not in hints for name in _names(child, context)}


@cache
def _source_of(readers: frozenset[str], modules: tuple[str, ...]) -> tuple[str, str]:
    """The imports of these functions and classes, and their source with that of every definition that they reach."""
    imports: dict[str, set[str]] = {"types": {"SimpleNamespace"}}
    definitions = []
    for module in _MODULES:
        lines = (source := inspect.getsource(module)).split("\n")
        for node in ast.parse(source).body:
            text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            if isinstance(node, ast.Import | ast.ImportFrom) and not text.startswith(("from hornbeam", "from __")):
                imports.setdefault(getattr(node, "module", ""), set()).update(alias.name for alias in node.names)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                definitions.append(({node.name}, _names(node, ast.Load), f"\n\n{text}\n\n"))
            elif isinstance(node, ast.Assign):
                stored = {name for target in node.targets for name in _names(target, ast.Store)}
                definitions.append((stored, _names(node, ast.Load), text))
    needed = {*readers, "SimpleNamespace", "date", "datetime", "time"}
    while more := {name for own, used, _ in definitions if own & needed for name in used} - needed:
        needed |= more
    whole = sorted(imports.pop("") & needed | {*modules})
    lines = ["from __future__ import annotations\n", *(f"import {name}" for name in whole)]
    lines += [f"from {module} import {', '.join(sorted(imports[module]))}" for module in sorted(imports)]
    code = "\n".join(text for own, _, text in definitions if own & needed)
    return "\n".join(lines), re.sub(r"\n{4,}", "\n\n\n", code).strip()
