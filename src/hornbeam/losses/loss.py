"""What the engine asks of a loss.

Most losses are Bregman divergences. The best value for some rows is then their mean, and a split gains the divergence
of each branch's mean from the node's, times the branch's weight. So sums of rows are all that a search needs. Classes
are treated as one 0/1 target each.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hornbeam.kernels.records import Array


def mean(y: Array, weights: Array | None) -> Array:
    """Exact where the values are all equal."""
    return y[0] + np.average(y - y[0], axis=0, weights=weights)


def squared(surplus: Any, mean: Any) -> Any:
    return surplus * surplus


def flat(mean: float) -> float:
    return 1.0


def unbounded(mean: float) -> float:
    return math.inf


@dataclass(frozen=True, kw_only=True)
class Loss:
    """`divergence` and `curvature` are compiled into the kernels, so they hold nothing but arithmetic."""

    name: str  # as `criterion`
    task: Literal["classification", "regression"]
    # (surplus, mean): what predicting `mean` loses on the value `mean + surplus`. In regression it takes arrays too.
    # It must be finite for every target that is allowed, and for a value that rounds to 0.
    divergence: Callable[[Any, Any], Any]
    # (mean): a factor that puts the squared surplus at or above the divergence. It rules out most cuts unscored.
    # Where there is none, every cut is scored.
    curvature: Callable[[float], float] = unbounded
    centre: Callable[[Array, Array | None], Array] = mean  # (y, weights): the value that loses least
    is_additive: bool = True  # sums of rows give the gain, so histograms and Dask can be used
    needs_positive: bool = False  # no target may be negative, and no branch may have only zeros
    takes_several: bool = False  # targets, which only squared error can
    of_counts: bool = False  # the default sizes a tree by its events, and values are shown as rates

    # Its words. Those that are left out are a classifier's.
    impurity_name: str
    error_name: str = "errors"
    score_name: str = "accuracy"  # in regression, of the share of the lone leaf's error that is saved
    centre_name: str = "mean"
    formula: str = ""  # of one row's loss, in which {y} stands for the target
    # The usual figure for a mean loss, which is `measure` of it; and that figure's name where it is about the centre.
    measure: Callable[[Any], Any] = np.positive
    measure_name: str = "accuracy"
    spread_name: str = ""
    spread_title: str = ""  # spelt out

    @property
    def is_quadratic(self) -> bool:
        return self.divergence is squared

    def errors(self, y: Array, predictions: Array) -> Array:
        """In regression, by row and target."""
        return self.divergence(y - predictions, predictions)
