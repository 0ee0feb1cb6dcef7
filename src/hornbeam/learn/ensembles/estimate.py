"""What an ensemble may claim, from its predictions of rows that it has not seen."""

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.estimate import estimate_of
from hornbeam.learn.validation import held_out
from hornbeam.learn.validation.folds import Fold
from hornbeam.learn.validation.held_out import PARTS
from hornbeam.learn.validation.ranking import mean_area
from hornbeam.learn.validation.schemes import parts_of, slices_of
from hornbeam.tree.record import Estimate
from hornbeam.tree.tree import Tree


class Scorer:
    """Scores values for the folds' held-out rows, one fold after another, with the measures of `held_out.py`."""

    def __init__(self, baseline: Tree, table: Table, folds: list[Fold], class_shares: Array | None) -> None:
        self.baseline, self.table, self.folds = baseline, table, folds
        rows = np.concatenate([rows for _, rows in folds])
        self.y, self.parts = (
            table.target[rows],
            parts_of(table, folds)[rows] if len(folds) > 1 else slices_of(table, folds)[rows],
        )
        self.weights = self.natural = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        self.unit = float(baseline.nodes["impurity"][0]) or 1.0
        if baseline.is_classifier:
            shares = np.ones(table.schema.n_classes) if class_shares is None else class_shares
            self.natural = self.weights * shares[self.y]
            self.lone = (self.y != baseline.decide(baseline.counts * shares)[0]).astype(float)
        else:
            self.y = self.y.reshape(len(rows), -1)
            trained = [
                (table.target[train], None if table.weights is None else table.weights[train]) for train, _ in folds
            ]
            centres = [baseline.loss.centre(*own) if len(own[0]) else baseline.centres[0] for own in trained]
            self.lone = self._misses(
                np.repeat(np.reshape(centres, (len(folds), -1)), [len(rows) for _, rows in folds], axis=0)
            )

    def _misses(self, values: Array) -> Array:
        if not self.baseline.is_classifier:
            if self.baseline.loss.needs_positive:  # rows without an event give a rate of 0, which no score survives
                values = np.where(values > 0, values, self.baseline.centres[0] / self.table.n_rows)
            return self.baseline.errors(self.y, values) / self.unit
        return (self.baseline.decide(values) != self.y).astype(float)

    def losses(self, values: Array) -> Array:
        """Parts x measures. SMOOTH is the loss that boosting minimises, and classes are decided under any priors."""
        scale, sums = self.baseline.policy.class_scale, np.zeros((PARTS, held_out.WEIGHT + 1))
        smooth = misses = self._misses(values * scale if scale else values)
        if self.baseline.is_classifier:
            smooth = -np.log(np.maximum(values[np.arange(len(values)), self.y], held_out.SUREST))
        sums[:, held_out.SMOOTH] = np.bincount(self.parts, self.weights * smooth, PARTS)
        amounts = misses, self.lone, misses**2, misses * self.lone, self.lone**2, 1.0
        for measure, amount in enumerate(amounts, held_out.MISSES):
            sums[:, measure] = np.bincount(self.parts, self.natural * amount, PARTS)
        return sums

    def estimate(self, losses: Array, values: Array, method: str) -> Estimate:
        estimate = estimate_of(losses, self.baseline, self.table, self.folds, method)
        if self.table.schema.n_classes != 2:
            return estimate
        ends, counts = np.cumsum([len(rows) for _, rows in self.folds])[:-1], np.eye(2)[self.y] * self.weights[:, None]
        folds = zip(np.split(values[:, 1] / values.sum(axis=1), ends), np.split(counts, ends), strict=True)
        return structs.replace(estimate, auc=mean_area(list(folds)))
