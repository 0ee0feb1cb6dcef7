"""Impurity and gain of class counts, by the engine's own scorer."""

from typing import Any

import numpy as np

from hornbeam.errors import DataError, OptionError, hint
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import loss_of
from hornbeam.learn.scoring import impurities, part_gains
from hornbeam.losses.catalogue import LOSSES

_CRITERIA = ("entropy", "gini", "misclassification", "gain_ratio")


def _checked(counts: Any, dimensions: int) -> Array:
    try:
        array = np.array(list(counts.values()) if isinstance(counts, dict) else counts, float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != dimensions or not array.size:
        example = "a count for each class, such as [5, 5]"
        branches = "each branch's count of every class, such as [[10, 3], [3, 4]]"
        raise DataError(f"Give {example if dimensions == 1 else branches}.")
    if not np.isfinite(array).all() or (array < 0).any() or not array.any():
        raise DataError("Counts must be finite and at least 0, and not all 0.")
    return array


def entropy(counts: Any) -> float:
    """The entropy of class counts or shares, in bits, with 0·log 0 = 0."""
    return float(impurities(_checked(counts, 1)[None], LOSSES["entropy"])[0])


def gini(counts: Any) -> float:
    """The chance that two rows, drawn with replacement, differ in class."""
    return float(impurities(_checked(counts, 1)[None], LOSSES["gini"])[0])


def misclassification(counts: Any) -> float:
    """The share of rows outside the commonest class."""
    return float(impurities(_checked(counts, 1)[None], LOSSES["misclassification"])[0])


def gain(branches: Any, criterion: str = "entropy") -> float:
    """The fall in impurity that a split brings, from each branch's class counts: `gain([[10, 3], [3, 4]])`."""
    if not isinstance(criterion, str):
        raise OptionError("Give only the branches, as in gain([[10, 3], [3, 4]]): the parent is their sum.")
    if criterion not in _CRITERIA:
        raise OptionError(f"criterion cannot be {criterion!r}.{hint(criterion, _CRITERIA)}")
    counts = _checked(branches, 2)
    weights = counts.sum(axis=1)
    fall = max(
        part_gains(weights, counts, weights.sum(), counts.sum(axis=0), loss_of(criterion)).sum() / weights.sum(), 0
    )
    return float(fall / (entropy(weights) or 1) if criterion == "gain_ratio" else fall)
