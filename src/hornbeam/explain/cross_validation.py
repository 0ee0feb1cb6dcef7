"""Scoring a whole way of fitting, its choice of size included, on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import Evaluation, evaluation_of, summed
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.folds import folds_of
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.notices import progress, watched

_FOLDS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossValidation(Evaluation):
    """The measures are those of all the held-out predictions together."""

    fold_scores: tuple[float, ...]
    fold_leaves: tuple[int, ...]

    @property
    def standard_error(self) -> float:
        """Of the score, from its spread over the folds. NaN for a single fold."""
        count = len(self.fold_scores)
        return float(np.std(self.fold_scores, ddof=1) / np.sqrt(count)) if count > 1 else np.nan


def cross_validated(table: Table, options: Options) -> CrossValidation:
    folds = folds_of(table, _FOLDS if options.cv is None else options.cv, resolve(options, table.schema).seed)
    within_fold, sums, scores, leaves = replace(options, cv=None), [], [], []
    for train, test in folds:
        with watched(None):
            tree = fit_tree(table.take(train), within_fold)
        sums.append(summed(tree, table.take(test)))
        scores.append(evaluation_of(tree, sums[-1:]).score)
        leaves.append(tree.n_leaves)
        progress("Cross-validating", len(sums) / len(folds))
    return CrossValidation(**vars(evaluation_of(tree, sums)), fold_scores=tuple(scores), fold_leaves=tuple(leaves))
