"""Completing a tree. The search keeps only the score of the last splits, so they are found once more."""

from numpy import uint64

from hornbeam.kernels.jit import inline, inner, kernel, reference
from hornbeam.kernels.records import Array
from hornbeam.learn.optimal.frames import IN, OUT, pick
from hornbeam.learn.optimal.state import LEAF, NODES, ROW, State


@inline
def _most(sums: Array) -> int:
    most = 0
    for label in range(len(sums)):
        most = max(most, sums[label])
    return most


@inner
def _best_split(s: State, node: int, reached: Array, n_orders: int) -> int:
    """Give a node its best split, if one pays: the first order's, and the first cut. Returns the node's score."""
    now, split, lefts, rights, totals = s.now[0], s.trees[0, node], s.sums[0], s.sums[1], s.sums[2]
    gains, labels, entries, worth = s.gains[0], s.labels, s.picked, 0
    for label in range(now.n_classes):
        totals[label] = 0
    for row in range(len(reached)):
        s.marks[row] = IN if reached[row] == node else OUT
        totals[labels[row]] += gains[row] * (reached[row] == node)
        worth += s.worths[0, row] * (reached[row] == node)
    best, split.order = (worth - _most(totals)) * now.unit, LEAF
    for order in range(n_orders if best else 0):
        size, left, right = pick(s.entries[0, order], len(reached), s.marks, entries), 0, _most(totals)
        for label in range(now.n_classes):
            lefts[label], rights[label] = 0, totals[label]
        for cut in range(1, size - now.least + 1):
            passed = uint64(entries[uint64(cut - 1)] & ROW)
            own = uint64(labels[passed])
            lefts[own], rights[own] = lefts[own] + gains[passed], rights[own] - gains[passed]
            left = max(left, lefts[own])
            # The right side's gain only falls, so its last value rules out most cuts.
            if entries[uint64(cut)] < 0 and cut >= now.least and (worth - left - right) * now.unit + now.price < best:
                right = _most(rights)
                if (worth - left - right) * now.unit + now.price < best:
                    best = (worth - left - right) * now.unit + now.price
                    split.order, split.cut, split.row = order, cut, entries[uint64(cut)] & ROW
    return best


@inner
def _route(s: State, node: int, reached: Array) -> None:
    split, child = s.trees[0, node], 2 * node
    for i in range(len(reached)):
        row = s.entries[0, split.order, i] & ROW
        child = 2 * node + 1 if row == split.row else child
        reached[uint64(row)] = child if reached[uint64(row)] == node else reached[uint64(row)]


@kernel
def complete(state: State, depth: int, reached: Array) -> int:
    """Complete the best tree to this depth, and fill in each row's leaf. Returns the tree's score."""
    s, score, present = reference(state), 0, 2  # a bit for each node
    for row in range(len(reached)):
        reached[row] = 1
    for node in range(1, NODES):
        split = s.trees[0, node]
        if not present >> node & 1:
            split.order = LEAF
        elif 2 * node >= 1 << depth or split.order == LEAF:
            score += _best_split(s, node, reached, s.entries.shape[1] if depth else 0)
        else:
            score, present = score + s.now[0].price, present | 3 << 2 * node
        if split.order != LEAF:
            _route(s, node, reached)
    return score
