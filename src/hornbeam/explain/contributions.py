"""SHAP values: what each column adds to a row's output, starting from that of the average training row."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hornbeam.data.table import Features
from hornbeam.errors import ModelError
from hornbeam.explain.shapley.integral import Path, add_shapley_values, empty_path, quadratures
from hornbeam.explain.shapley.linear import LinearExplainer
from hornbeam.explain.shapley.terms import Term, covers_of, credited_columns, preorder_of
from hornbeam.kernels.records import Array
from hornbeam.notices import progress
from hornbeam.threads import drain, spans, thread_count
from hornbeam.tree.ensemble import Model, TreeEnsemble, baseline_of
from hornbeam.tree.positive import positive_class
from hornbeam.tree.tree import Tree

_BLOCK = 128  # rows that pass through a node together
_OVERHEAD = 16  # of a loop over a block, in rows
_CALL = 1 << 24  # rows x nodes x points x outputs, which a kernel does in some tens of milliseconds at most
_SCRATCH = 1 << 21  # numbers, in a thread's path and in its sums


def explained_outputs(model: Model) -> list[int]:
    """The classes or targets that have contributions: of two classes only the positive one, and else all."""
    positive = positive_class(baseline_of(model)) if model.schema.n_classes == 2 else None
    return list(range(model.schema.n_outputs)) if positive is None else [positive]


def _terms(model: Model) -> tuple[list[Term], Array]:
    """The explained outputs, as a sum of trees and a constant."""
    outputs = explained_outputs(model)
    if isinstance(model, TreeEnsemble) and model.method == "boosting":
        sign = -1 if model.link == "logit" and outputs == [0] else 1
        terms = [Term(tree, sign * tree.values, index % len(outputs)) for index, tree in enumerate(model.trees)]
        return terms, sign * model.base
    trees = (model,) if isinstance(model, Tree) else model.trees
    return [Term(tree, tree.values[:, outputs] / len(trees), 0) for tree in trees], np.zeros(len(outputs))


def _average(tree: Tree, values: Array) -> Array:
    """Of the leaves' values. Under shrinkage, bounds or edits it is not the root's."""
    reach, parents = covers_of(tree), tree.nodes["parent"]
    for depth in tree.by_depth[2:]:
        reach[depth] *= reach[parents[depth]]
    return (reach[tree.is_leaf, None] * values[tree.is_leaf]).sum(axis=0)


class _Job(NamedTuple):
    rows: slice
    first_step: int = 0
    begun: tuple[Path, Array] | None = None  # the path and the sums so far


class Explainer:
    """What is worked out once for a model."""

    def __init__(self, model: Model) -> None:
        terms, self.base = _terms(model)
        for tree, values, first in terms:
            self.base[first : first + values.shape[1]] += _average(tree, values)
        self.columns = np.unique(np.concatenate([credited_columns(term.tree) for term in terms]))  # any other gets 0
        if not len(self.columns):
            return
        self._preorder = preorder_of([term for term in terms if len(term.tree.nodes) > 1], self.columns)
        steps = self._preorder.steps
        self._rules = quadratures(np.flatnonzero(np.bincount(steps["n_points"])).tolist())
        self._path_shape = int(steps["depth"].max()) + 1, self._rules.shape[1], self._preorder.values.shape[1]

    def in_parts(self, features: Features, take: Callable[[slice, Array], None]) -> None:
        """Pass `take` each span of rows, with its rows x `columns` x outputs. Several threads may call it at once."""
        if not len(self.columns) or not features.n_rows:
            return
        n_steps, threads = len(self._preorder.steps), thread_count(None)
        width, n_blocks, stride = self._portions(features.n_rows, threads)
        jobs = [_Job(rows) for rows in spans(features.n_rows, width * n_blocks)]
        n_calls, done = len(jobs) * -(-n_steps // stride), count(1)

        def work(job: _Job) -> Iterator[_Job]:
            rows, last = job.rows, min(job.first_step + stride, n_steps)
            n_rows = rows.stop - rows.start
            shape = -(-n_rows // width), len(self.columns), len(self.base), width
            path, sums = job.begun or (empty_path(*self._path_shape, width), np.zeros(shape))
            span = rows.start, rows.stop
            add_shapley_values(self._preorder, job.first_step, last, self._rules, features.layout, span, path, sums)
            progress("Explaining", next(done) / n_calls)
            if last < n_steps:
                yield _Job(rows, last, (path, sums))
            else:
                take(rows, sums.transpose(0, 3, 1, 2).reshape(-1, *shape[1:3])[:n_rows])

        drain(work, reversed(jobs), min(threads, len(jobs)))

    def _portions(self, n_rows: int, threads: int) -> tuple[int, int, int]:
        """The rows of a block, and the blocks and steps of one call. No row's arithmetic depends on them."""
        (depth, n_points, n_outputs), n_steps = self._path_shape, len(self._preorder.steps)
        per_step, n_sums = n_points * (n_outputs + 1), len(self.columns) * len(self.base)
        width = max(1, min(_BLOCK, n_rows, _SCRATCH // max(depth * n_points * (n_outputs + 3), n_sums)))
        if n_rows * n_steps * per_step > _CALL:
            width = min(width, -(-n_rows // threads))
        stride = max(1, _CALL // ((width + _OVERHEAD) * per_step))
        return width, max(1, min(stride // n_steps, _SCRATCH // (8 * width * n_sums))), stride

    def of(self, features: Features) -> Array:
        """Rows x `columns` x outputs."""
        out = np.empty((features.n_rows, len(self.columns), len(self.base)))
        self.in_parts(features, out.__setitem__)
        return out


_EXPLAINERS: WeakKeyDictionary[Model, Explainer] = WeakKeyDictionary()


def explainer_of(model: Model) -> Explainer | LinearExplainer:
    if (tree := baseline_of(model)).is_oblique:
        raise ModelError(
            "Contributions are not available for a tree with oblique splits: no exact method shares a split "
            "among its columns. Use why, or importances."
        )
    if tree.formulas:
        return LinearExplainer(tree, -1 if tree.is_classifier and positive_class(tree) != tree.formulas.of_class else 1)
    if (explainer := _EXPLAINERS.get(model)) is None:
        explainer = _EXPLAINERS[model] = Explainer(model)
    return explainer


def contributions(model: Model, features: Features) -> Array:
    """Rows x (columns + 1), the base value last; with a third axis for several targets or more than two classes.

    They sum to the prediction or probability, and under boosting or with linear leaves to the margin. A split's column
    has the credit for it even where a surrogate places the row.
    """
    explainer = explainer_of(model)
    out = np.zeros((features.n_rows, len(model.schema.raw.columns) + 1, len(explainer.base)))

    def take(rows: slice, part: Array) -> None:
        out[rows, explainer.columns] = part

    explainer.in_parts(features, take)
    out[:, -1] = explainer.base
    return out if len(explainer.base) > 1 else out[:, :, 0]
