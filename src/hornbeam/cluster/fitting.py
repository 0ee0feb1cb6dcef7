"""A whole fit on a table in partitions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.cluster.auto import default_tree, sample_size
from hornbeam.cluster.listing import parts_of, with_column, with_targets
from hornbeam.cluster.running import runner_for
from hornbeam.cluster.sampling import drawn, summary_of
from hornbeam.cluster.store import BlockStore
from hornbeam.cluster.survey import Roles, surveyed
from hornbeam.cluster.tables import Partitioned, partitioned
from hornbeam.data.inputs import listed_names
from hornbeam.data.reading import reading_of
from hornbeam.data.table import Table
from hornbeam.errors import DataError, OptionError
from hornbeam.learn.classes import class_factors, class_totals, scaled_by_class
from hornbeam.learn.fitting import fit_tree, with_options
from hornbeam.learn.growth.driver import grown_in
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.sorted_rows import root_frame
from hornbeam.learn.growth.stopping import within_limits
from hornbeam.learn.options import CRITERIA, Options
from hornbeam.learn.plan import Plan, given_options, loss_of, resolve
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import problem_of, rules_of
from hornbeam.learn.pruning.cost_complexity import given_alpha, sequence_of
from hornbeam.tree.tree import Tree

_EDGE_ROWS, _EDGE_CELLS = 1 << 16, 1 << 22  # the most that are sampled to choose bins

# The options that are honoured, each with the only values that are, if not all.
_GREEDY: dict[str, tuple[str, ...]] = {
    "algorithm": ("auto", "greedy"),
    "search": ("greedy",),
    "splits": ("binary",),
    "missing": ("learn",),
    "prune": ("none", "cost-complexity"),
    "criterion": tuple(name for name in CRITERIA if loss_of(name).is_additive),
    **dict.fromkeys(("monotonic_cst", "positive"), ()),
    **dict.fromkeys(("task", "ignore", "categorical", "ordered", "n_jobs", "random_state"), ()),
    **dict.fromkeys(("max_depth", "max_leaf_nodes", "min_samples_split", "min_samples_leaf"), ()),
    "min_weight_fraction_leaf": (),
    **dict.fromkeys(("min_impurity_decrease", "cp", "ccp_alpha", "class_weight", "priors", "costs", "shrink"), ()),
}
_AUTO = _GREEDY | {"search": ("greedy", "lookahead")}


def _refuse_unhonoured(options: Options, groups: Any) -> None:
    """Whatever the table's size, so that a call that works on a trial works on the whole."""
    given = given_options(options) | ({} if groups is None else {"groups": groups})
    honoured = _GREEDY if options.algorithm == "greedy" else _AUTO
    for name, value in given.items():
        if name not in honoured:
            what, remedy = name, "Leave it out"
        elif honoured[name] and value not in honoured[name]:
            what, remedy = f"{name}={value!r}", f"Use {' or '.join(map(repr, honoured[name]))}"
        else:
            continue
        raise OptionError(f"{what} is not available on Dask. {remedy}, or fit a table that is in memory.")


@contextmanager
def training_blocks(
    data: Any,
    target: Any,
    options: Options,
    *,
    scheduler: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    **reading: Any,
) -> Iterator[Partitioned]:
    """As `training_table`, for as long as the scheduler is in use."""
    _refuse_unhonoured(options, groups)
    if target is None:
        raise DataError("Name the column to predict as `target`.")
    data, targets = with_targets(data, target, "target")
    data, exposure = with_column(data, exposure, "exposure")
    data, sample_weight = with_column(data, sample_weight, "sample_weight")
    roles = Roles(targets, sample_weight, exposure, tuple(listed_names(options.ignore)), reading_of(reading))
    roles = replace(
        roles, whole=frozenset(map(str, [*listed_names(options.categorical), *listed_names(options.ordered)]))
    )
    with runner_for(scheduler) as runner:
        parts = parts_of(data, roles.reading, str(targets[0]), runner)
        yield partitioned(parts, surveyed(parts, roles, options, runner), runner)


def _greedy_tree(table: Partitioned, plan: Plan) -> Tree:
    size = min(_EDGE_ROWS, max(1024, _EDGE_CELLS // len(table.schema.columns)))
    sample, totals = summary_of(table, drawn(table.n_rows, size, 0))
    natural = totals
    if plan.class_weight is not None:
        factors = class_factors(plan, class_totals(totals), table.schema.target)
        table, totals = table.scaled_by_class(factors), scaled_by_class(totals, factors)
    problem = problem_of(totals, plan, policy_of(plan, totals))
    if problem.factors is not None:
        table = table.scaled_by_class(problem.factors)
    if plan.class_weight is not None or problem.factors is not None:
        sample = replace(sample, weights=np.ones(sample.n_rows))
    assert problem.table.weights is not None
    weight = float(problem.table.weights.sum())
    rules = rules_of(plan, table.schema, table.n_rows, weight)
    rules["reference"], problem = problem.rules["reference"], replace(problem, rules=rules)
    tree = grown_in(BlockStore(table, problem, sample), problem, root_frame(plan.seed))
    tree = finished(within_limits(tree, plan), problem)
    if plan.prune != "none":
        sequence = sequence_of(tree, plan)
        tree = sequence.at(given_alpha(sequence, plan))
    return with_options(tree, plan, natural)


def in_memory(table: Partitioned) -> Table | None:
    """The whole table, if it is no larger than the sample that the client would search."""
    return summary_of(table, np.arange(table.n_rows)).sample if table.n_rows <= sample_size(table) else None


def fit_blocks(table: Partitioned, options: Options) -> Tree:
    plan = resolve(options, table.schema)
    if not plan.manner.cautious:
        return _greedy_tree(table, plan)
    return fit_tree(whole, options) if (whole := in_memory(table)) else default_tree(table, plan)
