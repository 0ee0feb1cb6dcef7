"""Poisson deviance, for counts. A count with an exposure is a rate, weighted by that exposure."""

from typing import Any

import numpy as np

from hornbeam.losses.loss import Loss

_TINY = 1e-200  # in the place of a rate of 0, which would be infinitely wrong
_ALL_BUT_ALL = -1 + 2.0**-53  # so that 0 log 0 is 0


def _half_deviance(surplus: Any, mean: Any) -> Any:
    return (mean + surplus) * np.log1p(np.maximum(surplus / (mean + _TINY), _ALL_BUT_ALL)) - surplus


def _pearson(mean: float) -> float:
    return 1 / max(mean, _TINY)


POISSON = Loss(
    name="poisson",
    task="regression",
    divergence=_half_deviance,
    curvature=_pearson,
    needs_positive=True,
    impurity_name="half deviance",
    error_name="Poisson deviance",
    score_name="D²",
    centre_name="rate",
    formula="({y}·ln({y}/rate) − {y} + rate)",
    measure=lambda half: 2 * half,
    measure_name="deviance",
    of_counts=True,
)
