"""Keeping a sum's cuts off its values, which float arithmetic blurs: 0.1 + 0.2 exceeds 0.3."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from hornbeam.data.schema import Parts
from hornbeam.data.sums import sum_of
from hornbeam.data.table import Dense, Features, Sparse, Table
from hornbeam.kernels.records import Array
from hornbeam.tree.oblique import with_sum_columns, without_unused_sums
from hornbeam.tree.tree import Tree

_DIGITS = {4: 6, 8: 12}  # that arithmetic leaves whole, by a cell's bytes
_MOST_DIGITS = 6  # of a cut: a row is seldom just on a longer one
_LOOKED_AT = 4096  # rows, which tell a column's size and its last digit


def _some(cells: Array) -> Array:
    cells = cells[:: max(len(cells) // _LOOKED_AT, 1)]
    return cells[np.isfinite(cells) & (cells != 0)]


def blur_of(cells: Array) -> float:
    """Well above what arithmetic adds to a typical cell."""
    cells = np.sort(np.abs(_some(cells)))
    return float(cells[len(cells) // 2]) / 10 ** _DIGITS[cells.itemsize] if len(cells) else 0.0


def unblurred(values: Array, parts: Parts, blurs: Mapping[int, float]) -> Array:
    """A sum's values, of which those that are equal in decimal are equal, so that no search parts them."""
    blur = max(abs(weight) * blurs[index] for index, weight in parts)
    if not 1e-290 < blur < math.inf:
        return values
    unit = 10.0 ** math.ceil(math.log10(blur) + 1e-9)
    with np.errstate(over="ignore"):
        return np.rint(values / unit) * unit


def widened(table: Table, sums: Sequence[Parts], blurs: Mapping[int, float]) -> Table:
    """With a column for each sum, to search on."""
    if not sums:
        return table
    raw, schema = table.features, with_sum_columns(table.schema, sums)
    added = [unblurred(sum_of(raw, parts), parts, blurs) for parts in schema.sums]
    features: Features
    if isinstance(raw, Sparse):
        from scipy import sparse

        features = Sparse(sparse.hstack([raw.matrix, sparse.csr_matrix(np.column_stack(added))]))
    else:
        features = Dense([*map(raw.column, range(len(table.schema.columns))), *added], table.n_rows)
    features.sums = schema.sums
    return replace(table, schema=schema, features=features)


def _last_place(number: object) -> int:
    """The power of ten of its last digit."""
    return int(Decimal(str(number)).normalize().as_tuple().exponent)


def _grid(features: Features, parts: Parts) -> Decimal:
    """A power of ten of which the sum's values are multiples."""
    places = []
    for index, weight in parts:
        cells = np.unique(_some(features.column(index)))
        texts = (f"{cell:.{_DIGITS[cells.itemsize]}g}" for cell in cells[:: max(len(cells) // 64, 1)].tolist())
        places.append(_last_place(weight) + min(map(_last_place, texts), default=0))
    return Decimal(10) ** min(places)


def with_clear_cuts(tree: Tree, table: Table) -> Tree:
    """Without unused sums, and with each cut halfway to the next value, so that a row on it goes where `<=` says."""
    tree = without_unused_sums(tree)
    points, owners = tree.points.copy(), tree.point_columns
    for index in range(len(tree.schema.raw.columns), len(tree.schema.columns)):
        parts = tree.schema.columns[index].parts
        grid = _grid(table.features, parts)
        if grid >= 1 and all(weight == round(weight) for _, weight in parts):
            continue  # whole numbers add up exactly
        values = sum_of(table.features, parts)
        for at in np.flatnonzero((owners == index) & np.isfinite(points)).tolist():
            cut = Decimal(repr(float(points[at])))
            if _last_place(cut) >= grid.adjusted() and abs(cut) < grid * 10 ** (_MOST_DIGITS - 1):
                moved = float(cut + grid / 2)
                if not ((values > points[at] + float(grid) / 100) & (values <= moved)).any():
                    points[at] = moved
    return replace(tree, points=points)
