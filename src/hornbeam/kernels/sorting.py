"""Sorting inside a kernel."""

import math

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import Array

_FEW = 24  # keys, which insertion sorts soonest


@inline
def _insert(keys: Array, order: Array, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        index, at = order[uint64(i)], i
        while at > start and keys[uint64(order[uint64(at - 1)])] > keys[uint64(index)]:
            order[uint64(at)] = order[uint64(at - 1)]
            at -= 1
        order[uint64(at)] = index


@inner
def merge_sort(keys: Array, order: Array, spare: Array, first: int, last: int) -> None:
    """Sort the indices in `order[first:last]` by their keys: stably, and in linear time if they nearly are."""
    for start in range(first, last, _FEW):
        _insert(keys, order, start, min(start + _FEW, last))
    width = _FEW
    while width < last - first:
        for start in range(first, last - width, 2 * width):
            left, right, stop = 0, start + width, min(start + 2 * width, last)
            if keys[order[right - 1]] <= keys[order[right]]:
                continue
            for i in range(width):
                spare[uint64(i)] = order[uint64(start + i)]
            while left < width:
                swap = right < stop and keys[uint64(order[uint64(right)])] < keys[uint64(spare[uint64(left)])]
                order[uint64(left + right - width)] = order[uint64(right)] if swap else spare[uint64(left)]
                left += 1 - swap
                right += swap
        width *= 2


@inner
def argsort(keys: Array, order: Array, spare: Array, count: int) -> None:
    """As `merge_sort` on the first `count` indices, sooner where keys are spread evenly. `spare` holds twice as many.

    The keys are first dealt into as many equal ranges as there are keys.
    """
    low, high = math.inf, -math.inf
    for i in range(count):
        low, high = min(low, keys[uint64(order[i])]), max(high, keys[uint64(order[i])])
    scale = (count - 1) / (high - low)
    if count > _FEW and 0 < scale < math.inf:
        for i in range(count):
            spare[i], spare[uint64(count + i)] = 0, order[i]
        for i in range(count):
            spare[uint64(int((keys[uint64(order[i])] - low) * scale))] += 1
        start = fullest = 0
        for i in range(count):
            fullest = max(fullest, spare[i])
            spare[i], start = start, start + spare[i]
        for i in range(count, 2 * count):
            place = uint64(int((keys[uint64(spare[uint64(i)])] - low) * scale))
            order[uint64(spare[place])] = spare[uint64(i)]
            spare[place] += 1
        if fullest <= _FEW:
            _insert(keys, order, 0, count)
            return
    merge_sort(keys, order, spare, 0, count)
