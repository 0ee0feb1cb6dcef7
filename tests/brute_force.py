"""The optimal tree by trying every tree, and small tables on which that is possible."""

from functools import cache

import numpy as np
from engine import SHAPES, left_sides

from hornbeam.data.schema import Column, Schema, Target
from hornbeam.data.table import Dense, Table

_PRICE = 1e-7  # of a leaf: less than any two errors differ by


def small_table(seed, n_rows, n_classes, kinds, *, blanks=False, weights=None):
    """`kinds` has a shape of numbers, or a count of levels, for each column. `weights` are drawn from those given."""
    rng, cells, columns = np.random.default_rng(seed), [], []
    for index, kind in enumerate(kinds):
        if kind in SHAPES:
            cells.append(SHAPES[kind](rng, n_rows))
            columns.append(Column(f"x{index}", has_blanks=blanks))
        else:
            cells.append(rng.integers(0, kind, n_rows).astype(np.float32))
            columns.append(Column(f"x{index}", "category", tuple(map(chr, range(97, 97 + kind))), blanks, "text"))
    signal = sum(np.sin(np.unique(own, return_inverse=True)[1] / len(set(own)) * rng.uniform(2, 9)) for own in cells)
    y = ((signal + rng.normal(size=n_rows) * rng.choice([0.1, 1])).argsort().argsort() * n_classes // n_rows).astype(
        "i4"
    )
    for own in cells if blanks else ():
        own[rng.random(n_rows) < 0.15] = np.nan
    schema = Schema(tuple(columns), Target("y", "classification", tuple(range(n_classes)), "<i8"))
    return Table(schema, Dense(cells, n_rows), y, weights and rng.choice(weights, n_rows).astype(float))


def _as_bits(mask):
    return sum(1 << int(row) for row in np.flatnonzero(mask))


def least_error(table, depth, stakes, min_leaf=1):
    """With the fewest leaves that have it. `stakes` has what each row loses under each label."""
    lefts = set()
    for index, column in enumerate(table.schema.columns):
        cells = table.features.column(index)
        for left in left_sides(cells, column.kind == "category"):
            lefts |= {_as_bits(left), _as_bits(left | np.isnan(cells))}

    @cache
    def alone(rows):
        mask = np.unpackbits(np.frombuffer(rows.to_bytes(table.n_rows // 8 + 1, "little"), np.uint8), bitorder="little")
        return float((mask[: table.n_rows] @ stakes).min()) + _PRICE, 1

    @cache
    def best(rows, depth):
        found = alone(rows)
        for left in {rows & own for own in lefts} if depth and found[0] > _PRICE else ():
            if min(left.bit_count(), (rows ^ left).bit_count()) >= min_leaf:
                one, other = best(left, depth - 1), best(rows ^ left, depth - 1)
                found = min(found, (one[0] + other[0], one[1] + other[1]))
        return found

    error, leaves = best((1 << table.n_rows) - 1, depth)
    return error - leaves * _PRICE, leaves
