"""Which columns hold only whole numbers, so that a branch with one of them can read `fireplaces = 0`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.numbers import EXACT
from hornbeam.data.schema import Schema
from hornbeam.data.table import Features, Sparse
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.cut_kernels import fill_whole_spans
from hornbeam.threads import spans
from hornbeam.tree.tree import Tree

_SPAN = 1 << 18  # rows for one call of the kernel


def _sparse_spans(features: Sparse) -> tuple[Array, Array]:
    values, ids, size = features.values, features.column_ids, features.matrix.shape[1]
    least = np.where(np.bincount(ids, minlength=size) < features.n_rows, 0.0, np.nan)
    most = least.copy()
    np.fmin.at(least, ids, values)
    np.fmax.at(most, ids, values)
    least[ids[values > np.floor(values)]] = np.nan
    return least, most


def _spans(features: Features, indices: Array) -> tuple[Array, Array]:
    """Each column's least and most. The former is NaN unless the cells are whole."""
    if isinstance(features, Sparse):
        least, most = _sparse_spans(features)
        return least[indices], most[indices]
    least, most = np.full(len(indices), np.inf), np.full(len(indices), -np.inf)
    for span in spans(features.n_rows, _SPAN):
        fill_whole_spans(features.layout, indices, span.start, span.stop, least, most)
    return least, most


def with_whole_columns(schema: Schema, features: Features, among: Iterable[int]) -> Schema:
    """The schema, in which each of these columns that is whole says so, and has its least and most."""
    columns = list(schema.columns)
    indices = [index for index in among if columns[index].kind == "number" and not columns[index].shares]
    least, most = _spans(features, np.array(indices, np.int64))
    for index, *ends in zip(indices, least.tolist(), most.tolist(), strict=True):
        # Beyond EXACT every double is whole, and adding 1 need not give the next.
        if ends[0] <= ends[1] and not any(EXACT <= abs(end) < np.inf for end in ends):
            low, high = (int(end) if abs(end) < EXACT else None for end in ends)
            columns[index] = structs.replace(columns[index], is_whole=True, least=low, most=high)
        elif columns[index].is_whole:  # in another table
            columns[index] = structs.replace(columns[index], is_whole=False, least=None, most=None)
    return structs.replace(schema, columns=tuple(columns))


def with_told_ends(tree: Tree, schema: Schema) -> Tree:
    """The tree with a schema's whole columns. An end may be one person's value, so it stays only beside a cut."""
    columns, owners = list(schema.columns), tree.point_columns
    cuts = set(zip(owners.tolist(), tree.points.tolist(), strict=True))
    for index in tree.used_columns:
        if (column := columns[index]).is_whole:
            least = column.least if (index, column.least) in cuts else None
            most = column.most if column.most is not None and (index, column.most - 1) in cuts else None
            columns[index] = structs.replace(column, least=least, most=most)
    return replace(tree, schema=structs.replace(schema, columns=tuple(columns)))
