"""How well some merits rank one class above the other."""

import numpy as np

from hornbeam.kernels.records import Array


def area_under_roc(merits: Array, positives: Array, negatives: Array) -> float:
    """The chance that a positive row outranks a negative one, with half for a tie. Each merit has weights of both."""
    ranks = np.unique(merits, return_inverse=True)[1]
    positives, negatives = np.bincount(ranks, positives), np.bincount(ranks, negatives)
    return float(positives / positives.sum() @ (np.cumsum(negatives) - negatives / 2) / negatives.sum())


def mean_area(folds: list[tuple[Array, Array]]) -> float | None:
    """Over the folds that have both classes, each as merits and as merits x class weights.

    Pooled, the folds' differing base rates would rank the rows backwards.
    """
    areas = [area_under_roc(merits, counts[:, 1], counts[:, 0]) for merits, counts in folds if counts.any(axis=0).all()]
    return float(np.mean(areas)) if areas else None
