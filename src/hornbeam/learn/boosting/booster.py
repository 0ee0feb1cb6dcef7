"""Boosting on a table's rows, or on some of them, for as many rounds as are asked for."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.table import Sparse, Table
from hornbeam.kernels import crew
from hornbeam.kernels.records import Array, copied
from hornbeam.learn.boosting import state
from hornbeam.learn.boosting.gradients import scale_within
from hornbeam.learn.boosting.rounds import grow_trees
from hornbeam.learn.boosting.state import Boost
from hornbeam.learn.boosting.workspace import new_boost, new_kept, new_search_and_growth, new_settings
from hornbeam.learn.ensembles.coded_table import dense_codes, sparse_codes
from hornbeam.learn.ensembles.edges import chosen_edges
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import problem_of, rules_of
from hornbeam.tree.coding import code_type
from hornbeam.tree.ensemble import member_schemas
from hornbeam.tree.links import link_of
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Tree

_LINKS = {"identity": state.IDENTITY, "log": state.LOG, "logit": state.LOGIT, "softmax": state.SOFTMAX}
_LEAST_HESSIAN = 1e-3  # of a row's weight, in a leaf
_EFFORT = 1 << 25  # cells and bins between returns to Python, where Ctrl-C is seen
_THREAD_EFFORT = 1 << 14  # of one tree, that is worth a thread
_MOST_THREADS = 16


class Recipe(NamedTuple):
    """How each tree is grown. The fields are named as their options are."""

    learning_rate: float
    max_leaf_nodes: int
    min_samples_leaf: int | float
    max_features: int | float | str | None
    l2_regularization: float
    subsample: float
    n_cuts: int  # as `SETTINGS`'
    by_gradient: bool

    @property
    def settings(self) -> dict[str, Any]:
        """The options that give it again. A share that is drawn by gradient is none: `subsample` would draw evenly."""
        unnamed = ("n_cuts", "by_gradient", *["subsample"] * self.by_gradient)
        named = {name: value for name, value in self._asdict().items() if name not in unnamed}
        return {name: value for name, value in named.items() if value is not None} | {
            "splitter": "random" if self.n_cuts else "best"
        }


class Binned:
    """What all the boosters of one table share."""

    def __init__(self, table: Table, plan: Plan, policy: Policy, max_leaves: int) -> None:
        self.table, self.loss, self.link = table, plan.loss, link_of(plan.loss, table.schema.n_classes)
        self.schemas = member_schemas(table.schema, self.link)
        self.y = np.require(table.target.reshape(table.n_rows, -1).T, float, ["C", "W"])
        member = replace(table, schema=self.schemas[0], y=self.y[0])
        self.problem = problem_of(
            member, replace(plan, criterion="squared_error"), Policy(directions=policy.directions)
        )
        self.edges = chosen_edges(self.problem)
        self.kind, self.sparse = code_type(self.edges, min(max_leaves, table.n_rows)), None
        if isinstance(table.features, Sparse):
            self.by_row = self.by_column = np.empty((0, 0), self.kind)
            self.sparse, self.n_cells = sparse_codes(table.features, self.edges), len(table.features.values)
        else:
            self.by_row, self.by_column = dense_codes(table.features, self.edges, self.kind, self.problem.threads)
            self.n_cells = self.by_column.size

    def base(self, rows: Array | slice) -> Array:
        """The margins that suit these rows best."""
        table = self.table
        y, weights = table.target[rows], None if table.weights is None else table.weights[rows]
        if not table.schema.n_classes:
            centre = np.atleast_1d(self.loss.centre(y, weights))
            return np.log(centre if centre.all() else self.y.mean(axis=1) / len(y)) if self.link == "log" else centre
        totals = np.bincount(y, weights, table.schema.n_classes)
        logs = np.log(np.where(totals > 0, totals, totals[totals > 0].min() / len(y)) / totals.sum())
        return logs[1:] - logs[0] if self.link == "logit" else logs


def _training_weights(table: Table, rows: Array | None) -> Array:
    """As `Boost.weights`."""
    if rows is not None:
        return np.bincount(rows, None if table.weights is None else table.weights[rows], table.n_rows).astype(float)
    return np.empty(0) if table.weights is None else np.require(table.weights, float, ["C", "W"])


def _most_leaves(recipe: Recipe, rules: Array, n_rows: int) -> int:
    """That a tree can have under all its limits. Each needs a histogram."""
    by_depth = 1 << min(int(rules["max_depth"][0]), 62)
    return max(min(recipe.max_leaf_nodes, n_rows // int(rules["min_leaf"][0]), by_depth), 1)


class Booster:
    """Given `rows` to train on, it keeps no trees, and the other rows' `margins` are its predictions."""

    def __init__(self, binned: Binned, recipe: Recipe, threads: int, rows: Array | None = None, seed: int = 0) -> None:
        table, problem, self.binned = binned.table, binned.problem, binned
        self.n_training, weights = table.n_rows if rows is None else len(rows), _training_weights(table, rows)
        total = float(weights.sum()) if len(weights) else table.n_rows
        plan = replace(problem.plan, min_samples_leaf=recipe.min_samples_leaf, max_features=recipe.max_features)
        rules = rules_of(plan, binned.schemas[0], self.n_training, total)
        leaves = _most_leaves(recipe, rules, self.n_training)
        self.effort = int(binned.n_cells * recipe.subsample + 4 * table.n_rows + leaves * len(binned.edges.uppers))
        board = crew.new_board(max(min(threads, self.effort // _THREAD_EFFORT, _MOST_THREADS), 1))
        self.base = binned.base(slice(None) if rows is None else rows)
        self.margins = np.repeat(self.base[:, None], table.n_rows, axis=1)
        typical_hessian = total / self.n_training * (np.exp(self.base[0]) if binned.link == "log" else 1.0)
        settings = new_settings(
            link=_LINKS[binned.link],
            by_medians=not binned.loss.is_additive,
            learning_rate=recipe.learning_rate,
            l2=recipe.l2_regularization,
            min_hessian=_LEAST_HESSIAN * typical_hessian,
            max_leaves=leaves,
            n_cuts=recipe.n_cuts,
            share=recipe.subsample,
            by_gradient=recipe.by_gradient,
            keeps_trees=rows is None,
            weight_scale=scale_within(total, 61),
            seed=(problem.plan.seed + seed) % (1 << 64),
        )
        self.search, self.growth = new_search_and_growth(replace(problem, rules=rules), binned.edges, settings)
        self.boost = new_boost(binned, settings, board, weights, self.margins, rows)

    def helped(self) -> AbstractContextManager[None]:
        """The block in which its other threads help it."""
        return crew.helped(self.boost.board, lambda part: self._grow(self.boost, part, 0))

    def _grow(self, boost: Boost, part: int, n_trees: int) -> None:
        grow_trees(self.search, self.growth, boost, part, n_trees, self.n_training)

    def _batch(self, rounds: int) -> int:
        """How many trees to grow before returning to Python."""
        return min(rounds * len(self.base) - int(self.boost.now["n_grown"][0]), max(_EFFORT // self.effort, 1))

    def advance(self, rounds: int) -> bool:
        """Work for a while toward so many in all. True if there is more to do."""
        self._grow(self.boost, 0, self._batch(rounds))
        return self._batch(rounds) > 0

    def trees(self, rounds: int) -> Iterator[Tree]:
        """Those of so many rounds, for a booster of all the rows."""
        schemas, problem, index = self.binned.schemas, self.binned.problem, 0
        is_plain, policy = not any(column.kind == "ordered" for column in schemas[0].columns), Policy()
        while n_trees := self._batch(rounds):
            kept = new_kept(n_trees, len(self.boost.leaves), len(self.growth.points))
            self._grow(self.boost._replace(kept=kept), 0, n_trees)
            ends = kept.ends.tolist()
            nodes, summaries, splits, points, branches = (
                copied(array[: ends[-1][kind]]) for array, kind in zip(kept[1:6], (0, 0, 1, 2, 2), strict=True)
            )
            for (a, b, c), (x, y, z) in zip(ends, ends[1:], strict=False):
                tree = Tree(
                    schemas[index % len(schemas)],
                    nodes[a:x],
                    summaries[a:x],
                    splits[b:y],
                    points[c:z],
                    branches[c:z],
                    policy,
                )
                yield tree if is_plain and not problem.policy.directions else finished(tree, problem, binned=True)
                index += 1
