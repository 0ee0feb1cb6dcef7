"""Squared error, of one target or of several."""

import numpy as np

from hornbeam.losses.loss import Loss, flat, squared

SQUARED_ERROR = Loss(
    name="squared_error",
    task="regression",
    divergence=squared,
    curvature=flat,
    takes_several=True,
    impurity_name="variance",
    error_name="squared error",
    score_name="R²",
    formula="({y} − mean)²",
    measure=np.sqrt,
    measure_name="RMSE",
    spread_name="sd",
    spread_title="standard deviation",
)
