"""A leaf's histogram: the amount and the mass in each bin. Each thread has its own columns, so none are merged."""

from numpy import int64, uint64

from hornbeam.kernels.instructions import add_pair, address_of, prefetch
from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.boosting.state import Boost
from hornbeam.learn.search.entries import rank_at, row_at
from hornbeam.tree.coding import SparseCodes

_AHEAD = 24  # rows


@inline
def _count_dense(b: Boost, entries: Array, first: int, last: int, histogram: Array) -> None:
    """Two rows at a time, which halves the loop's own work."""
    codes, pairs, offsets, base = b.by_row, b.pairs, b.edges.offsets[first:last], address_of(histogram)
    ahead, stride, skipped = address_of(codes) + first * codes.itemsize, codes.strides[0], uint64(first)
    for i in range(0, len(entries), 2):
        j, later = min(i + 1, len(entries) - 1), min(i + _AHEAD, len(entries) - 1)
        for back in range(2):
            prefetch(ahead + row_at(entries, max(later - back, 0)) * stride)
            prefetch(address_of(pairs) + 16 * rank_at(entries, max(later - back, 0)))
        one, other = pairs[uint64(rank_at(entries, i))], pairs[uint64(rank_at(entries, j))]
        amount, mass, next_amount, next_mass = one.amount, one.mass, other.amount * (j - i), other.mass * (j - i)
        row, next_row = uint64(row_at(entries, i)), uint64(row_at(entries, j))
        for column in range(len(offsets)):
            place, bins = skipped + uint64(column), base + 16 * offsets[column]
            add_pair(bins + 16 * int64(codes[row, place]), amount, mass)
            add_pair(bins + 16 * int64(codes[next_row, place]), next_amount, next_mass)


@inline
def _count_sparse(b: Boost, sparse: SparseCodes, entries: Array, histogram: Array) -> None:
    """A column's absent cells are whatever its stored ones leave of the leaf."""
    leaf, offsets, base = b.leaves[b.now[0].counted], b.edges.offsets, address_of(histogram)
    for i in range(len(entries)):
        place, row = rank_at(entries, i), row_at(entries, i)
        bins, amount, mass = (
            sparse.row_bins[sparse.row_starts[row] : sparse.row_starts[row + 1]],
            b.pairs[place].amount,
            b.pairs[place].mass,
        )
        for at in range(len(bins)):
            add_pair(base + 16 * int64(bins[at]), amount, mass)
    for column in range(len(sparse.zero_bins)):
        amount, mass = leaf.amount, leaf.mass
        for at in range(offsets[column], offsets[column + 1]):
            amount, mass = amount - histogram[uint64(at)].amount, mass - histogram[uint64(at)].mass
        add_pair(base + 16 * int64(sparse.zero_bins[column]), amount, mass)


@inner
def fill_histograms(b: Boost, sparse: SparseCodes | None, entries: Array, first: int, last: int) -> None:
    """Count a leaf's entries in some columns, and take them from its sibling's histogram, which was the parent's."""
    now, start, stop = b.now[0], b.edges.offsets[first], b.edges.offsets[last]
    histogram = b.histograms[b.leaves[now.counted].histogram]
    own = histogram[start:stop]
    for at in range(len(own)):
        own[at].amount = own[at].mass = 0
    if sparse is None:
        _count_dense(b, entries, first, last, histogram)
    else:
        _count_sparse(b, sparse, entries, histogram)
    if now.sibling >= 0:
        rest = b.histograms[b.leaves[now.sibling].histogram][start:stop]
        for at in range(len(own)):
            rest[at].amount -= own[at].amount
            rest[at].mass -= own[at].mass
