"""hornbeam export"""

import os
import sys
from typing import Annotated, Literal

from hornbeam.cli.arguments import Member, Model, Output
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import emit, protect
from hornbeam.errors import OptionError

_SUFFIXES = {".sql": "sql", ".py": "python", ".onnx": "onnx", ".dot": "dot", ".gv": "dot"}


def export(
    model: Model,
    *,
    format: Annotated[
        Literal["sql", "python", "onnx", "dot"] | None, "By default it follows from the output's name."
    ] = None,
    dialect: Annotated[
        str | None, "For SQL: sqlite (the default), duckdb, postgresql, mysql, sqlserver, bigquery, snowflake or spark."
    ] = None,
    probability_of: Annotated[str | None, "For SQL: give this class's probability instead of the prediction."] = None,
    target: Annotated[str | None, "For SQL: give only this one of several targets."] = None,
    tree: Member = None,
    output: Output = None,
) -> None:
    """Write a saved model as SQL, Python, ONNX or Graphviz DOT."""
    about_sql = dialect is not None or probability_of is not None or target is not None
    chosen = format or _SUFFIXES.get(os.path.splitext(output or "")[1].lower(), "sql" if about_sql else None)
    if chosen is None:
        raise OptionError("Say what to write: --format sql, python, onnx or dot.")
    protect(output, model, formats=[suffix[1:] for suffix, named in _SUFFIXES.items() if named == chosen])
    if about_sql and chosen != "sql":
        raise OptionError(f"--dialect, --probability-of and --target are for SQL, and the format is {chosen}.")
    if chosen == "onnx" and output is None and sys.stdout.isatty():
        raise OptionError("An ONNX model is not text. Name a file for it with -o.")
    options = {"dialect": dialect or "sqlite", "probability_of": probability_of, "target": target} if about_sql else {}
    saved = loaded(model, tree)
    program = lone(saved, "The format dot").to_dot() if chosen == "dot" else getattr(saved, f"to_{chosen}")(**options)
    emit(program if isinstance(program, str) else program.SerializeToString(), output)
