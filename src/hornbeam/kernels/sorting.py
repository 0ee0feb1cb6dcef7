"""Sorting inside a kernel."""

from numpy import uint64

from hornbeam.kernels.jit import inner
from hornbeam.kernels.records import Array


@inner
def argsort(keys: Array, order: Array, spare: Array, count: int) -> None:
    """Sort the first `count` indices in `order` by their keys: stably, and in linear time if they nearly are."""
    width = 1
    while width < count:
        for start in range(0, count - width, 2 * width):
            right, stop = start + width, min(start + 2 * width, count)
            if keys[order[right - 1]] <= keys[order[right]]:
                continue
            for i in range(width):
                spare[i] = order[start + i]
            left = 0
            while left < width and right < stop:
                first, second = spare[uint64(left)], order[uint64(right)]
                swap = keys[uint64(second)] < keys[uint64(first)]
                order[uint64(left + right - width)] = second if swap else first
                left += 1 - swap
                right += swap
            for i in range(left, width):
                order[i + right - width] = spare[i]
        width *= 2
