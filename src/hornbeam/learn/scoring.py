"""The engine's own scorer and search, for the working that is shown to a reader."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Dense, Table
from hornbeam.kernels import state
from hornbeam.kernels.records import Array
from hornbeam.kernels.scoring import fill_impurities, fill_part_gains
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.finishing import finished
from hornbeam.learn.growth import grown
from hornbeam.learn.plan import plan_of
from hornbeam.learn.problem import CRITERIA, Problem, problem_of, with_rules
from hornbeam.tree.tree import Tree


def impurities(counts: Array, criterion: str) -> Array:
    """Of each row of class counts."""
    counts, result = np.array(counts, float, order="C"), np.empty(len(counts))
    fill_impurities(CRITERIA[criterion], counts, counts.sum(axis=1), result)
    return result


def part_gains(weights: Array, amounts: Array, whole_weight: float, whole_amounts: Array, criterion: str) -> Array:
    """Each branch's part of a split's gain times weight. Amounts are class counts, or one sum of centred targets."""
    stats = np.zeros((len(weights) + 1, state.AMOUNTS + amounts.shape[1]))
    stats[:, state.WEIGHT] = np.append(weights, whole_weight)
    stats[:, state.AMOUNTS :] = np.vstack([amounts, whole_amounts])
    now, gains = np.zeros(1, state.NOW), np.empty(len(weights))
    now["criterion"], now["width"] = CRITERIA[criterion], stats.shape[1]
    fill_part_gains(state.Sums(now, stats), gains)
    return gains


def problem_for(tree: Tree, table: Table) -> Problem:
    """The table as the tree's own options would have it searched. Row numbers hold unless a class weighs nothing."""
    plan = plan_of(tree)
    return problem_of(class_weighted(table, plan), plan, tree.policy)


def _stump(problem: Problem) -> Tree:
    free = with_rules(
        problem, max_depth=1, max_features=len(problem.columns), min_split=0, min_gain=0, needs_gain=False
    )
    return grown(free)


def greedy_choice(problem: Problem) -> Tree:
    """The one split that the greedy search takes on a node's problem (see `Problem.take`), or a lone leaf."""
    return finished(_stump(problem), problem)


def best_of_column(problem: Problem, column: int) -> Tree:
    """As `greedy_choice`, with one column to choose from."""
    table = problem.table
    schema = structs.replace(table.schema, columns=(table.schema.columns[column],))
    alone = replace(table, schema=schema, features=Dense([table.features.column(column)], table.n_rows))
    columns = problem.columns[column : column + 1].copy()
    columns["crowded"] = False
    stump = _stump(replace(problem, table=alone, columns=columns))
    stump.splits["column"] = column
    return finished(replace(stump, schema=table.schema), problem)
