"""A whole fit with `search="optimal"`."""

from collections.abc import Callable

from hornbeam.data.table import Table
from hornbeam.learn.auto.giveaways import warn_of_giveaway
from hornbeam.learn.auto.rare_levels import Recoder, common_schema
from hornbeam.learn.auto.round_cuts import with_round_cuts
from hornbeam.learn.auto.screening import released, screened
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.learner import Learner
from hornbeam.learn.optimal.learner import Optimiser
from hornbeam.learn.plan import Plan
from hornbeam.notices import notice
from hornbeam.tree.proof import with_proof
from hornbeam.tree.tree import Tree


def _pruned(table: Table, plan: Plan, pruner: Callable[[Learner], Tree]) -> Tree:
    tree = pruner(learner := Optimiser(class_weighted(table, plan), plan))
    if learner.proof.gap:
        notice("The search reached its bound on work. A smaller max_depth, or fewer columns, would need less.")
    return tree.with_record(with_proof(tree.record, learner.proof))


def optimal_tree(table: Table, plan: Plan, pruner: Callable[[Learner], Tree]) -> Tree:
    """The default's screening applies to columns and levels. Every row counts, even a copy of another."""
    if not plan.manner.cautious:
        return _pruned(table, plan, pruner)
    relations = screened(table, plan)[1]
    table = Recoder(relations.table.schema, common_schema(relations.table), pooled=True).table(relations.table)
    tree = _pruned(table, plan, pruner)
    if table.n_rows >= TEXTBOOK_ROWS:
        warn_of_giveaway(tree, table)
    return released(with_round_cuts(tree, table, plan), relations, plan)
