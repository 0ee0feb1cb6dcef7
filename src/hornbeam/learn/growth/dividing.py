"""Handing a node's block down to its children, with every segment still in order."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import LOW, Growth, Search


@inline
def closed(arena: Array, header: int, stop: int, column: int, n_rows: int) -> int:
    """Finish a segment and return its end; or its start, where the column no longer varies."""
    length = stop - header - 1
    arena[uint64(header)] = column << 32 | length
    constant = (length == n_rows) & (arena[uint64(header + 1)] >> 32 == arena[uint64(stop - 1)] >> 32)
    return header if (length == 0) | constant else stop


@inner
def divide_in_two(arena: Array, g: Growth, start: int, stop: int, staying: Any, moving: Any, moves: int) -> None:
    """One child's block is packed in place, and that of the child on branch `moves` goes after the parent's.

    Every word is written to both blocks, and only the right one advances: that needs no branch to predict.
    """
    sides = g.sides
    n_staying, n_moving = g.nodes[staying.node].rows, g.nodes[moving.node].rows
    n_rows = n_staying + n_moving
    here, there = start, stop
    for i in range(start, start + n_rows):  # the scratch segment keeps each position's side
        side = sides[uint64(arena[uint64(i)])] == moves
        arena[uint64(i - start)] = side
    for part in range(2):
        for i in range(n_rows):
            word, side = arena[uint64(start + part * n_rows + i)], arena[uint64(i)]
            arena[uint64(here)] = arena[uint64(there)] = word
            here += 1 - side
            there += side
    at = start + 2 * n_rows
    while at < stop:
        column, end = arena[at] >> 32, at + 1 + (arena[at] & LOW)
        here_header, there_header = here, there
        here += 1
        there += 1
        for i in range(at + 1, end):
            word = arena[uint64(i)]
            side = sides[uint64(word & LOW)] == moves
            arena[uint64(here)] = arena[uint64(there)] = word
            here += 1 - side
            there += side
        here = closed(arena, here_header, here, column, n_staying)
        there = closed(arena, there_header, there, column, n_moving)
        at = end
    staying.start, staying.stop, moving.start, moving.stop = start, here, stop, there


@inline
def room_for(n_rows: int, n_segments: int, parent_length: int) -> int:
    """The most that a child's block can take."""
    return min(parent_length, (n_segments + 2) * (n_rows + 1)) + 2


@inner
def divide(
    s: Search,
    classic: Array | None,
    g: Growth,
    node: Any,
    start: int,
    stop: int,
    n_segments: int,
    first: int,
    last: int,
) -> None:
    """Write a block after the parent's for each of the frames from `first` to `last`. A spread row enters them all.

    The frames hold neighbouring children. Each one's `split` field holds its frame, or -1 where it is to stay a leaf.
    """
    if classic is None:
        left_out(s)
        return
    arena, frames, nodes, sides = s.arena, g.frames, g.nodes, g.sides
    top, lowest, highest = stop, frames[first].node - node.child, frames[last - 1].node - node.child
    for index in range(first, last):
        frames[index].start = frames[index].stop = top
        top += room_for(nodes[frames[index].node].rows, n_segments, stop - start)
    at, end = start - 1, start + node.rows  # the row ids are dealt out as a segment's entries are
    while at < stop:
        for i in range(at + 1, end):
            side = sides[uint64(arena[uint64(i)] & LOW)]
            low = first if side == SPREAD else nodes[node.child + side].split if lowest <= side <= highest else -1
            for index in range(max(low, 0), last if side == SPREAD else low + 1):
                frame = frames[uint64(index)]
                arena[uint64(frame.stop)] = arena[uint64(i)]
                if at < start:
                    child = nodes[frame.node]
                    share = child.share if side == SPREAD else 1.0
                    g.weights[frame.stop + child.rows] = g.weights[i + node.rows] * share
                frame.stop += 1
        for index in range(first, last):
            frame = frames[index]
            n_rows = nodes[frame.node].rows
            frame.mark = (
                frame.stop + n_rows if at < start else closed(arena, frame.mark, frame.stop, arena[at] >> 32, n_rows)
            )
            frame.stop = frame.mark + 1
        at = end + node.rows * (at < start)
        end = at + 1 + (arena[at] & LOW)
    for index in range(first, last):
        frames[index].stop -= 1
