"""A whole fit of an ensemble."""

from dataclasses import replace

import numpy as np

from hornbeam.data.table import Table
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.fitting import fit_tree, with_options
from hornbeam.learn.options import Options
from hornbeam.learn.plan import resolve
from hornbeam.learn.policies import policy_of
from hornbeam.learn.statistics import with_statistics
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.ensemble import TreeEnsemble, link_of, linked, member_schemas, n_margins
from hornbeam.tree.routing import values_of


def fit_ensemble(table: Table, options: Options) -> TreeEnsemble:
    plan, schema = resolve(options, table.schema), table.schema
    table, rng, trees = class_weighted(table, plan), np.random.default_rng(plan.seed), []
    baseline = with_options(
        with_statistics(replace(built(Draft(), schema), policy=policy_of(plan, table)), table), plan, table
    )
    if plan.algorithm == "forest":
        for seed in range(plan.n_estimators or 100):
            own = Options(algorithm="greedy", criterion=plan.criterion, max_features="sqrt", random_state=seed)
            own.max_depth, own.max_leaf_nodes = plan.max_depth, plan.max_leaf_nodes
            trees.append(fit_tree(table.take(rng.integers(table.n_rows, size=table.n_rows)), own))
        return TreeEnsemble(baseline, "forest", tuple(trees), np.zeros(schema.n_outputs))
    link, means = link_of(plan.loss, schema.n_classes), baseline.values[0]
    base = means if link == "identity" else np.log(means[1:] / means[0] if link == "logit" else means)
    y = np.eye(schema.n_classes)[table.target] if schema.n_classes else table.target.reshape(table.n_rows, -1)
    margins, width = np.tile(base, (table.n_rows, 1)), n_margins(schema)
    own = Options(algorithm="greedy", max_leaf_nodes=plan.max_leaf_nodes or 31, max_depth=plan.max_depth)
    for _ in range(plan.n_estimators or 30):
        steps = (y - linked(margins, link))[:, -width:] / (means if link == "log" else 1)
        for margin, member in enumerate(member_schemas(schema, link)):
            step = (plan.learning_rate or 0.1) * steps[:, margin]
            trees.append(fit_tree(replace(table, schema=member, y=step), own))
            margins[:, margin] += values_of(trees[-1], table.features)[:, 0]
    return TreeEnsemble(baseline, "boosting", tuple(trees), base)
