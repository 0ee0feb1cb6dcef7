"""Scoring a whole way of fitting, its choice of size included, on held-out rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import Evaluation, Sums, evaluation_of, summed
from hornbeam.explain.extent import n_leaves
from hornbeam.explain.reach import as_read_by
from hornbeam.learn.auto.screening import screened
from hornbeam.learn.fitting import fit_tree
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.learn.validation.folds import folds_of
from hornbeam.learn.validation.relations import Relations
from hornbeam.notices import progress, watched
from hornbeam.tree.ensemble import Model, baseline_of

FOLDS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossValidation(Evaluation):
    """The measures are those of all the held-out predictions together."""

    fold_scores: tuple[float, ...]
    fold_leaves: tuple[int, ...]
    standard_error: float  # of the score, from its spread over the folds; NaN for a single fold
    method: str  # as an `Estimate`'s


def cross_validated(
    table: Table, options: Options, fit: Callable[[Table, Options], Model] = fit_tree
) -> CrossValidation:
    """On the default's own folds, whatever the algorithm. A row that has copies is held out, and scored, once."""
    plan = resolve(options, table.schema)
    table, relations = screened(table, plan)
    distinct = relations.distinct
    folds = folds_of(relations.table.take(distinct), FOLDS if plan.cv is None else plan.cv, plan.seed)

    def measures() -> Iterator[tuple[Model, list[Sums]]]:
        for done, (train, test) in enumerate(folds, 1):
            with watched(None):
                model = fit(table.take(relations.with_copies(distinct[train])), replace(options, cv=None))
            yield model, [summed(model, as_read_by(baseline_of(model), table.take(distinct[test])))]
            progress("Cross-validating", done / len(folds))

    return validation_of(measures(), relations)


def validation_of(folds: Iterable[tuple[Model, list[Sums]]], relations: Relations) -> CrossValidation:
    """From each fold's model, and the sums of the rows that were held out from it."""
    sums, scores, leaves, dated = [], [], [], relations.date is not None
    for model, held_out in folds:
        sums += held_out
        scores.append(evaluation_of(model, held_out).score)
        leaves.append(n_leaves(model))
    independent = 1 if dated else len(scores)  # dated folds share their latest rows
    return CrossValidation(
        **vars(evaluation_of(model, sums)),
        fold_scores=tuple(scores),
        fold_leaves=tuple(leaves),
        standard_error=float(np.std(scores, ddof=1) / np.sqrt(independent)) if len(scores) > 1 else np.nan,
        method=("later rows" if dated else f"{len(scores)}-fold cross-validation") + relations.method,
    )
