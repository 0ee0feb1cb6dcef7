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
    codes, pairs, offsets, base = b.by_row, b.pairs, b.edges.offsets[first:last], address_of(histogram)
    ahead, stride = address_of(codes) + first * codes.itemsize, codes.strides[0]
    for i in range(len(entries)):
        later = min(i + _AHEAD, len(entries) - 1)
        prefetch(ahead + row_at(entries, later) * stride)
        prefetch(address_of(pairs) + 16 * rank_at(entries, later))
        place, own = uint64(rank_at(entries, i)), codes[uint64(row_at(entries, i)), first:]
        amount, mass = pairs[place, 0], pairs[place, 1]
        for column in range(len(offsets)):
            add_pair(base + 16 * (offsets[column] + own[column]), amount, mass)


@inline
def _count_sparse(b: Boost, sparse: SparseCodes, entries: Array, histogram: Array) -> None:
    """A column's absent cells are whatever its stored ones leave of the leaf."""
    leaf, offsets, base = b.leaves[b.now[0].counted], b.edges.offsets, address_of(histogram)
    for i in range(len(entries)):
        place, row = rank_at(entries, i), row_at(entries, i)
        bins, amount, mass = (
            sparse.row_bins[sparse.row_starts[row] : sparse.row_starts[row + 1]],
            b.pairs[place, 0],
            b.pairs[place, 1],
        )
        for at in range(len(bins)):
            add_pair(base + 16 * int64(bins[at]), amount, mass)
    for column in range(len(sparse.zero_bins)):
        amount, mass = leaf.amount, leaf.mass
        for at in range(offsets[column], offsets[column + 1]):
            amount, mass = amount - histogram[uint64(at), 0], mass - histogram[uint64(at), 1]
        add_pair(base + 16 * int64(sparse.zero_bins[column]), amount, mass)


@inner
def fill_histograms(b: Boost, sparse: SparseCodes | None, entries: Array, first: int, last: int) -> None:
    """Count a leaf's entries in some columns, and take them from its sibling's histogram, which was the parent's."""
    now, start, stop = b.now[0], b.edges.offsets[first], b.edges.offsets[last]
    histogram = b.histograms[b.leaves[now.counted].histogram]
    own = histogram[start:stop]
    for at in range(len(own)):
        own[at, 0] = own[at, 1] = 0
    if sparse is None:
        _count_dense(b, entries, first, last, histogram)
    else:
        _count_sparse(b, sparse, entries, histogram)
    if now.sibling >= 0:
        rest = b.histograms[b.leaves[now.sibling].histogram, start:stop]
        for at in range(len(own)):
            rest[at, 0] -= own[at, 0]
            rest[at, 1] -= own[at, 1]
