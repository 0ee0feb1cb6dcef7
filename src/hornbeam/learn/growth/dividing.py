"""Handing a node's block down to its children, with every segment still in order."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.search.entries import closed, column_at, row_at, segment_end
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import Search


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
        column, end = column_at(arena, at), segment_end(arena, at)
        here_header, there_header = here, there
        here += 1
        there += 1
        for i in range(at + 1, end):
            word, side = arena[uint64(i)], sides[row_at(arena, i)] == moves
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
def divide(s: Search, classic: Array | None, g: Growth, parent: Any, n_segments: int, first: int, last: int) -> bool:
    """Write a block after the parent's for each of the frames from `first` to `last`, which hold neighbouring children.

    A spread row enters them all.
    """
    if classic is None:
        return left_out(s)
    arena, frames, nodes, sides = s.arena, g.frames, g.nodes, g.sides
    node, start, stop = nodes[parent.node], parent.start, parent.stop
    top, lowest, highest = stop, frames[first].node - node.child, frames[last - 1].node - node.child
    for index in range(first, last):
        frames[index].start = frames[index].stop = top
        top += room_for(nodes[frames[index].node].rows, n_segments, stop - start)
    at, end = start - 1, start + node.rows  # the row ids are dealt out as a segment's entries are
    while at < stop:
        for i in range(at + 1, end):
            side = sides[row_at(arena, i)]
            low = first if side == SPREAD else g.child_frames[side] if lowest <= side <= highest else -1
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
            if at < start:
                frame.header = frame.stop + n_rows
            else:
                frame.header = closed(arena, frame.header, frame.stop, column_at(arena, at), n_rows)
            frame.stop = frame.header + 1
        at = end + node.rows * (at < start)
        end = segment_end(arena, at)
    for index in range(first, last):
        frames[index].stop -= 1
    return True
