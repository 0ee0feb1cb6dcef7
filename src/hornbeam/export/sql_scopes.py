"""How each database names values within one expression, so that they are written and worked out once.

Values are named in stages. Each stage is one row, which reads the row before it.
"""

from typing import NamedTuple


class Scopes(NamedTuple):
    field: str = "{value} AS {name}"
    first: str = "SELECT\n{fields}"
    later: str = "SELECT\n{fields}\nFROM ({inner}) AS {row}"
    last: str = "(SELECT {value}\nFROM ({inner}) AS {row})"
    reference: str = "{row}.{name}"
    holds_cells: bool = True  # else it holds only numbers

    def around(self, value: str, kind: str, stages: list[dict[str, str]], row: str) -> str:
        """`value`, whose type is `kind`, where it can read the last of the stages."""
        inner = ""
        for stage in stages:
            fields = ",\n".join(self.field.format(name=name, value=text) for name, text in stage.items())
            inner = (self.later if inner else self.first).format(fields=fields, inner=inner, row=row)
        return self.last.format(value=value, inner=inner, row=row, kind=kind) if inner else value


def fenced(fence: str) -> Scopes:
    """Subqueries with a clause that stops the planner from copying each value to wherever it is read."""
    plain = Scopes()
    return Scopes(first=f"{plain.first}\n{fence}", later=f"{plain.later} {fence}")


# These work on an array of one row. DuckDB would make a subquery a join, which reorders the rows; the others take
# few correlated subqueries.
DUCKDB = Scopes(
    "{name} := {value}",
    "[struct_pack(\n{fields})]",
    "[struct_pack(\n{fields})\nFOR {row} IN {inner}]",
    "[{value}\nFOR {row} IN {inner}][1]",
)
SPARK = Scopes(
    "'{name}', {value}",
    "array(named_struct(\n{fields}))",
    "transform({inner}, {row} -> named_struct(\n{fields}))",
    "element_at(transform({inner}, {row} -> {value}), 1)",
)
SNOWFLAKE = Scopes(
    "'{name}', {value}",
    "ARRAY_CONSTRUCT(OBJECT_CONSTRUCT(\n{fields}))",
    "TRANSFORM({inner}, {row} -> OBJECT_CONSTRUCT(\n{fields}))",
    "GET(TRANSFORM({inner}, {row} -> {value}), 0)::{kind}",
    "GET({row}, '{name}')::FLOAT",
    holds_cells=False,
)
BIGQUERY = Scopes(
    first="[STRUCT(\n{fields})]",
    later="ARRAY(SELECT AS STRUCT\n{fields}\nFROM UNNEST({inner}) AS {row})",
    last="(SELECT {value}\nFROM UNNEST({inner}) AS {row})",
)
