"""A node's best split among a few drawn columns of binned rows.

Keeping every column sorted would cost more than the search, so a column's segment is made when it is drawn.
"""

from typing import Any

from numpy import int64, uint64

from hornbeam.kernels.instructions import add_floats, address_of, trailing_zeros
from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.search.columns import mixed, search_column
from hornbeam.learn.search.entries import packed, rank_at, row_at
from hornbeam.learn.search.state import BLANK, FIRST, TWO_CLASSES, Codes, Search

_SHORT = 24  # rows
_MARK_BELOW = 0.25  # rows to a bin: with fewer, it is quicker to mark the filled bins than to look at all
_BY_COLUMN_FROM = 1 / 64  # of the table's rows, which then share the cache lines of one column


@inner
def gather(codes: Codes, column: int, n_rows: int) -> None:
    """Fetch the node's codes in a column. In a loop of their own, the misses of the cache overlap."""
    gathered, table_rows = codes.gathered, codes.table_rows
    cells = codes.by_column[column] if n_rows >= _BY_COLUMN_FROM * len(codes.by_row) else codes.by_row[:, column]
    for i in range(n_rows):
        gathered[i] = cells[table_rows[i]]


@inline
def _list_codes(codes: Codes, n_rows: int, width: int) -> int:
    """List in order, and count, the codes that the gathered rows may have: all, or for a few rows just their own."""
    filled, listed, count = codes.filled, codes.listed, 0
    if n_rows >= _MARK_BELOW * width:
        for code in range(width):
            listed[code] = code
        return width
    for i in range(n_rows):
        filled[codes.gathered[i] >> 5] |= 1 << (codes.gathered[i] & 31)
    for word in range((width + 31) >> 5):
        bits, filled[word] = filled[word], 0
        while bits:
            listed[uint64(count)], count = 32 * word + trailing_zeros(bits), count + 1
            bits &= bits - 1
    return count


@inline
def _summed_segment(s: Search, codes: Codes, offset: int, width: int) -> int:
    """An entry for each filled bin, whose stand-in has the sums of its rows. Returns the segment's end."""
    arena, rows, n_rows, first = s.arena, s.rows, s.now[0].n_rows, len(codes.gathered)
    sums, gathered, stop = rows[first:], codes.gathered, 1
    records, totals = address_of(rows), address_of(sums)
    for i in range(n_rows):
        add_floats(totals + 32 * int64(gathered[i]), records, i)
    listed, origin = codes.listed, packed(offset, first)
    for i in range(_list_codes(codes, n_rows, width)):
        arena[uint64(stop)] = origin + packed(listed[i], listed[i])
        stop += sums[uint64(listed[i])].size > 0
    if sums[width - 1].size > 0:
        arena[stop - 1] = packed(BLANK, first + width - 1)
    return stop


@inline
def _sorted_segment(s: Search, codes: Codes, offset: int, width: int) -> int:
    """An entry for each row, by a counting sort."""
    arena, n_rows, counts, gathered = s.arena, s.now[0].n_rows, codes.counts, codes.gathered
    stop = 1
    for i in range(n_rows):
        counts[gathered[i]] += 1
    for i in range(_list_codes(codes, n_rows, width)):
        place = uint64(codes.listed[i])
        counts[place], stop = stop * (counts[place] > 0), stop + counts[place]
    for i in range(n_rows):
        code: Any = int64(gathered[i])
        rank = offset + code if code + 1 < width else BLANK
        arena[uint64(counts[gathered[i]])] = packed(rank, i)
        counts[gathered[i]] += 1
    for i in range(n_rows):
        counts[gathered[i]] = 0
    return stop


@inline
def _short_segment(s: Search, codes: Codes, offset: int, width: int) -> int:
    """An entry for each row, whose place is the number of lesser ones: there is no branch to mispredict."""
    arena, gathered, entries = s.arena, codes.gathered, s.arena[len(s.rows) :][: s.now[0].n_rows]
    for i in range(len(entries)):
        code: Any = int64(gathered[i])
        entries[i] = packed(offset + code if code + 1 < width else BLANK, i)
    for i in range(len(entries)):
        entry, place = entries[i], 1
        for other in range(len(entries)):
            place += entries[other] < entry
        arena[uint64(place)] = entry
    return len(entries) + 1


@inline
def at_an_edge(found: Any, stop: int) -> None:
    """Move a cut to the edge midway between its two bins, so that its points are that edge and inf.

    `stop` is the end of the column's bins.
    """
    if found.low != FIRST and found.high != BLANK:
        found.low, found.high = (found.low + found.high - 1) >> 1, stop - 2


@inner
def best_drawn_split(s: Search, codes: Codes, seed: Any, floor: float) -> int:
    """As `best_split`, for the node in hand. A tie goes to the column that was drawn first."""
    arena, now, order, found = s.arena, s.now[0], codes.order, s.found
    summed, wanted, count = (
        now.form <= TWO_CLASSES and not now.by_medians and now.n_rows > _SHORT,
        s.rules[0].max_features,
        0,
    )
    for place in range(len(order)):
        if wanted == 0 or floor >= now.impurity - now.tie:
            break
        seed = mixed(seed, 0)
        other = place + (int64(seed >> uint64(33)) * (len(order) - place) >> 31)
        column = order[other]
        order[other], order[place] = order[place], column
        offset, width = codes.offsets[column], codes.offsets[column + 1] - codes.offsets[column]
        gather(codes, column, now.n_rows)
        if summed:
            stop = _summed_segment(s, codes, offset, width)
        elif now.n_rows <= _SHORT:
            stop = _short_segment(s, codes, offset, width)
        else:
            stop = _sorted_segment(s, codes, offset, width)
        arena[0] = packed(column, stop - 1)
        if rank_at(arena, 1) != rank_at(arena, stop - 1):
            if search_column(s, 0, floor, found[count]):
                floor = found[count].gain
                count += 1
            wanted -= count > 0  # a column that offers nothing is drawn again
        for i in range(1, stop if summed else 0):
            total = s.rows[uint64(row_at(arena, i))]
            total.weight = total.size = total.amount = 0.0
    if count and not s.columns[found[count - 1].column].n_levels:
        at_an_edge(found[count - 1], codes.offsets[found[count - 1].column + 1])
    return count - 1
