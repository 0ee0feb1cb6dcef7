"""The default tree of a table in partitions: searched on a sample, then sized, counted and judged on all the rows."""

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.sampling import drawn, lots, summary_of, within
from hornbeam.cluster.statistics import with_all_rows
from hornbeam.cluster.tables import Partitioned
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.auto.columns import warn_of_copies, without_identifiers
from hornbeam.learn.auto.default import at_best_step, grown_past_luck
from hornbeam.learn.auto.losses import PARTS, held_out_sums
from hornbeam.learn.auto.objective import objective_of
from hornbeam.learn.auto.sizing import Trial, Validation, shrunk
from hornbeam.learn.auto.verdict import concluded, estimate_of, pruned_trials, verdict_on
from hornbeam.learn.classes import class_factors, class_totals, policy_of, scaled_by_class
from hornbeam.learn.fitting import class_shares, learner_for
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import rules_of
from hornbeam.learn.pruning import given_price, sequence_of
from hornbeam.notices import notice
from hornbeam.tree.tree import Tree

SAMPLE_CELLS, SAMPLE_ROWS = 1 << 24, 1 << 20
_MOST_SAMPLED = 0.9  # of the rows, so that enough are left to judge by


def sample_size(table: Partitioned) -> int:
    """The most rows that the client searches. A table of no more is simply fitted there."""
    return min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.schema.columns))


class _HeldOut(NamedTuple):
    sums: Array
    weights: Array  # the rows, their weight, and the sum of their squared weights


def _held_out(tree: Tree, sampled: Array, factors: Array | None, unit: float, table: Table, first_row: int) -> _HeldOut:
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    weights = weights if factors is None else weights * factors[table.target]
    rows = np.delete(np.arange(table.n_rows), within(sampled, table, first_row))
    sums = held_out_sums(tree, replace(table, weights=weights), rows, lots(first_row, table.n_rows, PARTS, 0))
    own = weights[rows] / unit
    return _HeldOut(sums.astype(float), np.array([np.count_nonzero(own), own.sum(), own @ own]))


def _added(parts: list[_HeldOut]) -> _HeldOut:
    return _HeldOut(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]


def _for_a_share(plan: Plan, share: float) -> Plan:
    """Limits that count rows shrink with the sample."""
    least = {"min_samples_leaf": 1, "min_samples_split": 2}
    limits = {name: getattr(plan, name) for name in least}
    counts = {
        name: max(round(int(rows) * share), least[name]) for name, rows in limits.items() if isinstance(rows, Integral)
    }
    return replace(plan, **counts)  # type: ignore[arg-type]


def _within_limits(tree: Tree, plan: Plan) -> Tree:
    """Without the splits that keep to a limit in the sample, but not in all the rows."""
    nodes = tree.nodes
    rules = rules_of(plan, tree.schema, int(nodes["rows"][0]), float(nodes["weight"][0]))[0]
    light = (nodes["rows"] < rules["min_leaf"]) | (nodes["weight"] < rules["min_weight"])
    few = nodes["rows"] < rules["min_split"]
    few[nodes["parent"][1:][light[1:]]] = True
    tree = tree.collapsed(few, Stop.FEW_ROWS)
    return tree.collapsed(tree.nodes["gain"] * tree.nodes["weight"] < rules["min_gain"], Stop.LOW_GAIN)


def default_tree(table: Partitioned, plan: Plan) -> Tree:
    sampled = drawn(table.n_rows, min(sample_size(table), int(_MOST_SAMPLED * table.n_rows)), plan.seed)
    sample, totals = summary_of(table, sampled)
    notice(f"The splits were searched on {len(sampled):,} of the {table.n_rows:,} rows, and all of them were counted.")
    used, factors = without_identifiers(sample, []), None
    if plan.class_weight is not None:
        factors = class_factors(plan, class_totals(totals), table.schema.target)
        used, totals = scaled_by_class(used, factors), scaled_by_class(totals, factors)
    learner = learner_for(used, _for_a_share(plan, len(sampled) / table.n_rows))
    fixed_shrink = "shrink" in (plan.given or {})

    def counted(tree: Tree) -> Tree:
        tree = with_all_rows(replace(tree, policy=policy_of(plan, totals)), table, factors, plan.criterion)
        return _within_limits(tree, plan)

    if plan.prune == "cv":
        grown, objective = grown_past_luck(learner), objective_of(learner.problem, used)
        unit = float(grown.nodes["weight"][0]) / used.n_rows
        tasks = table.each(partial(_held_out, grown, sampled, factors, unit))
        sums, (n_rows, weight, squares) = table.runner.reduced(tasks, _added, "Choosing the size")
        sequence, effective_rows = objective.sequence(grown), float(weight**2 / squares)
        validation = Validation(sequence, [Trial(sequence, sums)], objective, effective_rows)
        tree, shares = counted(at_best_step(validation)), class_shares(sample, learner)
        verdict = verdict_on(validation, pruned_trials(validation), fixed_shrink=fixed_shrink, class_shares=shares)
        estimate = estimate_of(verdict, tree, effective_rows, f"{int(n_rows):,} held-out rows")
        tree = concluded(tree, validation, verdict, estimate)
    else:
        tree = counted(learner.grow())
        if plan.prune == "cost-complexity":
            sequence = sequence_of(tree, plan)
            tree = sequence.at(given_price(sequence, plan))
        tree = tree if fixed_shrink else shrunk(tree, 1.0)
    warn_of_copies(tree, used)
    return tree
