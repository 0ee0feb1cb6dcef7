"""Choosing boosting's rounds: the folds advance together, until their held-out loss has stopped falling."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.boosting.booster import Binned, Booster, Recipe
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.validation.held_out import PARTS, SMOOTH
from hornbeam.notices import progress
from hornbeam.threads import drain
from hornbeam.tree.links import linked
from hornbeam.tree.record import Estimate

MOST_ROUNDS = 2000
_GROWTH, _LEAST_STEP = 1.2, 5  # from one look at the held-out rows to the next
_WORTHWHILE = 1e-4  # of the first loss: a smaller fall is not worth more trees


class Trial:
    """A recipe on every fold, and on any `others` sets of rows, for up to `most` rounds.

    It goes on for half as long again after the best round, or if `hasty` only to the next look.
    """

    def __init__(
        self,
        binned: Binned,
        recipe: Recipe,
        scorer: Scorer,
        most: int,
        others: Sequence[Array] = (),
        *,
        hasty: bool = False,
    ) -> None:
        self.scorer, self.link, self.threads, self.most = scorer, binned.link, binned.problem.threads, most
        self.patience = (1.0, 1.0) if hasty else (1.5, 1 / recipe.learning_rate)
        row_sets = [*(train for train, _ in scorer.folds), *others]
        each = max(self.threads // len(row_sets), 1)
        self.boosters = [Booster(binned, recipe, each, rows, seed) for seed, rows in enumerate(row_sets, 1)]
        self.rounds: list[int] = []  # by look
        self.losses: list[Array] = []  # by look: parts x measures
        self.margins: list[Array] = []  # each booster's, at the best look

    def _held_out_values(self, margins: list[Array]) -> Array:
        held_out = [own[:, rows] for own, (_, rows) in zip(margins, self.scorer.folds, strict=False)]
        return linked(np.concatenate(held_out, axis=1).T, self.link)

    def look(self, rounds: int) -> None:
        def advance(booster: Booster) -> list[Booster]:
            progress("Boosting on folds", booster.boost.now["n_grown"][0] / len(booster.base) / self.most)
            return [booster] * booster.advance(rounds)

        with ExitStack() as stack:
            for booster in self.boosters:
                stack.enter_context(booster.helped())
            drain(advance, self.boosters, self.threads)
        margins = [booster.margins for booster in self.boosters]
        self.rounds.append(rounds)
        self.losses.append(self.scorer.losses(self._held_out_values(margins)))
        if self.best_rounds == rounds:
            self.margins = [own.copy() for own in margins]

    def _best(self, without: int | None = None) -> int:
        """The last look that clearly lowered the loss, judged on every part or on all but one."""
        curve, best = np.array(self.losses)[:, np.arange(PARTS) != without, SMOOTH].sum(axis=1).tolist(), 0
        for look, loss in enumerate(curve):
            best = look if loss < curve[best] - _WORTHWHILE * curve[0] else best
        return best

    @property
    def best_rounds(self) -> int:
        return self.rounds[self._best()]

    @property
    def saved(self) -> float:
        """The share of the held-out loss that the best round saves, against no tree."""
        starts = [np.broadcast_to(booster.base[:, None], booster.margins.shape) for booster in self.boosters]
        lone = self.scorer.losses(self._held_out_values(starts))[:, SMOOTH].sum()
        return max(1 - float(self.losses[self._best()][:, SMOOTH].sum() / lone), 0.0) if lone > 0 else 0.0

    def run(self) -> None:
        self.look(1)
        while (done := self.rounds[-1]) < min(self.patience[0] * self.best_rounds + self.patience[1], self.most):
            self.look(min(max(math.ceil(done * _GROWTH), done + _LEAST_STEP), self.most))

    def estimate(self, method: str) -> Estimate:
        """Each part is scored at the number of rounds that the others choose."""
        losses = np.array([self.losses[self._best(part)][part] for part in range(PARTS)])
        return self.scorer.estimate(losses, self._held_out_values(self.margins), method)
