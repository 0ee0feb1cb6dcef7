"""The loops of cost-complexity pruning."""

import math

from numpy import uint64

from hornbeam.kernels.jit import inner, kernel
from hornbeam.kernels.records import Array


@inner
def _meld(prices: Array, links: Array, first: int, second: int) -> int:
    """Join two skew heaps with the highest price on top, and return the root. -1 is the empty heap."""
    root = last = -1
    while first >= 0 or second >= 0:
        if first < 0 or (second >= 0 and prices[second] > prices[first]):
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
def weakest_links(nodes: Array, risks: Array, prices: Array, sums: Array, links: Array) -> None:
    """Give each node the price of a leaf at which it is no longer split in the best subtree; 0 at a leaf.

    A split pays its own saving per leaf added, together with any splits below it that pay better. Those wait in a heap.
    """
    for index in range(len(nodes) - 1, -1, -1):
        node, heap = nodes[index], -1
        saving, added = risks[index], node.n_children - 1.0
        for child in range(node.child, node.child + node.n_children):
            saving -= risks[child]
            heap = _meld(prices, links, heap, child if nodes[child].n_children else -1)
        while heap >= 0 and prices[heap] * added >= saving:
            saving += sums[heap, 0]
            added += sums[heap, 1]
            heap = _meld(prices, links, links[heap, 0], links[heap, 1])
        prices[index] = max(saving / added, 0.0) if node.n_children else 0.0
        sums[index, 0], sums[index, 1], links[index, 0], links[index, 1] = saving, added, heap, -1
    for index in range(len(nodes)):
        if nodes[index].pinned:
            prices[index] = math.inf
        elif index:
            prices[index] = min(prices[index], prices[nodes[index].parent])


@kernel
def add_losses(parents: Array, answers: Array, leaves: Array, y: Array, weights: Array, sums: Array) -> None:
    """Add each row's loss, and its square, to every node on its path, as if that node were the leaf.

    `answers` has each node's loss for each true class; or in regression, a single column with its prediction.
    """
    by_class = answers.shape[1] > 1
    for row in range(len(leaves)):
        node = leaves[row]
        while node >= 0:
            at = uint64(node)
            loss = answers[at, uint64(int(y[row]))] if by_class else (y[row] - answers[at, 0]) ** 2
            sums[at, 0] += weights[row] * loss
            sums[at, 1] += weights[row] * loss * loss
            node = parents[at]
