"""Edits by hand, each of which gives a new tree."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from hornbeam.data.schema import Schema
from hornbeam.data.sums import under
from hornbeam.data.table import Table
from hornbeam.errors import DataError
from hornbeam.kernels.records import NO_LABEL, PASS, SPREAD, Array, Stop
from hornbeam.learn.classes import class_weighted
from hornbeam.learn.plan import plan_of
from hornbeam.learn.pruning.cost_complexity import pruned_to
from hornbeam.learn.statistics import with_statistics
from hornbeam.notices import warn
from hornbeam.tree.draft import Draft, built, drafts_of
from hornbeam.tree.monotonic import broken_at, check_monotonic, split_directions
from hornbeam.tree.oblique import without_unused_sums
from hornbeam.tree.proof import with_proof
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.tree import Split, Tree


def edited(tree: Tree) -> Tree:
    """The tree without what its fit measured or proved of it. It must still keep to its constraints."""
    check_monotonic(tree)
    record = structs.replace(with_proof(tree.record, None), estimate=None, sizes=())
    return without_unused_sums(tree.with_record(record))


def given_tree(root: Draft, schema: Schema, criterion: str | None) -> Tree:
    """A tree that no fit made, whose statistics are to follow a criterion, or else the task's usual one."""
    tree = built(root, schema)
    if criterion is None:
        return tree
    tree = replace(tree, record=Record(options={"criterion": criterion}))
    return replace(tree, policy=Policy(loss=plan_of(tree).loss.name))


def in_order(root: Draft) -> list[Draft]:
    """The draft of each node of the tree that `built` makes."""
    drafts = [root]
    for draft in drafts:  # the list grows as it is read
        drafts.extend(draft.children)
    return drafts


def teaching(tree: Tree, table: Table) -> Table:
    """Labelled rows from which a tree's statistics can be taken."""
    if not table.n_rows:
        raise DataError("The data has no rows with a target.")
    if tree.is_classifier and (strangers := np.count_nonzero(table.target < 0)):
        raise DataError(f"The class of {strangers:,} of the rows is none of the tree's. Leave them out, or fit again.")
    return table


def with_leaf(tree: Tree, node: int) -> Tree:
    return edited(tree.collapsed([node], Stop.GIVEN))


def cut_back(tree: Tree, leaves: int | None, cp: float | None) -> Tree:
    """A tree of the pruning sequence, in which the splits that the fit started from stay."""
    smaller = pruned_to(tree, leaves=leaves, cp=cp)
    if leaves is not None and smaller.n_leaves > leaves:
        warn(f"Pruning keeps the splits that the fit started from, so {smaller.n_leaves} leaves remain. Use collapse.")
    return edited(smaller)


def with_split(tree: Tree, node: int, split: Split, table: Table) -> Tree:
    """The tree with two new leaves in place of whatever is below a node, and with a table's statistics and sums."""
    drafts = drafts_of(tree)
    draft = drafts[node]
    draft.splits, draft.children = [split], [Draft(), Draft()]
    draft.fields["fallback"] = SPREAD if tree.spreads else PASS
    draft.fields["label"], draft.fields["removed"], draft.stored = NO_LABEL, 0, None
    tree = settled(built(drafts[0], replace(tree, schema=table.schema)), table)[0]
    if tree.policy.directions:  # bounds would hide a split that goes against one, by giving both leaves one value
        first, second = tree.estimates(None)[tree.children(node := in_order(drafts[0]).index(draft)), -1]
        if split_directions(tree)[node] * (second - first) < 0:
            raise broken_at(tree, node)
    return edited(tree)


def settled(tree: Tree, table: Table) -> tuple[Tree, dict[int, list[int]]]:
    """The tree with a table's statistics, in which each fallback of PASS has become the heaviest branch.

    Also, for each such node, the levels of the rows that it could not place.
    """
    from hornbeam.tree.branching import descend

    nodes, plan = tree.nodes.copy(), plan_of(tree)
    table = class_weighted(under(tree.schema, table), plan)
    gates = tree.nodes.copy()  # opened a depth at a time, since a branch's weight depends on the fallbacks above it
    gates["n_children"], gates["fallback"] = 0, SPREAD
    rows: Array = np.arange(table.n_rows)
    reached: Array = np.zeros(table.n_rows, np.int32)
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    strays: dict[int, list[int]] = {}
    for depth, below in zip(tree.by_depth, tree.by_depth[1:], strict=False):
        going = ~tree.is_leaf[reached] & (weights > 0)
        rows, reached, weights = rows[going], reached[going], weights[going]
        gates["n_children"][depth] = nodes["n_children"][depth]
        descend(gates, tree.splits, tree.points, tree.branches, table.features.layout, rows, reached)
        stuck = reached < below.start
        known = np.bincount(reached[~stuck] - below.start, weights[~stuck], below.stop - below.start)
        inner = depth.start + np.flatnonzero(~tree.is_leaf[depth])
        firsts, widths = nodes["child"][inner] - below.start, nodes["n_children"][inner]
        heaviest = np.lexsort((-known, nodes["parent"][below]))[firsts] - firsts
        known[firsts + heaviest] += known[firsts + heaviest] == 0  # where no row is placed, the first takes all
        nodes["share"][below] = known / np.repeat(np.add.reduceat(known, firsts), widths)
        open_nodes = nodes["fallback"][inner] == PASS
        nodes["fallback"][inner[open_nodes]] = heaviest[open_nodes]
        if not stuck.any():
            continue
        for node in np.intersect1d(inner[open_nodes], reached[stuck]).tolist():
            if (split := tree.splits[nodes["split"][node]])["by_level"]:
                values = table.features.column(split["column"])[rows[reached == node]]
                if levels := values[values >= 0].astype(int).tolist():
                    strays[node] = levels
        fallbacks = np.where(stuck, nodes["fallback"][reached], 0)
        spread = fallbacks == SPREAD
        copies = np.where(spread, nodes["n_children"][reached], 1)
        reached = np.where(stuck, nodes["child"][reached] + np.maximum(fallbacks, 0), reached)
        rows, reached, weights, spread = (np.repeat(array, copies) for array in (rows, reached, weights, spread))
        reached += np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
        weights = np.where(spread, weights * nodes["share"][reached], weights)
    return with_statistics(replace(tree, nodes=nodes), table), strays
