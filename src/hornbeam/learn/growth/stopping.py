"""Limits that are applied to a grown tree, from the root down, as if they had stopped its growth."""

import heapq

import numpy as np

from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.growth.significance import insignificant
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import rules_of
from hornbeam.tree.tree import Tree


def best_first(tree: Tree, max_leaves: int, gains: Array | None = None) -> list[int]:
    """The nodes that best-first growth splits, in its order. Given splits come first, whatever the limit."""
    nodes = tree.nodes
    gains = nodes["gain"] * nodes["weight"] if gains is None else gains
    unit = 1e-10 * max(float(gains.max()), 1e-300)  # gains that round alike are ties, which the earlier node wins
    merits = np.where(nodes["pinned"], -np.inf, -np.round(gains / unit)).tolist()
    widths = nodes["n_children"].tolist()
    queue, order, leaves = [(merits[0], 0)] if widths[0] else [], [], 1
    while queue:
        merit, node = heapq.heappop(queue)
        if leaves + widths[node] - 1 <= max_leaves or merit == -np.inf:
            leaves += widths[node] - 1
            order.append(node)
            for child in tree.children(node):
                if widths[child]:
                    heapq.heappush(queue, (merits[child], child))
    return order


def with_only(tree: Tree, split_nodes: list[int], why: Stop) -> Tree:
    unsplit = np.ones(len(tree.nodes), bool)
    unsplit[split_nodes] = False
    return tree.collapsed(unsplit, why)


def within_leaf_limit(tree: Tree, max_leaves: int | None) -> Tree:
    if max_leaves is None or tree.n_leaves <= max_leaves:
        return tree
    return with_only(tree, best_first(tree, max_leaves), Stop.LEAF_LIMIT)


def within_limits(tree: Tree, plan: Plan) -> Tree:
    """A tree of the grower's, cut back to the limits that the grower does not keep by itself."""
    if plan.significance is not None:
        tree = tree.collapsed(insignificant(tree, plan.significance), Stop.NOT_SIGNIFICANT)
    if plan.manner.needs_fewer_errors and tree.is_classifier:
        errors = tree.nodes["weight"] - tree.counts.max(axis=1)
        tree = tree.collapsed(tree.summed_up(errors) >= errors - 1e-3, Stop.PRUNED)
    return within_leaf_limit(tree, plan.max_leaf_nodes)


def within_size_limits(tree: Tree, plan: Plan) -> Tree:
    """Without the splits that kept to a limit in the rows they were found on, but do not in the rows it counts."""
    nodes = tree.nodes
    rules = rules_of(plan, tree.schema, int(nodes["rows"][0]), float(nodes["weight"][0]))[0]
    light = (nodes["rows"] < rules["min_leaf"]) | (nodes["weight"] < rules["min_weight"])
    few = nodes["rows"] < rules["min_split"]
    few[nodes["parent"][1:][light[1:]]] = True
    tree = tree.collapsed(few, Stop.FEW_ROWS)
    return tree.collapsed(tree.nodes["gain"] * tree.nodes["weight"] < rules["min_gain"], Stop.LOW_GAIN)
