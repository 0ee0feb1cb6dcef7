"""Finding a row that is like another."""

from numpy import int16, uint64

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array


@kernel
def nearest_of(places: Array, farthest: Array, rows: Array, candidates: Array, nearest: Array) -> None:
    """For each row, the nearest of its candidates. `places` is row x column, and a column adds at most `farthest`."""
    for i in range(len(rows)):
        own, least = places[uint64(rows[i])], 1 << 62
        for candidate in candidates[i]:
            other, distance = places[uint64(candidate)], 0
            for column in range(len(own)):
                distance += int(min(int16(abs(own[column] - other[column])), farthest[column]))
            nearest[i], least = (candidate, distance) if distance < least else (nearest[i], least)
