"""The public calls, on a Dask frame, a folder or a pattern. Dask is imported only once one is made."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from hornbeam.cluster import require_dask
from hornbeam.data.schema import Schema
from hornbeam.errors import OptionError
from hornbeam.explain import cross_validation
from hornbeam.explain.cross_validation import CrossValidation, validation_of
from hornbeam.explain.evaluation import Evaluation, evaluation_of, summed
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.tree.tree import Tree


def fitted(data: Any, target: Any, options: Options, **keywords: Any) -> tuple[Tree, Schema]:
    """With the schema that the table was read by."""
    require_dask()
    from hornbeam.cluster.checksums import narrowed
    from hornbeam.cluster.fitting import fit_blocks, training_blocks

    with training_blocks(data, target, options, **keywords) as table:
        tree = fit_blocks(table, options)
    return replace(tree, schema=narrowed(tree.schema, table.width)), narrowed(table.schema, table.width)


def cross_validated(data: Any, target: Any, options: Options, **keywords: Any) -> CrossValidation:
    require_dask()
    from hornbeam.cluster.division import folds_for
    from hornbeam.cluster.fitting import in_memory, training_blocks
    from hornbeam.cluster.folds import fold_measures
    from hornbeam.cluster.screening import probed, tamed

    within_fold = replace(options, cv=None)
    with training_blocks(data, target, within_fold, **keywords) as table:
        n_folds = cross_validation.FOLDS if options.cv is None else options.cv
        if not isinstance(n_folds, Integral) or not 2 <= int(n_folds) <= table.n_rows:
            raise OptionError(f"On Dask, cv is a number of folds, from 2 up to the {table.n_rows:,} rows.")
        if whole := in_memory(table):
            return cross_validation.cross_validated(whole, options)
        table = tamed(table, plan := resolve(options, table.schema))
        probe, relations = probed(table, plan)
        folds = folds_for(probe, relations, int(n_folds), plan.seed)
        return validation_of(fold_measures(summed, table, within_fold, folds), relations)


def answers(answer: Any, name: str, tree: Tree, data: Any, **reading: Any) -> Any:
    require_dask()
    from hornbeam.cluster.answers import answers_of

    return answers_of(answer, name, tree, data, **reading)


def evaluation(tree: Tree, data: Any, y: Any, sample_weight: Any, **reading: Any) -> Evaluation:
    require_dask()
    from hornbeam.cluster.answers import measures_of

    return evaluation_of(tree, measures_of(summed, tree, data, y, sample_weight, **reading))
