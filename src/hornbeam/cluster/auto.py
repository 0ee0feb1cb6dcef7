"""The default tree of a table in partitions: searched on a sample, then sized, counted and judged on all the rows."""

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.division import Fold, folds_for
from hornbeam.cluster.sampling import drawn, summary_of, within
from hornbeam.cluster.screening import screened
from hornbeam.cluster.statistics import with_all_rows
from hornbeam.cluster.tables import Partitioned
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.auto.default import Sized, at_best_step, dated_if_it_helps, grown_past_luck, judged
from hornbeam.learn.auto.estimate import pruned_trials
from hornbeam.learn.auto.giveaways import warn_of_giveaway
from hornbeam.learn.auto.rare_levels import Recoder, common_schema
from hornbeam.learn.auto.screening import released
from hornbeam.learn.auto.sizing import N_FOLDS, Trial, Validation, shrunk
from hornbeam.learn.classes import class_factors, class_totals, policy_of, scaled_by_class
from hornbeam.learn.fitting import class_shares, learner_for, with_options
from hornbeam.learn.lookahead.objective import objective_of
from hornbeam.learn.plan import Plan, with_least_leaf
from hornbeam.learn.problem import rules_of
from hornbeam.learn.pruning.cost_complexity import given_price, sequence_of
from hornbeam.learn.validation.chronology import ONE_CUT, times_of
from hornbeam.learn.validation.held_out import held_out_sums
from hornbeam.learn.validation.relations import set_aside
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


def _held_out(
    tree: Tree,
    fold: Fold,
    recoder: Recoder,
    sampled: Array,
    factors: Array | None,
    unit: float,
    table: Table,
    first_row: int,
) -> _HeldOut:
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    weights = weights if factors is None else weights * factors[table.target]
    if fold.is_by_number:  # no row belongs with another, so all that were not sampled can judge
        rows = np.delete(np.arange(table.n_rows), within(sampled, table, first_row))
    else:
        rows = np.flatnonzero(fold.sides(table, first_row)[1])
    sums = held_out_sums(tree, replace(recoder.table(table), weights=weights), rows, fold.parts(table, first_row))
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


def _trained_on(fold: Fold, sampled: Array, table: Table, first_row: int) -> Array:
    return fold.sides(table, first_row)[0][within(sampled, table, first_row)]


def _recoded(recoder: Recoder, table: Table, first_row: int) -> Table:
    return recoder.table(table)


def _sample(table: Partitioned, fold: Fold, seed: int) -> tuple[Array, Array, Table, Table]:
    """The numbers of the rows that are searched, and whether the fold trains on each; those rows; the totals of all.

    Dated rows are searched on both sides of the fold, as the latest matter most.
    """
    sampled = drawn(table.n_rows, min(sample_size(table), int(_MOST_SAMPLED * table.n_rows)), seed)
    trained = np.ones(len(sampled), bool)
    if not fold.is_by_number:
        trained = np.concatenate(table.runner.results(table.each(partial(_trained_on, fold, sampled)), "Sampling"))
    if fold.date is None:
        sampled, trained = sampled[trained], trained[trained]
    sample, totals = summary_of(table, sampled)
    notice(f"The splits were searched on {len(sampled):,} of the {table.n_rows:,} rows, and all of them were counted.")
    groups = np.unique(fold.tickets(sample, 0), return_inverse=True)[1] if fold.together else None
    times = None if fold.date is None else times_of(sample.features.column(fold.date))
    return sampled, trained, replace(sample, groups=groups, times=times), totals


def default_tree(table: Partitioned, plan: Plan) -> Tree:
    table, probe, relations = screened(table, plan)
    fold, plan = folds_for(probe, relations, N_FOLDS, ONE_CUT, plan.seed)[0], with_least_leaf(plan, table.n_rows)
    sampled, trained, sample, totals = _sample(table, fold, plan.seed)
    sample = set_aside(sample, map(table.schema.names.index, relations.identifiers))
    recoder = Recoder(table.schema, common_schema(sample), pooled=True)
    recoded = table.changed(partial(_recoded, recoder), same_rows=True) if recoder.codes else table
    used, weighted, factors = recoder.table(sample), totals, None
    if plan.class_weight is not None:
        factors = class_factors(plan, class_totals(totals), table.schema.target)
        used, weighted = scaled_by_class(used, factors), scaled_by_class(totals, factors)
    natural = sample if relations.originals is None else replace(probe.take(relations.distinct), weights=None)
    on_sample, fixed_shrink = _for_a_share(plan, len(sampled) / table.n_rows), "shrink" in (plan.given or {})

    def counted(tree: Tree) -> Tree:
        tree = with_all_rows(replace(tree, policy=policy_of(plan, weighted)), recoded, factors, plan.criterion)
        return _within_limits(tree, plan)

    def sized(rows: Table) -> Sized:
        learner = learner_for(rows, on_sample)
        whole, objective = grown_past_luck(learner), objective_of(learner.problem, rows)
        grown = whole if trained.all() else grown_past_luck(learner_for(rows.take(np.flatnonzero(trained)), on_sample))
        unit = float(whole.nodes["weight"][0]) / rows.n_rows
        tasks = table.each(partial(_held_out, grown, fold, recoder, sampled, factors, unit))
        sums, (n_rows, weight, squares) = table.runner.reduced(tasks, _added, "Choosing the size")
        trial, distinct = Trial(objective.sequence(grown), sums), len(relations.distinct) / probe.n_rows
        sequence = trial.sequence if grown is whole else objective.sequence(whole)
        validation = Validation(sequence, [trial], objective, distinct * float(weight**2 / squares))
        method = f"{int(n_rows):,} {'held-out' if fold.date is None else 'later'} rows{relations.method}"
        tree, shares = counted(at_best_step(validation)), class_shares(natural, learner)
        return judged(tree, validation, pruned_trials(validation), learner, shares, validation.n_held_out, method)

    if plan.prune == "cv":
        tree = sized(used).tree if fold.date is None else dated_if_it_helps(sized, used)
    else:
        tree = counted(learner_for(used, on_sample).grow())
        if plan.prune == "cost-complexity":
            sequence = sequence_of(tree, plan)
            tree = sequence.at(given_price(sequence, plan))
        tree = tree if fixed_shrink else shrunk(tree, 1.0)
    warn_of_giveaway(tree, used)
    return with_options(released(tree, relations, plan), plan, totals)
