"""Class weights, priors and costs: what they do to the rows' weights, and to a tree's answers."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.data.schema import Target
from hornbeam.data.table import Table
from hornbeam.errors import OptionError, hint
from hornbeam.kernels.records import Array
from hornbeam.learn.plan import Plan
from hornbeam.tree.record import Policy


def class_index(option: str, key: Any, target: Target) -> int:
    """A class is named by its label, or by that label's text."""
    texts = [str(label) for label in target.classes]
    for names, name in ((target.classes, key), (texts, str(key)), ([t.casefold() for t in texts], str(key).casefold())):
        if name in names:
            return names.index(name)
    raise OptionError(f"{option} names {key!r}, which is no class of {target.name!r}.{hint(key, target.classes)}")


def _by_class(option: str, amounts: Mapping[Any, Any], target: Target, default: float) -> Array:
    values = np.full(len(target.classes), default)
    for key, amount in amounts.items():
        if not (isinstance(amount, Real) and 0 <= float(amount) < math.inf):
            raise OptionError(f"{option} for {key!r} must be a number of at least 0, not {amount!r}.")
        values[class_index(option, key, target)] = amount
    return values


def class_totals(table: Table) -> Array:
    return np.bincount(table.target, table.weights, table.schema.n_classes)


def scaled_by_class(table: Table, factors: Array) -> Table:
    """Each row's weight times its class's factor. Rows that then weigh nothing are left out."""
    weights = factors[table.target] if table.weights is None else factors[table.target] * table.weights
    table = replace(table, weights=weights)
    return table if factors.all() else table.take(np.flatnonzero(weights))


def class_weighted(table: Table, plan: Plan) -> Table:
    """With the weights that a fit by this plan gives the rows."""
    if plan.class_weight is not None:
        table = scaled_by_class(table, class_factors(plan, class_totals(table), table.schema.target))
    if plan.manner.sizes_by_weight and table.weights is not None and 0 < (mean := table.weights.mean()) < 1 - 1e-9:
        return replace(table, weights=table.weights / mean)  # C4.5 counts weight as rows, and boosting's sums to 1
    return table


def even_factors(totals: Array) -> Array:
    """What gives each class the same weight, and keeps the total."""
    return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)


def class_factors(plan: Plan, totals: Array, target: Target) -> Array:
    """What `class_weight` multiplies each class's weight by."""
    if isinstance(plan.class_weight, str):
        factors = even_factors(totals)
    else:
        given = plan.class_weight or {}
        if all(label in given for label in target.classes):  # the rest name classes that these rows happen to lack
            given = {label: given[label] for label in target.classes}
        factors = _by_class("class_weight", given, target, 1.0)
    if not (factors * totals).any():
        raise OptionError("class_weight leaves no row with any weight.")
    return factors


def cost_matrix(costs: Mapping[Any, Any], target: Target) -> Array:
    matrix = 1 - np.eye(len(target.classes))
    for key, cost in costs.items():
        if isinstance(key, tuple) and len(key) == 2:
            key, cost = key[0], {key[1]: cost}
        true = class_index("costs", key, target)
        if isinstance(cost, Mapping):
            given = _by_class("costs", cost, target, math.nan)
            matrix[true] = np.where(np.isnan(given), matrix[true], given)
        else:
            matrix[true] *= _by_class("costs", {key: cost}, target, 1.0)[true]
        if matrix[true, true] or (len(matrix) > 1 and not matrix[true].any()):
            raise OptionError(f"costs for {key!r} must be 0 for the right answer, and above 0 for some mistake.")
    return matrix


def class_scale(priors: Mapping[Any, float], table: Table) -> Array:
    """Classes that are not named share the rest as they do in the table."""
    totals = class_totals(table)
    shares = _by_class("priors", priors, table.schema.target, math.nan)
    unnamed = np.isnan(shares)
    if unnamed.any():
        shares[unnamed] = (
            (1 - np.nansum(shares)) * np.maximum(totals[unnamed], 1e-300) / max(totals[unnamed].sum(), 1e-300)
        )
    if not (shares > 0).all():
        raise OptionError("priors must leave every class a share above 0.")
    return np.where(totals > 0, shares / shares.sum() * totals.sum() / np.where(totals > 0, totals, 1), 1.0)


def loss_matrix(policy: Policy, n_classes: int) -> Array:
    """What a unit of each true class's weight loses under each answer."""
    costs = np.array(policy.costs) if policy.costs else 1 - np.eye(n_classes)
    return costs * np.array(policy.class_scale)[:, None] if policy.class_scale else costs


def splitting_factors(policy: Policy, totals: Array) -> Array | None:
    """The altered priors: splits weigh a class by its prior and by what its mistakes cost. The total weight stays."""
    if not (policy.costs or policy.class_scale) or len(totals) < 2:
        return None
    factors = loss_matrix(policy, len(totals)).sum(axis=1)
    return factors * totals.sum() / (factors @ totals)


def class_shares(natural: Table, table: Table, policy: Policy) -> Array | None:
    """What turns each class's weight in the fit into its weight among new rows, which are like the `natural` ones.

    Neither `class_weight` nor oversampling moves that.
    """
    if policy.class_scale:
        return np.array(policy.class_scale)
    if not natural.schema.n_classes or table.weights is natural.weights:
        return None
    weighted = class_totals(table)
    return class_totals(natural) / np.where(weighted > 0, weighted, 1)
