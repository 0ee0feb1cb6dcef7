"""The engine's own scorer and search, for the working that is shown to a reader."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.table import Dense
from hornbeam.kernels.records import UNSEEN, Array
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.greedy import grown
from hornbeam.learn.growth.sorted_rows import root_frame
from hornbeam.learn.problem import Problem, with_rules
from hornbeam.learn.search import state
from hornbeam.learn.search.many_sums import fill_impurities, fill_part_gains
from hornbeam.losses.catalogue import CODES
from hornbeam.losses.loss import Loss
from hornbeam.tree.tree import Tree


def impurities(counts: Array, loss: Loss) -> Array:
    """Of each row of class counts."""
    counts, result = np.array(counts, float, order="C"), np.empty(len(counts))
    fill_impurities(CODES[loss.name], counts, counts.sum(axis=1), result)
    return result


def part_gains(
    weights: Array, amounts: Array, whole_weight: float, whole_amounts: Array, loss: Loss, centre: float = 0.0
) -> Array:
    """Each branch's part of a split's gain times weight, under an additive loss.

    Amounts are class counts, or the weighted sums of the targets about `centre`, times their `Problem.scales`.
    """
    stats = np.zeros((len(weights) + 1, state.AMOUNTS + amounts.shape[1]))
    stats[:, state.WEIGHT] = np.append(weights, whole_weight)
    stats[:, state.AMOUNTS :] = np.vstack([amounts, whole_amounts])
    now, gains = np.zeros(1, state.NOW), np.empty(len(weights))
    now["loss"], now["width"] = CODES[loss.name], stats.shape[1]
    fill_part_gains(state.Sums(now, np.full(amounts.shape[1], centre), stats), gains)
    return gains


def best_of_column(problem: Problem, column: int, whole: Problem, bounds: tuple[float, float]) -> Tree:
    """The one split that the greedy search takes from a column, on a node's part of the `whole`; or a lone leaf."""
    table = problem.table
    schema = structs.replace(table.schema, columns=(table.schema.columns[column],))
    cells, columns = table.features.column(column), problem.columns[column : column + 1].copy()
    unseen = int(schema.columns[0].kind == "category" and (cells == UNSEEN).any())  # they are one more level, the first
    alone = replace(table, schema=schema, features=Dense([cells + unseen if unseen else cells], table.n_rows))
    columns["crowded"], columns["n_levels"] = False, columns["n_levels"] + unseen
    free = with_rules(problem, max_depth=1, max_features=1, min_split=0, min_gain=0, needs_gain=False)
    frame = root_frame(problem.plan.seed, 0, *bounds)
    stump = grown(replace(free, table=alone, columns=columns, most_levels=problem.most_levels + unseen), frame)
    stump.splits["column"] = column
    stump.points[:] -= unseen
    return finished(replace(stump, schema=table.schema), whole)
