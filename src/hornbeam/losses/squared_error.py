"""Squared error, of one target or of several."""

from typing import Any

import numpy as np

from hornbeam.losses.loss import Loss


def squared(surplus: Any, mean: Any) -> Any:
    return surplus * surplus


SQUARED_ERROR = Loss(
    name="squared_error",
    task="regression",
    divergence=squared,
    takes_several=True,
    impurity_name="variance",
    error_name="squared error",
    score_name="R²",
    formula="({y} − mean)²",
    measure=np.sqrt,
    measure_name="RMSE",
    spread_name="sd",
)
