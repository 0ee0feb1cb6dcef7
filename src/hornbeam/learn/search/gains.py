"""Scoring under any loss: a node's impurity and a split's gain. Gains are multiplied by weight."""

import math
from collections.abc import Callable
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array
from hornbeam.learn.search.state import AMOUNTS, MISCLASSIFICATION, RIGHT, WEIGHT, Search
from hornbeam.learn.search.sums import combine
from hornbeam.losses.catalogue import LOSSES


def _either(code: int, function: Callable[..., float], otherwise: Callable[..., float]) -> Callable[..., float]:
    def of_two(loss: int, first: float, second: float) -> float:
        return function(first, second) if loss == code else otherwise(loss, first, second)

    def of_one(loss: int, first: float) -> float:
        return function(first) if loss == code else otherwise(loss, first)

    return inline(of_two if function.__code__.co_argcount == 2 else of_one)


def _by_loss(functions: list[Callable[..., float]], usual: Callable[..., float]) -> Callable[..., float]:
    """One function that takes a loss's code first. `usual` is that already for the losses that share the first's."""
    for function in set(functions):
        inline(function)
    for code, function in enumerate(functions):
        usual = usual if function is functions[0] else _either(code, function, usual)
    return usual


_DIVERGENCES, _CURVATURES = ([getattr(loss, name) for loss in LOSSES.values()] for name in ("divergence", "curvature"))
_first_divergence, _first_curvature = _DIVERGENCES[0], _CURVATURES[0]
divergence = _by_loss(_DIVERGENCES, inline(lambda loss, surplus, mean: _first_divergence(surplus, mean)))
curvature = _by_loss(_CURVATURES, inline(lambda loss, mean: _first_curvature(mean)))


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
def part_gain(s: Search, part: int, whole: int) -> float:
    """How far one branch departs from the whole. A split's gain is the sum of this over its branches."""
    stats, now, centres = s.stats, s.now[0], s.centres
    weight, loss = stats[part, WEIGHT], now.loss
    per_part, per_whole = 1 / weight, 1 / stats[whole, WEIGHT]
    gain = most = 0.0
    if loss == MISCLASSIFICATION:
        for slot in range(AMOUNTS, now.width):
            gain, most = max(gain, stats[part, slot]), max(most, stats[whole, slot])
        return gain - most * weight * per_whole
    for slot in range(AMOUNTS, now.width if weight > 0 else 0):
        mean = stats[whole, slot] * per_whole
        gain += divergence(loss, stats[part, slot] * per_part - mean, mean + centres[slot - AMOUNTS])
    return gain * weight


@inner
def cut_gain(s: Search, left: int, whole: int) -> float:
    """The gain of a split in two. The other branch's sums are left in RIGHT."""
    combine(s, RIGHT, whole, -1.0, left)
    return max(part_gain(s, left, whole) + part_gain(s, RIGHT, whole), 0.0)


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
