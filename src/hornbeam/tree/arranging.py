"""Putting a tree's records into their standard order."""

from typing import Any

from hornbeam.kernels.jit import inner, kernel
from hornbeam.kernels.records import Array


@inner
def copy_breadth_first(old: Any, new: Any, sources: Array) -> Any:
    """Copy what lies below node 0, depth by depth, and count the nodes, splits and points.

    `old` and `new` are each a tree's nodes, summaries, splits, points and branches. `sources` gets the old indices.
    """
    old_nodes, old_summaries, old_splits, old_points, old_branches = old
    nodes, summaries, splits, points, branches = new
    n_nodes, n_splits, n_points, done = 1, 0, 0, 0
    nodes[0], sources[0] = old_nodes[0], 0
    nodes[0].parent = -1
    while done < n_nodes:
        node = nodes[done]
        for output in range(summaries.shape[1]):
            summaries[done, output] = old_summaries[sources[done], output]
        first_child, first_split = node.child, node.split
        node.child, node.split = n_nodes, n_splits
        if node.n_children == 0:
            node.child = node.split = node.n_splits = node.fallback = node.pinned = 0
            node.gain = 0.0
        for child in range(first_child, first_child + node.n_children):
            nodes[n_nodes], sources[n_nodes] = old_nodes[child], child
            nodes[n_nodes].parent = done
            n_nodes += 1
        for index in range(first_split, first_split + node.n_splits):
            splits[n_splits], start = old_splits[index], n_points
            for point in range(old_splits[index].start, old_splits[index].stop):
                points[n_points], branches[n_points] = old_points[point], old_branches[point]
                n_points += 1
            splits[n_splits].start, splits[n_splits].stop = start, n_points
            n_splits += 1
        done += 1
    return n_nodes, n_splits, n_points


@kernel
def breadth_first(old: Any, new: Any, sources: Array) -> Any:
    return copy_breadth_first(old, new, sources)
