"""Giving a table weighted sums for a tree to split on, and leaving a tree with only those that it uses."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Column, Parts, Schema
from hornbeam.data.sums import under
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.kernels.records import copied
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import sum_parts

MOST_PARTS = 3


def sum_column(schema: Schema, parts: Parts) -> Column:
    """The column of a sum, which is named by its formula. Raises ModelError unless a split may test it."""
    columns, indices = schema.raw.columns, [index for index, _ in parts]
    if not 2 <= len(set(indices)) == len(parts) <= MOST_PARTS or not all(0 <= at < len(columns) for at in indices):
        raise ModelError("a sum has two or three different columns of the table")
    for column in (columns[index] for index in indices):
        if column.kind != "number":
            raise ModelError(f"a sum takes only numbers, which {column.name!r} does not hold")
    if parts[0][1] != 1 or not all(weight and math.isfinite(weight) for _, weight in parts):
        raise ModelError("a sum's first coefficient is 1, and the others are finite and not 0")
    name = " ".join(sum_parts(schema.raw, parts))
    return Column(name, has_blanks=any(columns[at].has_blanks for at in indices), parts=parts)


def with_sum_columns(schema: Schema, sums: Iterable[Sequence[tuple[int, float]]]) -> Schema:
    """Those that it lacks come last."""
    given = dict.fromkeys(tuple((int(index), float(weight)) for index, weight in parts) for parts in sums)
    known = set(schema.sums)
    added = [sum_column(schema, parts) for parts in given if parts not in known]
    return structs.replace(schema, columns=(*schema.columns, *added))


def table_with_sums(table: Table, sums: Iterable[Sequence[tuple[int, float]]]) -> Table:
    """With a column for each new sum, given as pairs of a column's index and its coefficient."""
    return under(with_sum_columns(table.schema, sums), table)


def without_unused_sums(tree: Tree) -> Tree:
    schema, width = tree.schema, len(tree.schema.raw.columns)
    kept = np.union1d(np.arange(width), tree.splits["column"])
    if len(kept) == len(schema.columns):
        return tree
    splits = copied(tree.splits)
    splits["column"] = np.searchsorted(kept, splits["column"])
    return replace(tree, schema=structs.replace(schema, columns=tuple(schema.columns[i] for i in kept)), splits=splits)
