"""The public calls, on a Dask frame, a folder or a pattern. Dask is imported only once one is made."""

from typing import Any

from hornbeam.cluster import require_dask
from hornbeam.explain.cross_validation import FOLDS, CrossValidation, validation_of
from hornbeam.explain.evaluation import Evaluation, evaluation_of, summed
from hornbeam.learn.options import Options
from hornbeam.tree.tree import Tree


def fitted(data: Any, target: Any, options: Options, **keywords: Any) -> Tree:
    require_dask()
    from hornbeam.cluster.fitting import fit_blocks, training_blocks

    with training_blocks(data, target, options, **keywords) as table:
        return fit_blocks(table, options)


def cross_validated(data: Any, target: Any, options: Options, **keywords: Any) -> CrossValidation:
    require_dask()
    from hornbeam.cluster.fitting import training_blocks
    from hornbeam.cluster.folds import fold_measures

    n_folds, options.cv = FOLDS if options.cv is None else options.cv, None
    with training_blocks(data, target, options, **keywords) as table:
        return validation_of(fold_measures(summed, table, options, n_folds))


def answers(answer: Any, name: str, tree: Tree, data: Any, **reading: Any) -> Any:
    require_dask()
    from hornbeam.cluster.answers import answers_of

    return answers_of(answer, name, tree, data, **reading)


def evaluation(tree: Tree, data: Any, y: Any, sample_weight: Any, **reading: Any) -> Evaluation:
    require_dask()
    from hornbeam.cluster.answers import measures_of

    return evaluation_of(tree, measures_of(summed, tree, data, y, sample_weight, **reading))
