"""How a node's sorted rows are stored. They are a *block* of the arena:

    row ids | their weights | header, entries | header, entries | ...

There is a *segment* for each column that still varies. Its header packs the column and the number of entries into the
two halves of a word, and each entry packs a value's rank and a row id. Entries are sorted, with blanks last. Rows that
hold the column's *usual* value, such as the zeros of a sparse matrix, have no entry.
"""

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array

_LOW = (1 << 32) - 1


@inline
def packed(high: int, low: int) -> int:
    """An entry of a rank and a row id, or a header of a column and a length."""
    return high << 32 | low


@inline
def rank_at(arena: Array, at: int) -> int:
    return arena[uint64(at)] >> 32


@inline
def row_at(arena: Array, at: int) -> int:
    return arena[uint64(at)] & _LOW


column_at = rank_at  # of a header


@inline
def segment_end(arena: Array, header: int) -> int:
    return header + 1 + row_at(arena, header)


@inline
def closed(arena: Array, header: int, stop: int, column: int, n_rows: int) -> int:
    """Finish a segment and return its end; or its start, where the column no longer varies."""
    length = stop - header - 1
    arena[uint64(header)] = packed(column, length)
    constant = (length == n_rows) & (rank_at(arena, header + 1) == rank_at(arena, stop - 1))
    return header if (length == 0) | constant else stop


@inline
def run_end(arena: Array, start: int, stop: int) -> int:
    """The end of the entries that share the first one's value."""
    limit, step = arena[uint64(start)] | _LOW, 1
    while start + step < stop and arena[uint64(start + step)] <= limit:  # gallop out, and then halve back
        start += step
        step *= 2
    while step > 1:
        step >>= 1
        start += step * (start + step < stop and arena[uint64(start + step)] <= limit)
    return start + 1


@inner
def splice(arena: Array, start: int, stop: int, extra: int, extra_stop: int, rank: int, out: int) -> int:
    """Copy entries to `out`, with the extra ones given `rank` and put in their place. Returns the copy's end."""
    while start < stop and rank_at(arena, start) < rank:
        arena[uint64(out)] = arena[uint64(start)]
        start += 1
        out += 1
    for i in range(extra, extra_stop):
        arena[uint64(out + i - extra)] = packed(rank, row_at(arena, i))
    out += extra_stop - extra
    for i in range(start, stop):
        arena[uint64(out + i - start)] = arena[uint64(i)]
    return out + stop - start
