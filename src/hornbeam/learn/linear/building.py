"""From a path's models to margins of new rows, and to a tree with short numbers."""

import math
import sys
from dataclasses import replace

import numpy as np

from hornbeam.data.table import Features, Table
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.editing.edits import in_order
from hornbeam.learn.formulas import prior_shift, with_formulas
from hornbeam.learn.linear.path import Path
from hornbeam.learn.linear.regression import Model
from hornbeam.learn.statistics import with_statistics
from hornbeam.threads import spans
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.record import Policy
from hornbeam.tree.routing import stops
from hornbeam.tree.tree import Tree

_DIGITS = 3
_SPAN = 1 << 15  # rows whose terms are in memory at a time


def margins_of(path: Path, models: list[Model], features: Features) -> Array:
    """Models x rows."""
    width = len(path.centres) + 1
    keys = [model.nodes * width + model.places for model in models]
    terms = np.unique(np.concatenate(keys))
    coefficients, margins = np.zeros((len(models), len(terms))), np.empty((len(models), features.n_rows))
    for own, model, key in zip(coefficients, models, keys, strict=True):
        own[np.searchsorted(terms, key)] = model.coefficients
    for span in spans(features.n_rows, _SPAN):
        some = features.between(span)
        x, reaches = np.ones((width, some.n_rows)), np.ones((len(path.parents), some.n_rows), bool)
        x[1:] = ((path.inputs.read(some) - path.centres) / path.spreads).T
        for second, stump in path.stumps.items():
            reaches[second - 1 : second + 1] = reaches[path.parents[second]] & (stops(stump, some) == [[1], [2]])
        margins[:, span] = np.einsum("mt,tr->mr", coefficients, x[terms % width] * reaches[terms // width])
    return path.objective.offset + path.objective.scale * margins


def _with_short_slopes(model: Model, units: Array) -> tuple[Array, dict[int, float]]:
    """The coefficients, and by term each slope in the table's units. Once one is rounded, the rest are refitted."""
    coefficients, covariance, slopes = model.coefficients.copy(), model.covariance.copy(), {}
    for term in sorted(np.flatnonzero(model.places).tolist(), key=lambda term: -abs(coefficients[term])):
        unit = units[model.places[term] - 1]
        slopes[term] = float(f"{coefficients[term] * unit:.{_DIGITS}g}")
        shifts = covariance[term] / covariance[term, term]
        coefficients += shifts * (slopes[term] / unit - coefficients[term])
        covariance -= np.outer(shifts, covariance[term])
    return coefficients, slopes


def _intercept_decimals(path: Path, model: Model) -> int:
    """Three digits of the target's spread, and up to two more where the formulas leave little of it."""
    if path.is_constant:
        return sys.float_info.max_10_exp
    closeness = min(max(100 * model.loss / path.lone, 1e-4), 1.0) ** 0.5 if path.objective.link == "identity" else 1.0
    return _DIGITS - 1 - math.floor(math.log10(path.objective.scale * closeness))


def _drafts(path: Path, model: Model) -> dict[int, Draft]:
    drafts = {0: Draft()}
    for second in sorted(model.nodes[model.places == 0].tolist())[1:]:
        parent, stump = drafts[path.parents[second]], path.stumps[second]
        parent.splits, parent.children = stump.splits_of(0), [Draft(), Draft()]
        parent.fields["fallback"] = stump.nodes["fallback"][0]
        drafts[second - 1], drafts[second] = parent.children
    for draft in drafts.values():
        draft.fields["stop"] = Stop.LOW_GAIN
    return drafts


def tree_of(path: Path, model: Model, table: Table, policy: Policy, of_class: int) -> Tree:
    """With the table's statistics."""
    drafts, objective, inputs = _drafts(path, model), path.objective, path.inputs
    ids = {id(draft): node for node, draft in drafts.items()}
    order = [ids[id(draft)] for draft in in_order(drafts[0])]
    tree = with_statistics(replace(built(drafts[0], table.schema), policy=policy), table)
    coefficients, slopes = _with_short_slopes(model, objective.scale / path.spreads)
    at_zero = np.append(1.0, -path.centres / path.spreads)[model.places]
    intercepts = objective.offset + objective.scale * (coefficients * at_zero) @ path.holds[model.nodes][:, order]
    sign, decimals = 1 if of_class else -1, _intercept_decimals(path, model)
    short = [round(sign * own + prior_shift(tree, of_class), decimals) + 0.0 for own in intercepts.tolist()]
    terms = [
        (order.index(model.nodes[term]), int(inputs.columns[model.places[term] - 1]), sign * slope)
        for term, slope in slopes.items()
    ]
    readings = {int(column): (low, high, blank) for column, low, high, blank in zip(*inputs, strict=True)}
    return with_formulas(tree, np.array(short), terms, readings, table, of_class)
