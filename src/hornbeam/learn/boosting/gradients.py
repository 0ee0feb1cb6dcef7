"""The passes over all the rows: drawing some with their gradients, and adding a tree to their margins."""

import math
from typing import Any

from numpy import int64, uint64

from hornbeam.kernels.exponential import exp
from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.boosting.state import BLOCK, LOG, LOGIT, SOFTMAX, Boost
from hornbeam.learn.search.columns import mixed
from hornbeam.learn.search.entries import packed
from hornbeam.tree.sweeping import sweep

_EVEN = 0.25  # the part of a row's chance that does not depend on its gradient, which bounds the weight that it gets


@inline
def _blocks_of(b: Boost, part: int) -> Any:
    return range(part * len(b.drawn) // len(b.board), (part + 1) * len(b.drawn) // len(b.board))


@inner
def _begin_softmax(b: Boost, start: int, count: int) -> None:
    """A round's trees all start from the same probabilities."""
    greatest, factors = b.softmax[0, start:], b.softmax[1, start:]
    for i in range(count):
        greatest[i], factors[i] = -math.inf, 0.0
    for margin in range(len(b.margins)):
        margins = b.margins[margin, start:]
        for i in range(count):
            greatest[i] = margins[i] if margins[i] > greatest[i] else greatest[i]
    for margin in range(len(b.margins)):
        margins = b.margins[margin, start:]
        for i in range(count):
            factors[i] += exp(margins[i] - greatest[i])
    for i in range(count):
        factors[i] = 1 / factors[i]


@inner
def _differentiate(b: Boost, start: int, count: int, gradients: Array, hessians: Array) -> None:
    """Under its link, a loss's gradient is the target less the prediction, and its hessian that prediction's slope."""
    link, margin = b.settings[0].link, b.now[0].margin
    margins, y = b.margins[margin, start:], b.y[min(margin, len(b.y) - 1), start:]
    if link == SOFTMAX:
        greatest, factors = b.softmax[0, start:], b.softmax[1, start:]
        for i in range(count):
            share = exp(margins[i] - greatest[i]) * factors[i]
            gradients[i], hessians[i] = (1.0 if y[i] == margin else 0.0) - share, share * abs(1 - share)
    elif link == LOGIT:
        for i in range(count):
            share = 1 / (1 + exp(-margins[i]))
            gradients[i], hessians[i] = y[i] - share, share * (1 - share)
    elif link == LOG:
        for i in range(count):
            rate = exp(margins[i])
            gradients[i], hessians[i] = y[i] - rate, rate
    else:
        for i in range(count):
            gradients[i], hessians[i] = y[i] - margins[i], 1.0
        for i in range(count if b.settings[0].by_medians else 0):
            gradients[i] = 1.0 if gradients[i] > 0 else -1.0 if gradients[i] < 0 else 0.0


@inner
def _weigh(b: Boost, start: int, count: int, gradients: Array, factors: Array) -> None:
    """Each row's weight in this tree, which is 0 unless it is drawn."""
    share, seed, size = b.settings[0].share, b.now[0].seed, b.sizes[b.now[0].margin]
    weights = b.weights[start:] if len(b.weights) else b.ones
    if share >= 1:
        for i in range(count):
            factors[i] = weights[i]
        return
    by_gradient = b.settings[0].by_gradient
    least, slope = (share * _EVEN, share * (1 - _EVEN) / size) if by_gradient and size > 0 else (share, 0.0)
    for i in range(count):
        chance = least + slope * abs(gradients[i]) * weights[i]
        chance = chance if chance < 1 else 1.0
        luck = int64(mixed(seed, start + i) >> uint64(33)) * 2.0**-31
        factors[i] = (weights[i] / chance if by_gradient else weights[i]) if luck < chance else 0.0


@inner
def draw_rows(b: Boost, part: int) -> None:
    gradients, hessians, factors = b.scratch[part, 0], b.scratch[part, 1], b.scratch[part, 2]
    for block in _blocks_of(b, part):
        start, n_drawn = block * BLOCK, 0
        count, entries = min(BLOCK, len(b.entries) - start), b.entries[start:]
        if b.settings[0].link == SOFTMAX and b.now[0].margin == 0:
            _begin_softmax(b, start, count)
        _differentiate(b, start, count, gradients, hessians)
        _weigh(b, start, count, gradients, factors)
        for i in range(count):
            entries[uint64(n_drawn)] = i
            n_drawn += factors[i] > 0
        sizes = total = squares = 0.0
        own_gradients, own_hessians = b.gradients[0, start:], b.gradients[1, start:]
        for place in range(n_drawn):
            at = uint64(entries[place])
            gradient = own_gradients[place] = gradients[at] * factors[at]
            hessian = own_hessians[place] = hessians[at] * factors[at]
            sizes, total, squares = sizes + abs(gradient), total + hessian, squares + gradient * gradient
        b.drawn[block, 0], b.drawn[block, 1], b.drawn[block, 2], b.drawn[block, 3] = n_drawn, sizes, total, squares


@inline
def scale_within(total: float, bits: int) -> float:
    """The power of 2 that brings a sum just under so many bits."""
    return math.ldexp(1.0, bits - math.frexp(max(total, 1e-250))[1])


@inner
def gather_rows(b: Boost, n_training: int) -> int:
    """Bring the drawn rows together as the root's entries, with their amounts and masses, and count them."""
    now, root, entries, pairs = b.now[0], b.leaves[0], b.entries, b.pairs
    n_drawn = sizes = total = squares = 0.0
    for block in range(len(b.drawn)):
        n_drawn, sizes = n_drawn + b.drawn[block, 0], sizes + b.drawn[block, 1]
        total, squares = total + b.drawn[block, 2], squares + b.drawn[block, 3]
    bits = now.count_bits = math.frexp(n_drawn)[1]
    amount_scale = now.amount_scale = scale_within(sizes, 61)
    hessian_scale = now.hessian_scale = scale_within(total, 61 - bits)
    now.dispersion = squares * amount_scale * amount_scale / (max(total, 1e-250) * hessian_scale)
    b.sizes[now.margin], count, amounts, masses = sizes / n_training, 0, int64(0), int64(0)
    for block in range(len(b.drawn)):
        start = block * BLOCK
        places, gradients, hessians = entries[start:], b.gradients[0, start:], b.gradients[1, start:]
        for i in range(int(b.drawn[block, 0])):
            amount, mass = int64(gradients[i] * amount_scale), int64(hessians[i] * hessian_scale + 0.5) << bits | 1
            entries[uint64(count)] = packed(count, start + places[i])
            pairs[uint64(count)].amount, pairs[uint64(count)].mass = amount, mass
            count, amounts, masses = count + 1, amounts + amount, masses + mass
    root.amount, root.mass = amounts, masses
    return count


@inner
def update_margins(b: Boost, part: int) -> None:
    """Every row's, whether or not it was drawn. The training rows of a tree that is kept are tallied on the way."""
    now, steps, tallies, scale = b.now[0], b.steps, b.tallies[part], b.settings[0].weight_scale
    for slot in range(now.n_leaves):
        tallies[slot, 0] = tallies[slot, 1] = 0
    for block in _blocks_of(b, part):
        start = block * BLOCK
        slots, margins = b.slots[part, : min(BLOCK, b.margins.shape[1] - start)], b.margins[now.margin, start:]
        sweep(b.passes, 0, now.n_leaves - 1, b.by_column, start, slots)
        if not b.settings[0].keeps_trees:
            for i in range(len(slots)):
                margins[i] += steps[slots[i]]
        elif len(b.weights):
            weights = b.weights[start:]
            for i in range(len(slots)):
                margins[i] += steps[slots[i]]
                tallies[slots[i], 0] += 1
                tallies[slots[i], 1] += int64(weights[i] * scale) or 1
        else:
            for i in range(len(slots)):
                margins[i] += steps[slots[i]]
                tallies[slots[i], 0] += 1
