"""The criteria: a node's impurity, a split's gain, and cheap bounds that rule out most cuts unscored.

Gains are multiplied by weight. Functions name sums of rows by their index in `s.stats`.
"""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import (
    AMOUNTS,
    ENTROPY,
    GINI,
    MISCLASSIFICATION,
    RIGHT,
    SQUARED_ERROR,
    TOTAL,
    WEIGHT,
    Search,
)

LN2 = math.log(2)


@inner
def impurity(criterion: int, counts: Array, node: int, weight: float) -> float:
    """Of a node's class counts, per unit of weight."""
    total = 0.0
    for label in range(counts.shape[1]):
        share = counts[node, label] / weight
        if criterion == GINI:
            total += share * (1 - share)
        elif criterion == MISCLASSIFICATION:
            total = max(total, share)
        elif share > 0:
            total -= share * math.log2(share)
    return 1 - total if criterion == MISCLASSIFICATION else total


@inline
def slot_gain(criterion: int, amount: float, expected: float, weight: float) -> float:
    """One slot's term in a branch's gain. It is convex in the amount and the weight together."""
    if criterion == ENTROPY:
        return amount * math.log2(amount / expected) if amount > 0 and expected > 0 else 0.0
    return (amount - expected) ** 2 / weight if weight > 0 else 0.0


@inner
def part_gain(s: Search, part: int, whole: int) -> float:
    """How far one branch departs from the whole. A split's gain is the sum of this over its branches."""
    stats, now = s.stats, s.now[0]
    weight = stats[part, WEIGHT]
    share = weight / stats[whole, WEIGHT]
    gain = most = 0.0
    for slot in range(AMOUNTS, now.width):
        if now.criterion == MISCLASSIFICATION:
            gain, most = max(gain, stats[part, slot]), max(most, share * stats[whole, slot])
        else:
            gain += slot_gain(now.criterion, stats[part, slot], share * stats[whole, slot], weight)
    return gain - most


@inner
def combine(s: Search, result: int, first: int, sign: float, second: int) -> None:
    stats = s.stats
    for slot in range(s.now[0].width):
        stats[result, slot] = stats[first, slot] + sign * stats[second, slot]


@inner
def clear(s: Search, part: int) -> None:
    stats = s.stats
    for slot in range(s.now[0].width):
        stats[part, slot] = 0.0


@inner
def cut_gain(s: Search, left: int, whole: int) -> float:
    """The gain of a split in two. The other branch's sums are left in RIGHT."""
    combine(s, RIGHT, whole, -1.0, left)
    return max(part_gain(s, left, whole) + part_gain(s, RIGHT, whole), 0.0)


@inline
def slot_scale(criterion: int, share: float) -> float:
    """With d a slot's surplus on the left, gain <= sum(scale * d * d) * weight / (left weight * right weight).

    That is exact for Gini and squared error. For entropy it is the chi-squared divergence, which is never less.
    """
    if criterion == ENTROPY:
        return 1 / (max(share, 1e-300) * LN2)
    return 1.0


@inline
def information(part: float, whole: float) -> float:
    """One branch's term in the split information."""
    return -part * math.log2(part / whole) if part > 0 else 0.0


@inline
def screen(s: Search, whole: int, floor: float, scale: float) -> Any:
    """(curve, flat), where a cut gains more than `floor` only if its spread > curve * left * right weight + flat."""
    now = s.now[0]
    weight = s.stats[whole, WEIGHT]
    if floor < 0 or (now.criterion == MISCLASSIFICATION and now.width > AMOUNTS + 2):
        return 0.0, -math.inf
    if now.criterion == MISCLASSIFICATION:
        return 0.0, ((floor + abs(s.stats[whole, now.width - 1] - weight / 2)) / 2) ** 2
    return floor / (weight * scale), 0.0


@inline
def _spread(surplus: float, left: float, total: float) -> float:
    return surplus * surplus * total / (left * (total - left)) if 0 < left < total else math.inf


@inner
def gain_bound(s: Search, left: int, inside: int, squares: float) -> float:
    """The most that a cut can gain with the rows of `left` on its left, and any of those of `inside`.

    In regression, `squares` is the sum of the squared centred targets inside.
    """
    stats, now = s.stats, s.now[0]
    criterion, total, before, within = now.criterion, stats[TOTAL, WEIGHT], stats[left, WEIGHT], stats[inside, WEIGHT]
    if criterion == SQUARED_ERROR:
        mean, amount = stats[TOTAL, AMOUNTS] / total, stats[inside, AMOUNTS]
        start = stats[left, AMOUNTS] - mean * before
        end = start + amount - mean * within
        error = max(squares - amount * amount / within, 0.0) + 1e-12 * squares
        stray = math.sqrt(within * error) / 2  # the furthest that a running sum gets from the straight line
        tight = max(_spread(abs(start) + stray, before, total), _spread(abs(end) + stray, before + within, total))
        sides = slot_gain(GINI, start, 0.0, before) + slot_gain(GINI, end, 0.0, total - before - within)
        return min(tight, sides + error + (end - start) ** 2 / within)  # as if each row inside had its own leaf
    bound = most_left = most_right = most = 0.0
    for slot in range(AMOUNTS, now.width):
        whole, here, own = stats[TOTAL, slot], stats[left, slot], stats[inside, slot]
        if criterion == MISCLASSIFICATION:
            most_left, most_right, most = max(most_left, here + own), max(most_right, whole - here), max(most, whole)
            continue
        share, best = whole / total, -math.inf
        for corner in range(4):  # a convex term is greatest with none or all of the class, and none or all of the rest
            amount = here + own * (corner & 1)
            weight = before + own * (corner & 1) + (within - own) * (corner >> 1)
            gain = slot_gain(criterion, amount, share * weight, weight)
            best = max(best, gain + slot_gain(criterion, whole - amount, share * (total - weight), total - weight))
        bound += best
    return bound + most_left + most_right - most
