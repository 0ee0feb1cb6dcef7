"""What the default does with a table before it fits: it finds how the rows belong together, and drops wild ones."""

from dataclasses import replace
from numbers import Integral

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.learn.auto.rare_levels import unpooled
from hornbeam.learn.auto.wild_targets import can_be_wild, target_limits, warn_of_wild_rows
from hornbeam.learn.plan import Plan
from hornbeam.learn.rows import beyond
from hornbeam.learn.validation.folds import among_kept, folds_of
from hornbeam.learn.validation.relations import Relations, relations_of, without_copies
from hornbeam.notices import muted
from hornbeam.tree.ensemble import Fitted
from hornbeam.tree.tree import Tree


def screened(table: Table, plan: Plan) -> tuple[Table, Relations]:
    """The rows that stay, and their relations. The plan gets the target's limits, and folds that suit those rows."""
    relations = relations_of(table, plan)
    if not can_be_wild(plan):
        return table, relations
    distinct = without_copies(relations)
    plan.target_limits = target_limits(distinct, distinct.n_rows, plan.loss)
    if not plan.target_limits:
        return table, relations
    wild = beyond(plan.target_limits, table)
    warn_of_wild_rows(table, np.flatnonzero(wild))
    if not (plan.cv is None or isinstance(plan.cv, Integral)):
        plan.cv = among_kept(folds_of(table, plan.cv, plan.seed), ~wild)
    table = table.take(np.flatnonzero(~wild))
    with muted():
        return table, relations_of(table, plan)


def released(model: Fitted, relations: Relations, plan: Plan) -> Fitted:
    """The model of a screened table as it is handed over: without rare levels, and with what was left out."""
    record = structs.replace(model.record, identifiers=relations.identifiers, target_limits=plan.target_limits)
    if isinstance(model, Tree):
        return unpooled([model.with_record(record)])[0]
    baseline, *trees = unpooled([model.baseline.with_record(record), *model.trees])
    return replace(model, baseline=baseline, trees=tuple(trees))
