"""The steps of a tree that threads share. No result depends on how they are divided."""

from numpy import uint64

from hornbeam.kernels import crew
from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.boosting.counting import fill_histograms
from hornbeam.learn.boosting.gradients import draw_rows, update_margins
from hornbeam.learn.boosting.scanning import ORDERED_LEVELS, bound_on_levels, least_gain, scan_column
from hornbeam.learn.boosting.state import DRAW, SEARCH, Boost
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.search.state import Search


@inline
def n_parts(b: Boost, step: int) -> int:
    return b.cuts.shape[1] if step == SEARCH else len(b.board)


@inner
def _search_columns(s: Search, g: Growth, b: Boost, part: int) -> None:
    now, n_columns = b.now[0], len(s.columns)
    first, last = part * n_columns // n_parts(b, SEARCH), (part + 1) * n_columns // n_parts(b, SEARCH)
    frame = g.frames[now.counted]
    fill_histograms(b, b.sparse, b.entries[frame.start : frame.stop], first, last)
    for side in range(2):
        slot = now.sibling if side else now.counted
        if slot < 0 or not b.leaves[slot].is_open:
            continue
        cut, tried = b.cuts[slot, part], b.tried[side]
        cut.gain, cut.column = least_gain(b, b.leaves[slot]), -1
        for column in range(first, last):
            if tried[uint64(column)] and s.columns[column].n_levels > ORDERED_LEVELS:
                b.bounds[side, column] = bound_on_levels(b, slot, column)
            elif tried[uint64(column)]:
                scan_column(s, b, slot, g.frames[slot].seed, column, cut)


@inner
def _do(s: Search, g: Growth, b: Boost, part: int) -> None:
    if b.now[0].step == DRAW:
        draw_rows(b, part)
    elif b.now[0].step == SEARCH:
        _search_columns(s, g, b, part)
    else:
        update_margins(b, part)


@inner
def share(s: Search, g: Growth, b: Boost, step: int) -> None:
    b.now[0].step = step
    crew.post(b.board, n_parts(b, step))
    _do(s, g, b, 0)
    for part in range(1, n_parts(b, step)):
        if crew.take(b.board, part):
            _do(s, g, b, part)
            crew.hand_in(b.board, part)
    crew.wait_for_all(b.board, n_parts(b, step))


@inner
def help_with(s: Search, g: Growth, b: Boost, part: int) -> None:
    idle = 0
    while idle < crew.PATIENCE and not crew.is_dismissed(b.board):
        idle += 1
        if crew.take(b.board, part):
            _do(s, g, b, part)
            crew.hand_in(b.board, part)
            idle = 0
