"""Choosing boosting's rounds: the folds advance together, until their held-out loss has stopped falling."""

import math
from contextlib import ExitStack

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.boosting.booster import Binned, Booster, Recipe
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.validation.held_out import PARTS, SMOOTH
from hornbeam.notices import progress
from hornbeam.threads import drain
from hornbeam.tree.links import linked

MOST_ROUNDS = 2000
_GROWTH, _LEAST_STEP = 1.15, 5  # from one look at the held-out rows to the next
_PATIENCE = 1.5  # times the best number of rounds so far
_WORTHWHILE = 1e-4  # of the first loss: a smaller fall is not worth more trees


class Trial:
    """A recipe on every fold."""

    def __init__(self, binned: Binned, recipe: Recipe, scorer: Scorer) -> None:
        self.recipe, self.scorer, self.link, self.threads = recipe, scorer, binned.link, binned.problem.threads
        each = max(self.threads // len(scorer.folds), 1)
        self.boosters = [Booster(binned, recipe, each, train, seed) for seed, (train, _) in enumerate(scorer.folds, 1)]
        self.rounds: list[int] = []
        self.losses: list[Array] = []  # by look: parts x measures

    def advance(self, rounds: int) -> None:
        with ExitStack() as stack:
            for booster in self.boosters:
                stack.enter_context(booster.helped())
            drain(lambda booster: [booster] * booster.advance(rounds), self.boosters, self.threads)
        held_out = [
            booster.margins[:, rows] for booster, (_, rows) in zip(self.boosters, self.scorer.folds, strict=True)
        ]
        self.rounds.append(rounds)
        self.losses.append(self.scorer.losses(linked(np.concatenate(held_out, axis=1).T, self.link)))

    def best(self, without: int | None = None) -> int:
        """The look with the least loss, judged on every part or on all but one."""
        curve = np.array(self.losses)[:, np.arange(PARTS) != without, SMOOTH].sum(axis=1)
        return int(np.argmax(curve <= curve.min() + _WORTHWHILE * curve[0]))

    @property
    def is_over(self) -> bool:
        if not self.rounds:
            return False
        enough = _PATIENCE * self.rounds[self.best()] + 1 / self.recipe.learning_rate
        return self.rounds[-1] >= min(enough, MOST_ROUNDS)

    def step(self) -> None:
        done = self.rounds[-1] if self.rounds else 0
        self.advance(min(max(math.ceil(done * _GROWTH), done + _LEAST_STEP), MOST_ROUNDS) if done else 1)
        progress("Choosing the rounds", self.rounds[-1] / MOST_ROUNDS)

    def honest_losses(self) -> Array:
        """Each part's, at the number of rounds that the others choose."""
        return np.array([self.losses[self.best(part)][part] for part in range(PARTS)])


def validated_rounds(binned: Binned, recipe: Recipe, scorer: Scorer, given: int | None) -> tuple[int, Array]:
    """The best number of rounds, unless one is given, and the held-out losses."""
    trial = Trial(binned, recipe, scorer)
    if given:
        trial.advance(given)
    while not (given or trial.is_over):
        trial.step()
    return trial.rounds[trial.best()], trial.honest_losses()
