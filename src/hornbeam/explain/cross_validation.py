"""Scoring a whole way of fitting, its choice of size included, on held-out rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import Evaluation, Sums, evaluation_of, summed
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.folds import folds_of
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.notices import progress, watched
from hornbeam.tree.tree import Tree

FOLDS = 5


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
    return validation_of(_fold_sums(table, options))


def _fold_sums(table: Table, options: Options) -> Iterator[tuple[Tree, list[Sums]]]:
    folds = folds_of(table, FOLDS if options.cv is None else options.cv, resolve(options, table.schema).seed)
    within_fold = replace(options, cv=None)
    for done, (train, test) in enumerate(folds, 1):
        with watched(None):
            tree = fit_tree(table.take(train), within_fold)
        yield tree, [summed(tree, table.take(test))]
        progress("Cross-validating", done / len(folds))


def validation_of(folds: Iterable[tuple[Tree, list[Sums]]]) -> CrossValidation:
    """From each fold's tree, and the sums of the rows that were held out from it."""
    sums, scores, leaves = [], [], []
    for tree, held_out in folds:
        sums += held_out
        scores.append(evaluation_of(tree, held_out).score)
        leaves.append(tree.n_leaves)
    return CrossValidation(**vars(evaluation_of(tree, sums)), fold_scores=tuple(scores), fold_leaves=tuple(leaves))
