"""Sizing a tree of medians where some targets lie far out.

A far target adds the same absolute error to every tree, however far it lies. But the default judges a split by the
share of the error that it saves, and would find none worth a leaf. So it sizes the tree on winsorised targets.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.learn.statistics import with_statistics
from hornbeam.losses.absolute_error import median
from hornbeam.tree.record import Record, SizePoint
from hornbeam.tree.tree import Tree

_REACH = 10.0  # times the upper quartile of the distances from the median
_HARM = 0.25  # of the rest of the error: less is left as it is


def _diluted(record: Record, share: float, doubt: float) -> Record:
    """The record where the errors that it measured are this share of the whole. `doubt` is that share's own error."""

    def diluted(size: SizePoint) -> SizePoint:
        assert size.validated_error is not None and size.standard_error is not None
        training, validated = (1 - share * (1 - error) for error in (size.error, size.validated_error))
        score = size.score and share * size.score
        return SizePoint(size.leaves, share * size.cp, training, validated, share * size.standard_error, score)

    own = record.estimate
    assert own
    error = math.hypot(share * own.standard_error, doubt * own.score)
    estimate = structs.replace(own, score=share * own.score, standard_error=error, baseline=share * own.baseline)
    estimate = structs.replace(estimate, ceiling=own.ceiling and share * own.ceiling)
    return structs.replace(record, sizes=tuple(map(diluted, record.sizes)), estimate=estimate)


def winsorised_if_it_helps(attempt: Callable[[Table], Tree], table: Table) -> Tree:
    """The tree's statistics and its estimate are those of the true targets."""
    y, weights = table.target, 1.0 if table.weights is None else table.weights
    distances = np.abs(y - (centre := median(y, table.weights)))
    if not distances.any():
        return attempt(table)
    reach = _REACH * np.quantile(distances[distances > 0], 0.75)
    near, excess = (weights * np.minimum(distances, reach)).sum(), weights * np.maximum(distances - reach, 0)
    if not excess.sum() > _HARM * near:
        return attempt(table)
    low, high, whole = centre - reach, centre + reach, near + excess.sum()
    clipped = attempt(replace(table, y=y.clip(low, high)))
    record = _diluted(clipped.record, float(near / whole), float(near / whole * np.linalg.norm(excess / whole)))
    tree = replace(with_statistics(clipped, table), record=record)
    if np.array_equal(tree.centres.clip(low, high), tree.centres):
        return tree
    plain = attempt(table)  # some node's median is far too, so the far targets may be a segment with splits of its own
    assert plain.record.estimate and record.estimate
    return plain if plain.record.estimate.score > record.estimate.score else tree
