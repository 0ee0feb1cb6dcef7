"""Choosing the number of terms from held-out losses, and what the model of that size may claim."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.auto.sizing import EVIDENCE, penalty_factor
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.validation.held_out import PARTS, SMOOTH, WEIGHT
from hornbeam.learn.validation.schemes import effective_rows
from hornbeam.tree.links import linked
from hornbeam.tree.record import Estimate

MOST_TERMS = 64  # unless `max_terms` says otherwise
PENALTIES = {"classification": 0.012, "regression": 0.02}  # for multiplying the terms by e, as the default tree's are
_REACH, _LEAST_REACH = 1.75, 16  # sizes are tried up to so many times the best so far, since a curve has plateaus


def ladder(most_terms: int) -> list[int]:
    """The numbers of terms that are tried: each of the first few, and then a fifth more each time."""
    sizes = [0]
    while sizes[-1] < most_terms:
        sizes.append(min(sizes[-1] + max(sizes[-1] // 5, 1), most_terms))
    return sizes


class Validation:
    """The folds' models of some sizes, the first of which is the lone leaf.

    `answers` are the teachers' for the held-out rows, if any taught. They have less noise than the rows' own targets,
    so a size is judged by the mean of the two. The estimate, and the evidence for any terms at all, are the targets'.
    """

    def __init__(self, scorer: Scorer, answers: Array | None) -> None:
        self.scorer, self.sizes, self.margins = scorer, list[int](), list[Array]()
        self.curve = np.empty((0, PARTS, WEIGHT + 1))  # sizes x parts x measures
        self.shifts = np.empty((0, PARTS))  # of the loss, as the targets move halfway to the answers
        self._pulls = scorer.weights * (0.0 if answers is None else (scorer.y.ravel() - answers) / 2)
        held_out = np.unique(np.concatenate([rows for _, rows in scorer.folds]))
        self.n_held_out = effective_rows(scorer.table, held_out)

    def _values(self, margins: Array) -> Array:
        return linked(margins[:, None], self.scorer.baseline.link)

    def add(self, sizes: list[int], margins: Array) -> None:
        """`margins` is sizes x the rows that the scorer's folds hold out."""
        scorer, baseline = self.scorer, self.scorer.baseline
        self.sizes += sizes
        self.margins.extend(margins)
        self.curve = np.concatenate([self.curve, [scorer.losses(self._values(own)) for own in margins]])
        # A deviance depends on both the target and the margin only through their product.
        factor = 1.0 if baseline.is_classifier else (1 + baseline.loss.is_quadratic) / scorer.unit
        shifts = [np.bincount(scorer.parts, self._pulls * (own - self.margins[0]), PARTS) for own in margins]
        self.shifts = np.concatenate([self.shifts, factor * np.array(shifts)])

    @property
    def reach(self) -> float:
        """The most terms that are worth trying, by what is known so far."""
        return max(_REACH * self.sizes[self.best()], _LEAST_REACH) if self.sizes else _LEAST_REACH

    @property
    def saved(self) -> float:
        """The share of the lone leaf's loss that the best size saves."""
        losses = self.curve[..., SMOOTH].sum(axis=1)
        return float(1 - losses.min() / losses[0]) if losses[0] else 0.0

    def totals(self, without: int | None = None, *, guided: bool = True) -> Array:
        """By size, the loss and the penalty, on every part or all but one. Infinite where it may be luck."""
        curve = self.curve[:, parts := np.arange(PARTS) != without].sum(axis=1)
        lone, weight = curve[0, SMOOTH], curve[0, WEIGHT]
        if not weight or not lone:
            return np.full(len(curve), np.inf)
        losses = curve[:, SMOOTH] / lone
        penalty = PENALTIES[self.scorer.baseline.loss.task] * penalty_factor(losses)
        totals = losses + guided * self.shifts[:, parts].sum(axis=1) / lone + penalty * np.log1p(self.sizes)
        evidence = self.n_held_out * (1 - losses) * (lone / weight if self.scorer.baseline.is_classifier else 0.5)
        return np.where(evidence > EVIDENCE, totals, np.inf)

    def best(self, without: int | None = None) -> int:
        return int(self.totals(without).argmin())

    def beats(self, other: "Validation") -> bool:
        """On the rows' own targets: in all, or in every part but one, which a single far row can decide."""
        ours, theirs = (own.totals(guided=False) for own in (self, other))
        wins = self.curve[ours.argmin(), :, SMOOTH] < other.curve[theirs.argmin(), :, SMOOTH]
        return bool(ours.min() < theirs.min() or wins.sum() >= PARTS - 1)

    def estimate(self, method: str) -> Estimate:
        """Each part is scored at the size that the others choose."""
        steps = np.array([self.best(part) for part in range(PARTS)])
        margins = np.choose(self.scorer.parts, [self.margins[step] for step in steps])
        return self.scorer.estimate(self.curve[steps, np.arange(PARTS)], self._values(margins), method)
