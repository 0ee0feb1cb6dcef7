"""A column's entries as the search reads them: with its usual value put back, and its blanks set apart."""

from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.search.entries import column_at, packed, rank_at, row_at, segment_end, splice
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import BLANK, LEFT, TOTAL, Medians, Search
from hornbeam.learn.search.sums import add_entries, clear, combine, stand_ins


@inner
def _with_stand_ins(s: Search, start: int, stop: int, rank: int) -> int:
    clear(s, LEFT)
    add_entries(s, LEFT, start, stop)
    combine(s, LEFT, TOTAL, -1.0, LEFT)
    arena, scratch = s.arena, len(s.rows)
    first_row = scratch - 2 * s.stats.shape[1]
    count = stand_ins(s, LEFT, first_row)
    for i in range(count):
        arena[scratch + i] = first_row + i
    if stop - start > 4 * s.now[0].width and rank_at(arena, start) == rank_at(arena, stop - 1):
        # The entries share one value, as in a 0/1 column, so stand-ins serve them too.
        combine(s, LEFT, TOTAL, -1.0, LEFT)
        other, start = rank_at(arena, start), scratch + count
        stop = start + stand_ins(s, LEFT, first_row + count)
        for i in range(start, stop):
            arena[i] = packed(other, first_row + i - scratch)
    return splice(arena, start, stop, scratch, scratch + count, rank, 0)


@inner
def _with_every_row(s: Search, medians: Medians | None, start: int, stop: int, rank: int) -> int:
    """No row can stand for others where medians are needed."""
    if medians is None:
        return left_out(s)
    arena, listed, end = s.arena, medians.spare, len(s.rows)
    for place in range(s.now[0].n_rows):
        listed[place] = 0
    for i in range(start, stop):
        listed[medians.places[row_at(arena, i)]] = 1
    for place in range(s.now[0].n_rows):
        arena[end] = medians.ids[place]
        end += 1 - listed[place]
    return splice(arena, start, stop, len(s.rows), end, rank, 0)


@inline
def entries_of(s: Search, at: int) -> Any:
    """Where a segment's entries start, its blanks start and it stops. A copy lies in the first scratch segment."""
    arena, usual = s.arena, s.columns[column_at(s.arena, at)].usual
    start, stop = at + 1, segment_end(arena, at)
    if stop - start < s.now[0].n_rows and usual >= 0:
        if s.now[0].by_medians:
            start, stop = 0, _with_every_row(s, s.medians, start, stop, usual)
        else:
            start, stop = 0, _with_stand_ins(s, start, stop, usual)
    blanks = stop
    while blanks > start and rank_at(arena, blanks - 1) == BLANK:
        blanks -= 1
    return start, blanks, stop
