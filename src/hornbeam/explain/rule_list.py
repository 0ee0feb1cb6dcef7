"""An ordered list of rules, in which the first that a row meets decides."""

import math
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Column
from hornbeam.data.table import Dense, Features, Table
from hornbeam.explain.row_sets import RowSets, packed
from hornbeam.explain.rules import Clause, leaf_clauses, narrowed
from hornbeam.explain.simplifying import simplified
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.plan import plan_of
from hornbeam.learn.statistics import restated
from hornbeam.threads import spans
from hornbeam.tree.draft import Draft, built
from hornbeam.tree.tree import Split, Tree

_SPAN = 1 << 16


@dataclass(frozen=True)
class OrderedRules:
    """`stump` has a leaf for each rule, and splits on the rule's number, so the list is scored as any tree is."""

    premises: list[list[Clause]]
    stump: Tree

    @property
    def tested_columns(self) -> list[int]:
        """With any sums."""
        clauses = [clause for premise in self.premises for clause in premise]
        surrogates = {side.column for clause in clauses for detour in clause.detours() for side in detour.passing}
        return sorted({clause.sure.column for clause in clauses} | surrogates)

    def first_met(self, features: Features) -> np.ndarray:
        """The index of the rule that decides each row."""
        firsts = np.empty(features.n_rows, np.intp)
        for span in spans(features.n_rows, _SPAN):
            sets = RowSets(features.take(np.arange(features.n_rows)[span]))
            left = sets.everyone
            for index, premise in enumerate(self.premises):
                rows = left & sets.meeting(tuple(clause.direct for clause in premise if clause.direct))
                for clause in premise:
                    if clause.detour:
                        rows &= packed(clause.passes(sets.features))
                firsts[span][np.unpackbits(rows.view(np.uint8), count=sets.features.n_rows).view(bool)] = index
                left = left & ~rows
        return firsts

    def numbered(self, table: Table) -> Table:
        """The table that `stump` reads."""
        numbers = self.first_met(table.features).astype(np.float64)
        return replace(table, schema=self.stump.schema, features=Dense([numbers], table.n_rows))


def ordered_rules(tree: Tree, table: Table) -> OrderedRules:
    """The list of a regression tree, or of a monotonic one, drops only the conditions that the order makes needless."""
    tree.refuse_linear("A simplified list of rules", "Its plain rules have a formula each.")
    table = class_weighted(table, plan_of(tree))
    leaves: dict[int, list[Clause]] = {}
    if tree.is_classifier and not tree.policy.directions:
        rules = simplified(tree, table)
        premises, decisions = [], [rule.decision for rule in rules]
        for rule in rules:
            clauses: dict[int, Clause] = {}
            for condition in rule.conditions:
                clauses = narrowed(clauses, Clause(condition, condition))
            premises.append(list(clauses.values()))
    else:
        leaves = dict(leaf_clauses(tree, in_order=True))
        premises, decisions = list(leaves.values()), tree.decisions[list(leaves)].tolist()
    root, count = Draft(), len(premises)
    if count > 1:
        root.splits = [Split(0, False, (*range(count - 1), math.inf), tuple(range(count)))]
        root.children = [Draft() for _ in premises]
    for leaf, decision in zip(root.children or [root], decisions, strict=True):
        leaf.decide(decision, tree.schema)
    for leaf, own in zip(root.children or [root], leaves, strict=False):
        leaf.stored = tree.values[own]
    stump = replace(
        built(root, structs.replace(tree.schema, columns=(Column("rule"),))),
        policy=structs.replace(tree.policy, directions={}),
    )
    return OrderedRules(premises, restated(stump, OrderedRules(premises, stump).numbered(table)))
