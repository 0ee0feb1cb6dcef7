"""The loop over frames, which can stop after any step and go on later."""

from hornbeam.kernels.jit import inner, kernel, reference
from hornbeam.learn.optimal.frames import begin_frame, end_frame
from hornbeam.learn.optimal.state import NEVER, State
from hornbeam.learn.optimal.two_levels import begin_two_levels, step_two_levels
from hornbeam.learn.optimal.upper_levels import begin_upper_levels, step_upper_levels


@inner
def _enter(s: State, depth: int, cap: int) -> None:
    s.now[0].level += 1
    level = s.now[0].level
    begin_frame(s, level, depth, cap)
    if depth == 2:
        begin_two_levels(s, level)
    else:
        begin_upper_levels(s, level)


@kernel
def advance(state: State, depth: int, cap: int, until: int) -> bool:
    """Search for a tree that scores below `cap`, until so much work is done in all. True once the search is over."""
    s = reference(state)
    now = s.now[0]
    if now.level < 0:
        _enter(s, depth, cap)
    while now.level >= 0 and now.work < until:
        if s.frames[now.level].depth == 2:
            is_done = step_two_levels(s, now.level)
        else:
            below = step_upper_levels(s, now.level)
            is_done = below == NEVER
            if not is_done:
                _enter(s, s.frames[now.level].depth - 1, below)
        if is_done:
            end_frame(s, now.level)
            now.level -= 1
    return now.level < 0
