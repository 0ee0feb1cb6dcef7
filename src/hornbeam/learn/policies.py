"""From a plan to a tree's `Policy`: how its statistics are to become answers."""

from collections.abc import Mapping
from numbers import Integral, Real

import numpy as np

from hornbeam.data.names import Finder
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.errors import OptionError, hint
from hornbeam.learn.classes import class_index, class_scale, cost_matrix
from hornbeam.learn.plan import Plan
from hornbeam.tree.record import Policy


def _named_directions(given: Mapping, schema: Schema) -> dict[int, object]:
    finder, directions = Finder(schema.names), {}
    for name, direction in given.items():
        index = finder.find(f"x{name}" if isinstance(name, Integral) and not schema.named else str(name))
        if index is None:
            raise OptionError(f"monotonic_cst names {name!r}, which is no predictor.{hint(name, schema.names)}")
        directions[index] = direction
    return directions


def _listed_directions(given: list[object], schema: Schema) -> dict[int, object]:
    """An entry for each predictor, or as in scikit-learn for each column beside the targets, even an ignored one."""
    apart, targets = schema.apart, {target.position for target in schema.targets}
    beside = [position for position in range(len(schema.columns) + len(apart)) if position not in targets]
    if len(given) == len(beside):
        given = [direction for direction, position in zip(given, beside, strict=True) if position not in apart]
    if len(given) != len(schema.columns):
        raise OptionError(f"monotonic_cst has {len(given):,} entries, for {len(schema.columns):,} predictors.")
    return dict(enumerate(given))


def directions_of(plan: Plan, schema: Schema, positive: int | None) -> dict[int, int]:
    """As `Policy.directions`. Those given by name are about the positive class, and an array's about the second."""
    given = plan.monotonic_cst
    if given is None:
        return {}
    if isinstance(given, Mapping):
        directions = _named_directions(given, schema)
    else:
        directions = _listed_directions(list(given), schema)
    if not all(isinstance(direction, Real) and direction in (-1, 0, 1) for direction in directions.values()):
        raise OptionError(f"monotonic_cst must be 1, 0 or -1 for each column, not {given!r}.")
    sign = -1 if isinstance(given, Mapping) and positive == 0 else 1
    found = {index: sign * (1 if way == 1 else -1) for index, way in sorted(directions.items()) if way}
    if found and (schema.n_classes > 2 or schema.more_targets):
        raise OptionError("monotonic_cst needs one target, of numbers or of two classes.")
    if found and schema.n_classes and isinstance(given, Mapping) and positive is None:
        labels = " or ".join(map(repr, schema.target.classes))
        raise OptionError(f"monotonic_cst needs `positive`, the class whose probability it is about: {labels}.")
    for column in (schema.columns[index] for index in found):
        if column.kind == "category":
            raise OptionError(
                f"monotonic_cst names {column.name!r}, whose levels have no order. Give one in `ordered`."
            )
    return found if schema.n_classes != 1 else {}


def _target_weights(table: Table) -> tuple[float, ...]:
    """So that each target counts alike, whatever its unit. Shares that sum to 1 have one unit already."""
    y = table.target
    if y.ndim == 1 or (y.min() >= 0 and np.allclose(y.sum(axis=1), 1, atol=1e-4)):
        return ()
    variances = np.average((y - np.average(y, axis=0, weights=table.weights)) ** 2, axis=0, weights=table.weights)
    return tuple((1 / np.where(np.ptp(y, axis=0) > 0, np.maximum(variances, 1e-200), 1) / y.shape[1]).tolist())


def policy_of(plan: Plan, table: Table) -> Policy:
    target = table.schema.target
    positive = None if plan.positive is None else class_index("positive", plan.positive, target)
    return Policy(
        shrink=float(plan.shrink),
        class_scale=() if plan.priors is None else tuple(class_scale(plan.priors, table).tolist()),
        costs=() if plan.costs is None else tuple(map(tuple, cost_matrix(plan.costs, target).tolist())),
        loss=plan.loss.name,
        target_weights=_target_weights(table) if plan.manner.cautious else (),
        directions=directions_of(plan, table.schema, positive),
        positive=positive,
    )
