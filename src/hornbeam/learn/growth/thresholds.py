"""The threshold that stands for a cut between two values."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.growth.decimals import shortest_between

_SLACK = 0.01  # of the gap
_TIME_UNITS = (86_400e6, 3_600e6, 60e6, 1e6, 1e3, 1.0)  # in microseconds


def shortest_cuts(lows: Array, highs: Array, slack: float = _SLACK) -> Array:
    cuts = np.empty(len(lows))
    if shortest_between(lows, highs, slack, cuts):
        rounded = np.array([float(f"{cut:.15g}") for cut in cuts.tolist()])
        return np.where((lows <= rounded) & (rounded < highs), rounded, cuts)
    return cuts


def _round_moments(lows: Array, highs: Array) -> Array:
    """The midpoint, moved down to the start of the largest unit of time that keeps it in the gap."""
    middles = lows / 2 + highs / 2
    cuts = lows.copy()
    for unit in reversed(_TIME_UNITS):
        rounded = np.floor(middles / unit) * unit
        cuts = np.where(rounded >= lows, rounded, cuts)
    return cuts


def cuts_between(lows: Array, highs: Array, kind: str) -> Array:
    """For a column of this kind, thresholds that are at least the lows and below the highs."""
    if kind == "number":
        return shortest_cuts(lows, highs)
    return _round_moments(lows, highs) if kind in ("datetime", "time") else np.floor(lows / 2 + highs / 2)
