"""The loop of cost-complexity pruning."""

import math

from hornbeam.kernels.jit import inner, kernel
from hornbeam.kernels.records import Array


@inner
def _meld(alphas: Array, links: Array, first: int, second: int) -> int:
    """Join two skew heaps with the highest alpha on top, and return the root. -1 is the empty heap."""
    root = last = -1
    while first >= 0 or second >= 0:
        if first < 0 or (second >= 0 and alphas[second] > alphas[first]):
            first, second = second, first
        if last < 0:
            root = first
        else:
            links[last, 0] = first
        if second < 0:
            break
        last, first = first, links[first, 1]
        links[last, 1] = links[last, 0]
    return root


@kernel
def weakest_links(nodes: Array, risks: Array, alphas: Array, sums: Array, links: Array) -> None:
    """Give each node the alpha, or price of a leaf, at which it is no longer split in the best subtree; 0 at a leaf.

    A split pays its own saving per leaf added, together with any splits below it that pay better. Those wait in a heap.
    """
    for index in range(len(nodes) - 1, -1, -1):
        node, heap = nodes[index], -1
        saving, added = risks[index], node.n_children - 1.0
        for child in range(node.child, node.child + node.n_children):
            saving -= risks[child]
            heap = _meld(alphas, links, heap, child if nodes[child].n_children else -1)
        while heap >= 0 and alphas[heap] * added >= saving:
            saving += sums[heap, 0]
            added += sums[heap, 1]
            heap = _meld(alphas, links, links[heap, 0], links[heap, 1])
        alphas[index] = max(saving / added, 0.0) if node.n_children else 0.0
        sums[index, 0], sums[index, 1], links[index, 0], links[index, 1] = saving, added, heap, -1
    for index in range(len(nodes)):
        if nodes[index].pinned:
            alphas[index] = math.inf
        elif index:
            alphas[index] = min(alphas[index], alphas[nodes[index].parent])
