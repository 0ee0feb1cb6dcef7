"""How each database wants names, text, numbers and dates written, so that it reads exactly what we mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from hornbeam.errors import ModelError, OptionError, hint
from hornbeam.export.sql_scopes import BIGQUERY, DUCKDB, SNOWFLAKE, SPARK, Scopes, fenced
from hornbeam.tree.wording import number_text


def _with_exponent(number: float) -> str:
    """Without an exponent a literal is a DECIMAL, which is not always turned into the nearest double."""
    text = number_text(number)
    return text if "e" in text else f"{text}e0"


def _sqlite_double(number: float) -> str:
    """SQLite rounds a literal twice, so one that lies almost halfway between two doubles gets more digits."""
    if 0 < abs(number) < 1e-280:  # it also misreads the smallest, and halving is exact
        return f"({_sqlite_double(number * 2.0**186)}{f' / {2**62}' * 3})"
    text = repr(number)
    off = float(abs(Decimal(text) - Decimal(number)))
    is_safe = not off or 1e-9 < abs(number) < 1e15 and off < 0.499 * math.ulp(math.nextafter(number, 0))
    return text if is_safe else f"{number:.18g}"


@dataclass(frozen=True)
class Dialect:
    title: str
    sqlglot: str
    double: Callable[[float], str] = _with_exponent
    types: dict[str, str] = field(default_factory=dict)  # where they are not the standard's
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    is_nan: str = ""  # the test for a blank that ranks above every number; empty where there is none
    not_nan: str = ""
    as_text: str = "CAST({} AS VARCHAR)"
    exact_text: str = "{}"  # text, compared letter for letter whatever its collation
    loose_by_default: bool = False  # its usual collation ignores case or accents
    compared_number: str = "{}"
    moment: str = "{type} '{text}'"
    instant: str = ""  # a moment in UTC, whatever the session's time zone
    instant_cell: str = "{}"  # a column with a time zone, ready to be compared with an `instant`
    instants_always: bool = False  # those two suit a column without a zone too, which they read as UTC
    folds_names: bool = True  # it takes "Age" and "age" for one column
    is_text: str = ""  # the test for a cell of text; empty where it refuses to compare text with other types
    is_ticks: str = ""  # the test for the type in which it loads the durations of a Parquet file
    converts_anything: bool = False  # it may take text that is no number for 0 or NULL
    # Most find the number 7 among texts such as '007'. For the others, the tests for a cell that they would not find:
    lost_number: str = ""
    lost_integer: str = ""  # even when it is cast to text, among integers written in full
    unlike: str = ""  # the test for text that a regular expression does not match
    refusal: str = "WHEN {misfit} THEN ERROR({message} || {cell})"  # raises an error that shows the cell
    # For the arithmetic of an ensemble:
    typed_double: str = "{}"  # where `double` would be added as a decimal
    greatest: str = "GREATEST"
    least: str = "LEAST"
    scopes: Scopes = Scopes()
    most_splits: int = 250_000

    def type(self, kind: str) -> str:
        return self.types.get(kind) or _STANDARD_TYPES[kind]

    def name(self, name: str) -> str:
        if self.sqlglot == "sqlite":  # it would take an unknown column in double quotes for a string
            return "`{}`".format(_without_nul(name).replace("`", "``"))
        quoted = self._writer.sql(self._syntax.to_identifier(_without_nul(name), quoted=True))
        if self.sqlglot == "spark" and "${" in name:  # only a string can escape what it would substitute
            return f"IDENTIFIER({self.text(quoted)})"
        return quoted

    def comment(self, line: str) -> str:
        return "-- " + (line.replace("${", "\\x24{") if self.sqlglot == "spark" else line)

    def text(self, text: str) -> str:
        literal = self._writer.sql(self._syntax.Literal.string(_without_nul(text)))
        if self.sqlglot == "tsql":  # a backslash before a line end would join the lines
            return "N" + literal.replace("\\\n", "\\' + N'\n").replace("\\\r", "\\' + N'\r")
        if self.sqlglot == "spark":  # it substitutes variables even inside quotes
            return literal.replace("${", "\\u0024{")
        return literal

    def value(self, value: str | float | bool) -> str:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bool):
            return self.booleans[value]
        return str(value) if isinstance(value, int) else self.double(value)

    def operand(self, number: float) -> str:
        """A number to calculate with, as a double."""
        return self.typed_double.format(self.double(number))

    def dated(self, kind: str, text: str) -> str:
        """A date, datetime or time, from its ISO text."""
        return self.moment.format(type=self.type(kind), text=text)

    def compared(self, number: float) -> str:
        """A number beside a column. A small whole one is exact in every type."""
        is_small = abs(number) <= 2**24 and number.is_integer()
        return self.compared_number.format(int(number) if is_small else self.double(number))

    @cached_property
    def _syntax(self) -> Any:
        from sqlglot import expressions

        return expressions

    @cached_property
    def _writer(self) -> Any:
        import sqlglot

        return sqlglot.Dialect.get_or_raise(self.sqlglot).generator()


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ModelError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the table, and refit.")
    return text


_STANDARD_TYPES = {
    "number": "DOUBLE",
    "integer": "BIGINT",
    "text": "VARCHAR",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "instant": "TIMESTAMPTZ",
    "time": "TIME",
}
# Beside a string, a column decides its type: "+00" is UTC to one with a zone, and nothing to one without.
# The interval makes a date a timestamp, and makes text an error.
_EITHER_TYPE: dict[str, Any] = {"instant": "'{}+00'", "instant_cell": "{} + INTERVAL '0 s'", "instants_always": True}
# Where no function raises an error, a cast of the message does.
_FAILING_CAST = "WHEN CAST(CASE WHEN {misfit} THEN CONCAT({message}, {cell}) END AS INTEGER) = 0 THEN NULL"

DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        _sqlite_double,
        {
            "number": "REAL",
            "text": "TEXT",
            "boolean": "INTEGER, 0 or 1",
            "date": "TEXT, YYYY-MM-DD",
            "datetime": "TEXT, YYYY-MM-DD HH:MM:SS",
            "instant": "TEXT, YYYY-MM-DD HH:MM:SS+HH:MM",
            "time": "TEXT, HH:MM:SS",
        },
        booleans=("0", "1"),
        is_nan="{} = ''",  # what .import makes of an empty cell
        not_nan="{} <> ''",
        as_text="CAST({} AS TEXT)",
        exact_text="{} COLLATE BINARY",
        compared_number="CAST({} AS REAL)",  # so that a TEXT column is compared as numbers too
        moment="'{text}'",
        lost_number="{0} <> {0} || ''",  # in a column with no declared type
        lost_integer="typeof({}) = 'real'",
        # Outside a trigger, a bad JSON path is the one way to raise an error with a message.
        refusal="WHEN {misfit} THEN json_extract('0', {message} || {cell})",
        greatest="max",
        least="min",
        scopes=fenced("LIMIT 1 OFFSET 0"),
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        is_nan="isnan({})",
        not_nan="NOT isnan({})",
        exact_text='{} COLLATE "binary"',
        is_ticks="typeof({}) = 'BIGINT'",
        unlike="NOT regexp_matches({}, '{}')",
        scopes=DUCKDB,
        most_splits=100_000,  # each takes about 50 kB while the query runs
        **_EITHER_TYPE,
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "postgres",
        number_text,  # its NUMERIC is exact, and becomes the nearest double
        {"number": "DOUBLE PRECISION", "text": "TEXT"},
        is_nan="{} = 'NaN'::float",
        not_nan="{} <> 'NaN'::float",
        folds_names=False,
        unlike="{} !~ '{}'",
        refusal=_FAILING_CAST,
        typed_double="{}::float8",
        scopes=fenced("OFFSET 0"),
        **_EITHER_TYPE,
    ),
    "mysql": Dialect(
        "MySQL",
        "mysql",
        types={"datetime": "DATETIME(6)", "instant": "TIMESTAMP(6)", "time": "TIME(6)"},
        as_text="CAST({} AS CHAR)",
        exact_text="CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
        loose_by_default=True,
        moment="CAST('{text}' AS {type})",
        instant="CAST('{}' AS DATETIME(6))",
        instant_cell="CAST({} AT TIME ZONE '+00:00' AS DATETIME(6))",
        is_text="CHARSET({}) <> 'binary'",
        converts_anything=True,
        unlike="NOT REGEXP_LIKE({}, '{}')",
        refusal="WHEN UUID_TO_BIN(CASE WHEN {misfit} THEN CONCAT({message}, {cell}) END) IS NOT NULL THEN NULL",
        scopes=fenced("LIMIT 1"),
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        types={
            "number": "FLOAT",
            "text": "NVARCHAR",
            "boolean": "BIT",
            "datetime": "DATETIME2",
            "instant": "DATETIMEOFFSET",
        },
        booleans=("0", "1"),
        as_text="CAST({} AS NVARCHAR(4000))",
        exact_text="{} COLLATE Latin1_General_100_BIN2",
        loose_by_default=True,
        moment="CAST('{text}' AS {type})",
        instant="CAST('{} +00:00' AS DATETIMEOFFSET)",
        is_text="CAST(SQL_VARIANT_PROPERTY({}, 'BaseType') AS VARCHAR) LIKE '%char'",
        refusal=_FAILING_CAST,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        repr,
        {"number": "FLOAT64", "text": "STRING", "boolean": "BOOL", "datetime": "DATETIME", "instant": "TIMESTAMP"},
        is_nan="IS_NAN({})",
        not_nan="NOT IS_NAN({})",
        as_text="CAST({} AS STRING)",
        instant="TIMESTAMP '{}+00'",
        unlike="NOT REGEXP_CONTAINS({}, '{}')",
        scopes=BIGQUERY,
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        lambda number: f"'{number!r}'::FLOAT",
        {"number": "FLOAT", "datetime": "TIMESTAMP_NTZ", "instant": "TIMESTAMP_TZ"},
        is_nan="{}::FLOAT = 'NaN'",
        not_nan="{}::FLOAT <> 'NaN'",
        moment="'{text}'::{type}",
        instant="'{} +00:00'",
        folds_names=False,
        is_text="IS_VARCHAR(TO_VARIANT({}))",
        unlike="NOT REGEXP_LIKE({}, '{}')",
        refusal=_FAILING_CAST,
        scopes=SNOWFLAKE,
    ),
    "spark": Dialect(
        "Spark",
        "spark",
        types={"text": "STRING", "datetime": "TIMESTAMP_NTZ", "instant": "TIMESTAMP_LTZ", "time": "STRING"},
        is_nan="isnan({})",
        not_nan="NOT isnan({})",
        as_text="CAST({} AS STRING)",
        compared_number="{}D",  # beside a whole number, the text 2.5 would be cast to 2
        moment="CAST('{text}' AS {type})",
        instant="'{}+00:00'",
        is_text="typeof({}) RLIKE 'string|char'",
        converts_anything=True,
        is_ticks="typeof({}) = 'bigint'",
        lost_number="{0} IS NOT NULL AND typeof({0}) NOT RLIKE 'string|char'",
        lost_integer="{0} IS NOT NULL AND typeof({0}) NOT RLIKE 'string|char|int|,0'",
        unlike="{} NOT RLIKE '{}'",
        refusal="WHEN {misfit} THEN raise_error({message} || {cell})",
        scopes=SPARK,
    ),
}

_OTHER_NAMES = {"postgres": "postgresql", "tsql": "sqlserver", "mssql": "sqlserver"}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower().replace(" ", "")
    if (dialect := DIALECTS.get(_OTHER_NAMES.get(key, key))) is None:
        raise OptionError(f"There is no SQL dialect {name!r}.{hint(name, DIALECTS)}")
    return dialect
