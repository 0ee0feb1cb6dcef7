"""The default tree's teacher: quick boosting, once for each fold and once on all the rows."""

from typing import NamedTuple

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.boosting.booster import Binned
from hornbeam.learn.boosting.recipes import own_recipe
from hornbeam.learn.boosting.validation import Trial
from hornbeam.learn.ensembles.edges import USUAL_BINS
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.plan import Manner, Plan
from hornbeam.tree.ensemble import n_margins
from hornbeam.tree.links import linked
from hornbeam.tree.record import Estimate

ROUNDS, TREES = 150, 400  # at most, for each teacher: more would not show in a small tree
MOST_CLASSES = 50  # or targets: each takes a tree of each round, so more would leave under eight rounds
_STRIDE, _FASTEST = 18.0, 0.4  # the rounds times the rate, which is about as far as boosting gains; the greatest rate
_FAINT, _SLOWING = 0.05, 4  # to save less of the loss takes so few rounds that their noise does not average out


class Teaching(NamedTuple):
    values: list[Array]  # of the padded rows: by the teacher of each fold, and last by that of all the rows
    ceiling: Estimate | None = None
    saved: float = 0.0  # of the lone leaf's loss, on the held-out rows


def _rounds(table: Table) -> int:
    return min(ROUNDS, TREES // n_margins(table.schema))


def can_teach(table: Table) -> bool:
    return table.schema.n_outputs <= MOST_CLASSES and len(table.schema.columns) > 0


def _rarity(table: Table, plan: Plan) -> float:
    """The share of the rows that hold an event. A leaf needs a few of those, or it only learns them by heart."""
    if table.schema.n_classes:
        return max(table.n_rows - int(np.bincount(table.target).max()), 1) / table.n_rows
    return max(int(np.count_nonzero(table.target)), 1) / table.n_rows if plan.loss.of_counts else 1.0


def taught(table: Table, padded: Table, plan: Plan, scorer: Scorer, method: str, *, values: bool) -> Teaching:
    """The made-up rows have no part in any fit, and neither have a fold's held-out rows."""
    recipe = own_recipe(table)
    least_leaf = min(round(recipe.min_samples_leaf / _rarity(table, plan)), max(table.n_rows // 10, 1))
    recipe = recipe._replace(learning_rate=min(_STRIDE / _rounds(table), _FASTEST), min_samples_leaf=least_leaf)
    own = Plan(
        algorithm="boosting",
        criterion="entropy" if table.schema.n_classes else plan.criterion,
        max_bins=min(max(table.n_rows // 8, 32), USUAL_BINS),
        manner=Manner(cautious=True),
        n_jobs=plan.n_jobs,
        seed=plan.seed,
    )
    binned = Binned(padded, own, scorer.baseline.policy, recipe.max_leaf_nodes)
    for slowing in 1, _SLOWING:
        slowed = recipe._replace(learning_rate=recipe.learning_rate / slowing)
        trial = Trial(binned, slowed, scorer, _rounds(table), [np.arange(table.n_rows)] * values, hasty=True)
        trial.run()
        if not 0 < trial.saved < _FAINT:
            break
    return Teaching(
        [linked(own.T, binned.link) for own in trial.margins if values], trial.estimate(method), trial.saved
    )
