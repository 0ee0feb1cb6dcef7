"""Putting a tree's records into their standard order."""

from typing import Any

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array


@kernel
def breadth_first(nodes: Array, splits: Array, node_order: Array, split_order: Array, point_order: Array) -> Any:
    """List the nodes below node 0 level by level, with their splits and points, and count the three.

    The links in `nodes` and `splits` are rewritten for the new order.
    """
    n_nodes, n_splits, n_points = 1, 0, 0
    node_order[0] = 0
    nodes[0].parent = -1
    done = 0
    while done < n_nodes:
        node = nodes[node_order[done]]
        first_child, first_split = node.child, node.split
        node.child, node.split = n_nodes, n_splits
        if node.n_children == 0:
            node.child = node.split = node.n_splits = node.fallback = node.pinned = 0
            node.gain = 0.0
        for child in range(first_child, first_child + node.n_children):
            nodes[child].parent = done
            node_order[n_nodes] = child
            n_nodes += 1
        for index in range(first_split, first_split + node.n_splits):
            split_order[n_splits] = index
            n_splits += 1
            start = n_points
            for point in range(splits[index].start, splits[index].stop):
                point_order[n_points] = point
                n_points += 1
            splits[index].start, splits[index].stop = start, n_points
        done += 1
    return n_nodes, n_splits, n_points
