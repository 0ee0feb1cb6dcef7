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
_MARK_BELOW = 2  # rows to a bin: with fewer, it is quicker to mark the filled bins than to look at all


@inline
def _mark(codes: Codes, n_rows: int, width: int) -> int:
    """Set the bits of the gathered codes, or of all, and return how many words have bits."""
    filled, n_words = codes.filled, (width + 31) >> 5
    for i in range(n_rows if n_rows < _MARK_BELOW * width else 0):
        filled[codes.gathered[i] >> 5] |= 1 << (codes.gathered[i] & 31)
    for word in range(0 if n_rows < _MARK_BELOW * width else n_words):
        filled[word] = (1 << min(width - 32 * word, 32)) - 1
    return n_words


@inline
def _summed_segment(s: Search, codes: Codes, start: int, column: int, offset: int, width: int) -> int:
    """An entry for each filled bin, whose stand-in has the sums of its rows. Returns the segment's end."""
    arena, rows, n_rows, first = s.arena, s.rows, s.now[0].n_rows, len(codes.by_row)
    cells, sums, gathered, stop = codes.by_row[:, column], rows[first:], codes.gathered, 1
    ids, records, totals = arena[start : start + n_rows], address_of(rows), address_of(sums)
    for i in range(n_rows):
        row = ids[i]
        code = gathered[i] = cells[uint64(row)]
        add_floats(totals + 32 * int64(code), records, row)
    for word in range(_mark(codes, n_rows, width)):
        bits, codes.filled[word] = codes.filled[word], 0
        while bits:
            code = 32 * word + trailing_zeros(bits)
            bits &= bits - 1
            arena[uint64(stop)] = packed(offset + code if code + 1 < width else BLANK, first + code)
            stop += sums[uint64(code)].size > 0
    return stop


@inline
def _sorted_segment(s: Search, codes: Codes, start: int, column: int, offset: int, width: int) -> int:
    """An entry for each row, by a counting sort."""
    arena, n_rows, counts, gathered = s.arena, s.now[0].n_rows, codes.counts, codes.gathered
    cells, stop = codes.by_row[:, column], 1
    for i in range(n_rows):
        gathered[i] = cells[uint64(row_at(arena, start + i))]
        counts[gathered[i]] += 1
    for word in range(_mark(codes, n_rows, width)):
        bits, codes.filled[word] = codes.filled[word], 0
        while bits:
            place = uint64(32 * word + trailing_zeros(bits))
            bits &= bits - 1
            counts[place], stop = stop * (counts[place] > 0), stop + counts[place]
    for i in range(n_rows):
        code: Any = int64(gathered[i])
        rank = offset + code if code + 1 < width else BLANK
        arena[uint64(counts[gathered[i]])] = packed(rank, row_at(arena, start + i))
        counts[gathered[i]] += 1
    for i in range(n_rows):
        counts[gathered[i]] = 0
    return stop


@inline
def _short_segment(s: Search, codes: Codes, start: int, column: int, offset: int, width: int) -> int:
    """An entry for each row, whose place is the number of lesser ones: there is no branch to mispredict."""
    arena, cells, entries = s.arena, codes.by_row[:, column], s.arena[len(s.rows) :][: s.now[0].n_rows]
    for i in range(len(entries)):
        row = row_at(arena, start + i)
        code: Any = int64(cells[uint64(row)])
        entries[i] = packed(offset + code if code + 1 < width else BLANK, row)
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
def best_drawn_split(s: Search, codes: Codes, start: int, seed: Any, floor: float) -> int:
    """As `best_split`, for the block at `start`. A tie goes to the column that was drawn first."""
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
        if summed:
            stop = _summed_segment(s, codes, start, column, offset, width)
        elif now.n_rows <= _SHORT:
            stop = _short_segment(s, codes, start, column, offset, width)
        else:
            stop = _sorted_segment(s, codes, start, column, offset, width)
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
