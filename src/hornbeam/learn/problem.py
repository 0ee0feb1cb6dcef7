"""A table and a plan, in the terms that the kernels use."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from operator import itemgetter

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import Array
from hornbeam.learn.classes import class_totals, loss_matrix, scaled_by_class, splitting_factors
from hornbeam.learn.intervals import in_intervals
from hornbeam.learn.plan import Manner, Plan
from hornbeam.learn.pruning.rpart import rounded_ones
from hornbeam.learn.search import state
from hornbeam.losses.catalogue import CODES, LOSSES, USUAL
from hornbeam.losses.loss import Loss
from hornbeam.threads import thread_count
from hornbeam.tree.record import Policy

_MISSING = {
    "learn": state.LEARN,
    "drop": state.LEARN,
    "surrogate": state.SURROGATE,
    "fractional": state.FRACTIONAL,
    "branch": state.OWN_BRANCH,
    "impute": state.IMPUTE,
}
_IN_ORDER = itemgetter(*state.RULES.names or ())
_CLASSIC_RULES = "replays_ties", "missing", "by_ratio", "multiway", "counts_candidates"
_CLASSIC = itemgetter(*map((state.RULES.names or ()).index, _CLASSIC_RULES))
_UNSCALED = np.ones(1)
_LEVEL_PENALTY = 1.15  # a little over the luck that is to be expected
_LARGEST_TARGET, _LARGEST_WEIGHT = 1e100, 1e25  # so that products of their sums and squares stay finite


@dataclass(frozen=True)
class Problem:
    table: Table  # with numbers in their intervals, and with the weights that splits are scored by
    plan: Plan
    policy: Policy
    rules: Array  # one RULES
    columns: Array  # COLUMN
    scales: Array  # as `Search.scales`
    costs: Array  # as `Growth.costs`
    factors: Array | None  # by class: the splitting weight over the true one
    edges: dict[int, Array]  # of the columns that are in intervals
    threads: int
    most_levels: int  # in any one column
    classic: Array | None = None  # as `Search.classic`

    def sized_for(self, rows: Array) -> "Problem":
        """The problem with the limits that these rows would have as a table of their own."""
        weight = len(rows) if self.table.weights is None else float(self.table.weights[rows].sum())
        rules, own = rules_of(self.plan, self.table.schema, len(rows), weight), self.rules[0]
        share = weight / total_weight(self.table)
        rules["alpha"], rules["reference"] = own["alpha"] * share if own["alpha"] >= 0 else -1.0, own["reference"]
        rules["min_gain"] = own["min_gain"] * share
        return replace(self, rules=rules)

    def take(self, rows: Array, shares: Array | None = None) -> "Problem":
        """The problem on a copy of some rows, or of some share of each, with the same limits."""
        table = self.table.take(rows)
        if shares is not None and (shares != 1).any():
            table = replace(table, weights=shares if table.weights is None else shares * table.weights)
        return replace(self, table=table)


def total_weight(table: Table) -> float:
    return table.n_rows if table.weights is None else float(table.weights.sum())


def lone_error(table: Table, policy: Policy) -> float:
    """In regression, what a lone leaf loses per unit of weight."""
    loss, y = LOSSES[policy.loss or USUAL["regression"]], table.target
    errors = np.average(loss.errors(y, loss.centre(y, table.weights)), axis=0, weights=table.weights)
    return float(np.dot(errors.ravel(), policy.weights_of(table.schema.n_outputs)))


def _lone_leaf_risk(table: Table, policy: Policy, costs: Array) -> float:
    if not table.schema.n_classes:
        return lone_error(table, policy) * total_weight(table)
    totals = class_totals(table)
    return float((totals @ costs).min() if len(costs) else totals.sum() - totals.max())


def _rows(limit: int | float, total: float) -> float:
    return int(limit) if isinstance(limit, (int, Integral)) else math.ceil(limit * total)


def _drawn_columns(limit: int | float | str | None, n_columns: int) -> int:
    if limit is None or isinstance(limit, Integral):
        return int(limit or n_columns)
    if isinstance(limit, str):
        return max(1, int((math.sqrt if limit == "sqrt" else math.log2)(max(n_columns, 1))))
    return max(1, int(limit * n_columns))


def rules_of(plan: Plan, schema: Schema, n_rows: int, weight: float) -> Array:
    manner = plan.manner
    size = weight if manner.sizes_by_weight else n_rows
    leaf, loss = _rows(plan.min_samples_leaf, size), plan.loss
    min_leaf, min_split = leaf - manner.tolerance, max(_rows(plan.min_samples_split, size), 2 * leaf) - manner.tolerance
    depth = min((1 << 30) if plan.max_depth is None else plan.max_depth, (plan.max_leaf_nodes or 1 << 30) - 1, 1 << 30)
    values = {
        "loss": CODES[loss.name],
        "by_medians": not loss.is_additive,
        "needs_positive": loss.needs_positive,
        "reference": math.nan,
        "by_ratio": plan.criterion == "gain_ratio",
        "n_classes": schema.n_classes,
        "n_outputs": schema.n_outputs,
        "missing": _MISSING[plan.missing],
        "multiway": plan.splits == "multiway",
        "every_level": plan.splits == "multiway" and manner.every_level,
        "exhaustive_levels": manner.exhaustive_levels,
        "max_features": min(_drawn_columns(plan.max_features, len(schema.columns)), len(schema.columns)),
        "max_depth": depth,
        "min_split": min_split,
        "min_leaf": min_leaf,
        "min_weight": ((plan.min_weight_fraction_leaf or 0.0) - 1e-12) * weight,
        "n_real": 1 << 62,
        "level_penalty": _LEVEL_PENALTY * manner.cautious,
        "min_gain": (plan.min_impurity_decrease or 0.0) * weight,
        "needs_gain": manner.needs_gain and plan.min_impurity_decrease is None,
        "alpha": -1.0,
        "tolerance": manner.tolerance * (schema.n_classes > 0),
        "sizes_by_weight": manner.sizes_by_weight,
        "corrects_cuts": manner.corrects_cuts,
        "two_large_branches": manner.lenient,
        "below_average": 1e-3 * manner.lenient,
        "counts_candidates": manner.corrects_cuts or plan.significance is not None,
        "replays_ties": manner.rpart
        and plan.criterion in ("gini", "entropy")
        and (plan.missing, plan.max_features) == ("surrogate", None),
    }
    return np.array([_IN_ORDER(values)], state.RULES)


def columns_of(schema: Schema) -> Array:
    columns = np.zeros(len(schema.columns), state.COLUMN)
    columns["n_levels"] = [
        len(column.levels) if column.kind in ("category", "boolean") else 0 for column in schema.columns
    ]
    columns["usual"] = -1
    return columns


def _least_gap(cells: Array) -> float:
    finite = cells[np.isfinite(cells)]
    return 1e-5 * min(1.0, float(finite.max()) - float(finite.min())) if len(finite) else 0.0


def _add_habits(columns: Array, table: Table, manner: Manner) -> None:
    """C4.5 cuts no values that are nearly equal, and does not let columns with very many levels set the average."""
    for index, column in enumerate(table.schema.columns if manner.corrects_cuts else ()):
        if column.kind == "number":
            columns["gap"][index] = _least_gap(table.features.column(index))
    if manner.lenient:
        crowded = columns["n_levels"] >= 0.3 * table.n_rows
        columns["crowded"] = crowded & (not crowded.all())


def _classic_part(table: Table, rules: Array) -> Array | None:
    replays_ties, missing, *needs = _CLASSIC(rules[0].item())
    if replays_ties:
        return rounded_ones(class_totals(table))
    return np.empty(0) if any(needs) or missing != state.LEARN else None


def check_targets(table: Table, loss: Loss) -> None:
    name = table.schema.target.name
    if table.schema.n_classes:
        return
    least, most = table.target.min(), table.target.max()
    if not -_LARGEST_TARGET <= least <= most <= _LARGEST_TARGET:
        raise DataError(f"The target {name!r} has a value beyond ±{_LARGEST_TARGET:g}.")
    if loss.needs_positive and least < 0:
        row = table.take(np.array([table.target.argmin()])).row_numbers[0]  # type: ignore[index]
        raise DataError(f"criterion={loss.name!r} needs counts, but {name!r} is negative in row {row}.")
    if loss.needs_positive and most == 0:
        raise DataError(f"criterion={loss.name!r} needs some count above 0, but {name!r} has none.")


def problem_of(table: Table, plan: Plan, policy: Policy) -> Problem:
    schema = table.schema
    check_targets(table, plan.loss)
    if table.weights is not None and not 1 / _LARGEST_WEIGHT <= table.weights.max() <= _LARGEST_WEIGHT:
        raise DataError(f"The largest weight must lie between {1 / _LARGEST_WEIGHT:g} and {_LARGEST_WEIGHT:g}.")
    factors = splitting_factors(policy, class_totals(table)) if policy.costs or policy.class_scale else None
    costs = np.empty((0, 0))
    if factors is not None:
        table, costs = scaled_by_class(table, factors), loss_matrix(policy, schema.n_classes) / factors[:, None]
    table, edges = in_intervals(table, plan)
    rules, columns = rules_of(plan, schema, table.n_rows, total_weight(table)), columns_of(schema)
    if not schema.n_classes and plan.loss.is_additive and not plan.loss.is_quadratic:
        rules["reference"] = np.average(table.target, weights=table.weights)
    if plan.prunes_in_one_pass and plan.splits == "binary" and plan.missing != "branch":
        rules["alpha"] = (plan.cp or 0.0) * _lone_leaf_risk(table, policy, costs) * (1 - 1e-9)
    for index, cuts in edges.items():
        columns["n_levels"][index] = (len(cuts) + 1) * (plan.splits == "multiway")
    for index, direction in policy.directions.items():
        columns["direction"][index], columns["n_levels"][index] = direction, 0
    _add_habits(columns, table, plan.manner)
    scales = np.sqrt(policy.weights_of(schema.n_outputs)) if schema.more_targets else _UNSCALED
    most_levels = int(columns["n_levels"].max(initial=0))
    threads, classic = thread_count(plan.n_jobs), _classic_part(table, rules)
    return Problem(table, plan, policy, rules, columns, scales, costs, factors, edges, threads, most_levels, classic)


def with_rules(problem: Problem, **changes: float) -> Problem:
    rules = problem.rules.copy()
    for name, value in changes.items():
        rules[name] = value
    return replace(problem, rules=rules)
