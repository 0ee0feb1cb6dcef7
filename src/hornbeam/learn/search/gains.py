"""Scoring under any loss: a node's impurity and a split's gain. Gains are multiplied by weight."""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import AMOUNTS, MISCLASSIFICATION, RIGHT, WEIGHT, Search
from hornbeam.learn.search.sums import combine
from hornbeam.losses.catalogue import LOSSES
from hornbeam.losses.loss import flat, squared


def _either(code: int, function: Any, otherwise: Any) -> Any:
    if function.__code__.co_argcount == 1:
        return lambda loss, mean: function(mean) if loss == code else otherwise(loss, mean)
    return lambda loss, surplus, mean: function(surplus, mean) if loss == code else otherwise(loss, surplus, mean)


def _by_loss(name: str, usual: Any) -> Any:
    """The losses' functions of this name as one, which takes a loss's code first. `usual` is squared error's."""
    functions = [getattr(loss, name) for loss in LOSSES.values()]
    for function in set(functions):
        inline(function)
    chosen = inline(usual)
    for code, function in reversed(list(enumerate(functions))):
        chosen = chosen if function in (squared, flat) else inline(_either(code, function, chosen))
    return chosen


divergence = _by_loss("divergence", lambda loss, surplus, mean: squared(surplus, mean))
curvature = _by_loss("curvature", lambda loss, mean: flat(mean))


@inner
def class_impurity(loss: int, counts: Array, node: int, weight: float) -> float:
    """Of a node's class counts, per unit of weight."""
    total = most = 0.0
    for label in range(counts.shape[1]):
        share = counts[node, label] / weight
        if share > 0:
            total += share * divergence(loss, 1 - share, share) + (1 - share) * divergence(loss, -share, share)
            most = max(most, share)
    return 1 - most if loss == MISCLASSIFICATION else total


@inner
def _largest(s: Search, part: int) -> float:
    """The weight of the commonest class."""
    amounts, most = s.stats[part, AMOUNTS:], 0.0
    for slot in range(s.now[0].width - AMOUNTS):
        most = max(most, amounts[slot])
    return most


@inline
def _per(weight: float) -> float:
    return 1 / weight if weight > 0 else 0.0


@inner
def part_gain(s: Search, part: int, whole: int) -> float:
    """How far one branch departs from the whole. A split's gain is the sum of this over its branches."""
    stats, loss, centres = s.stats, s.now[0].loss, s.centres
    weight, per_whole = max(stats[part, WEIGHT], 0.0), 1 / stats[whole, WEIGHT]
    if loss == MISCLASSIFICATION:
        return _largest(s, part) - _largest(s, whole) * weight * per_whole
    gain, per_part, own, both = 0.0, _per(weight), stats[part, AMOUNTS:], stats[whole, AMOUNTS:]
    for slot in range(s.now[0].width - AMOUNTS):
        mean = both[slot] * per_whole
        gain += divergence(loss, own[slot] * per_part - mean, mean + centres[slot])
    return gain * weight


@inner
def cut_gain(s: Search, left: int, whole: int) -> float:
    """The gain of a split in two. The other branch's sums are left in RIGHT.

    This is `part_gain` of both branches in one loop, where their logarithms overlap: a tenth of a fit by entropy.
    """
    combine(s, RIGHT, whole, -1.0, left)
    stats, loss, centres = s.stats, s.now[0].loss, s.centres
    if loss == MISCLASSIFICATION:
        return max(_largest(s, left) + _largest(s, RIGHT) - _largest(s, whole), 0.0)
    lefts, rights, both = stats[left, AMOUNTS:], stats[RIGHT, AMOUNTS:], stats[whole, AMOUNTS:]
    per_left, per_right, per_whole = _per(stats[left, WEIGHT]), _per(stats[RIGHT, WEIGHT]), 1 / stats[whole, WEIGHT]
    on_left = on_right = 0.0
    for slot in range(s.now[0].width - AMOUNTS):
        mean = both[slot] * per_whole
        on_left += divergence(loss, lefts[slot] * per_left - mean, mean + centres[slot])
        on_right += divergence(loss, rights[slot] * per_right - mean, mean + centres[slot])
    return max(on_left * stats[left, WEIGHT] + on_right * stats[RIGHT, WEIGHT], 0.0)


@inline
def information(part: float, whole: float) -> float:
    """One branch's term in the split information."""
    return -part * math.log2(part / whole) if part > 0 else 0.0


@inline
def screen(s: Search, whole: int, floor: float, scale: float) -> Any:
    """(curve, flat), where a cut gains more than `floor` only if its spread > curve * left * right weight + flat.

    With d a slot's surplus on the left, the spread is the sum of curvature * d * d. `scale` is a factor kept out of it.
    """
    now = s.now[0]
    weight = s.stats[whole, WEIGHT]
    if floor < 0 or (now.loss == MISCLASSIFICATION and now.width > AMOUNTS + 2):
        return 0.0, -math.inf
    if now.loss == MISCLASSIFICATION:
        return 0.0, ((floor + abs(s.stats[whole, now.width - 1] - weight / 2)) / 2) ** 2
    return floor / (weight * scale), 0.0
