"""Absolute error, whose best value is the median. Sums cannot give that, so `search/medians.py` searches it."""

from typing import Any

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.losses.loss import Loss

HALF = 0.5 - 1e-10, 0.5 + 1e-10  # shares of the weight that differ from a half by rounding alone


def _distance(surplus: Any, mean: Any) -> Any:
    return abs(surplus)


def median(y: Array, weights: Array | None) -> Array:
    """Midway between two values, where just half of the weight lies on each side."""
    order = np.argsort(y)
    passed = np.arange(1, len(y) + 1) if weights is None else np.cumsum(weights[order])
    low, high = y[order[np.searchsorted(passed, passed[-1] * np.array(HALF))]]
    return low / 2 + high / 2


ABSOLUTE_ERROR = Loss(
    name="absolute_error",
    task="regression",
    divergence=_distance,
    centre=median,
    is_additive=False,
    impurity_name="absolute error",
    error_name="absolute error",
    score_name="D²",
    centre_name="median",
    formula="|{y} − median|",
    measure_name="MAE",
    spread_name="MAE",
    spread_title="mean absolute error about the median",
)
