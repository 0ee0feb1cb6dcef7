"""Choosing the number of terms from held-out losses, and what the model of that size may claim."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.validation.held_out import PARTS, SMOOTH, WEIGHT
from hornbeam.learn.validation.schemes import effective_rows
from hornbeam.tree.links import linked
from hornbeam.tree.record import Estimate

MOST_TERMS = 64  # unless `max_terms` says otherwise
PENALTY = 0.02  # as the default tree's, for multiplying the terms by e
_FAINT = 0.2  # where the best model saves less of the loss, the penalty falls in step
_EVIDENCE = 4.0  # noise seldom makes the held-out rows e to this power likelier than the lone leaf does
REACH, _LEAST_REACH = 1.6, 12


def ladder(most_terms: int) -> list[int]:
    """The numbers of terms that are tried: each of the first few, and then a fifth more each time."""
    sizes = [0]
    while sizes[-1] < most_terms:
        sizes.append(min(sizes[-1] + max(sizes[-1] // 5, 1), most_terms))
    return sizes


class Validation:
    """The folds' models of some sizes, the first of which is the lone leaf."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.sizes, self.margins = scorer, list[int](), list[Array]()
        self.curve = np.empty((0, PARTS, WEIGHT + 1))  # sizes x parts x measures
        held_out = np.unique(np.concatenate([rows for _, rows in scorer.folds]))
        self.n_held_out = effective_rows(scorer.table, held_out)

    def add(self, sizes: list[int], margins: Array) -> None:
        """`margins` is sizes x the rows that the scorer's folds hold out."""
        self.sizes += sizes
        self.margins.extend(margins)
        self.curve = np.concatenate([self.curve, [self.scorer.losses(self._values(own)) for own in margins]])

    @property
    def reach(self) -> float:
        """The most terms that are worth trying, by what is known so far."""
        return max(REACH * self.sizes[self.best()] + 3, _LEAST_REACH) if self.sizes else _LEAST_REACH

    def _values(self, margins: Array) -> Array:
        return linked(margins[:, None], self.scorer.baseline.link)

    @property
    def saved(self) -> float:
        """The share of the lone leaf's loss that the best size saves."""
        losses = self.curve[..., SMOOTH].sum(axis=1)
        return float(1 - losses.min() / losses[0]) if losses[0] else 0.0

    def totals(self, without: int | None = None) -> Array:
        """By size, the loss and the penalty, on every part or all but one. Infinite where it may be luck."""
        curve = self.curve[:, np.arange(PARTS) != without].sum(axis=1)
        lone, weight = curve[0, SMOOTH], curve[0, WEIGHT]
        if not weight or not lone:
            return np.full(len(curve), np.inf)
        losses = curve[:, SMOOTH] / lone
        least = min(max(losses.min(), 1e-4), 1.0)
        penalty = PENALTY * np.sqrt(least * (1 - least) * min((1 - least) / _FAINT, 1))
        evidence = self.n_held_out * (1 - losses) * (lone / weight if self.scorer.baseline.is_classifier else 0.5)
        return np.where(evidence > _EVIDENCE, losses + penalty * np.log1p(self.sizes), np.inf)

    def best(self, without: int | None = None) -> int:
        return int(self.totals(without).argmin())

    def estimate(self, method: str) -> Estimate:
        """Each part is scored at the size that the others choose."""
        steps = np.array([self.best(part) for part in range(PARTS)])
        margins = np.choose(self.scorer.parts, [self.margins[step] for step in steps])
        return self.scorer.estimate(self.curve[steps, np.arange(PARTS)], self._values(margins), method)
