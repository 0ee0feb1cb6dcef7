"""rpart's habits that go beyond the search: its one-pass pruning sequence, its majority branch and its rounding."""

from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import SPREAD, Array, copied
from hornbeam.tree.tree import Tree


def _second_is_left(tree: Tree) -> Array:
    """By node. The left child is the one with the lower mean target, or the lower mean class index."""
    nodes, means = tree.nodes, tree.summaries.mean(axis=1)
    if tree.is_classifier:
        means = tree.counts @ np.arange(tree.schema.n_classes) / np.maximum(nodes["weight"], 1e-300)
    return ~tree.is_leaf & (means[np.minimum(nodes["child"] + 1, len(nodes) - 1)] < means[nodes["child"]])


def one_pass_alphas(tree: Tree, risks: Array, least: float) -> Array:
    """The price of a leaf at which each node of a binary tree is no longer split; 0 where that is at most `least`.

    rpart looks only at a node's two children, and gives up on a node early by a bound from its ancestors and its
    elder sibling. The result is nearly always the optimal sequence.
    """
    nodes, risk, size = tree.nodes, risks.tolist(), len(risks)
    firsts, swapped = nodes["child"], _second_is_left(tree)
    elders, youngers, leaf = (firsts + swapped).tolist(), (firsts + 1 - swapped).tolist(), tree.is_leaf.tolist()
    alphas, n_splits, left_over = [0.0] * size, [0] * size, list(risk)
    stack = [(0, risk[0], 0)]  # a node, its cap, and how many of its children are done
    while stack:
        node, cap, done = stack.pop()
        elder = elders[node]
        if done == 0 and not leaf[node] and min(risk[node], cap) > least:
            stack += [(node, cap, 1), (elder, min(risk[node], cap) - least, 0)]
        elif done == 1:
            saving = max((risk[node] - left_over[elder]) / (n_splits[elder] + 1), risk[node] - risk[elder])
            stack += [(node, cap, 2), (youngers[node], min(cap, saving) - least, 0)]
        elif done == 2:
            weaker, stronger = sorted((youngers[node], elder), key=alphas.__getitem__)
            splits, rest = 1 + n_splits[weaker] + n_splits[stronger], left_over[weaker] + left_over[stronger]
            for child in (weaker, stronger):
                if (risk[node] - rest) / splits <= alphas[child]:
                    break
                splits, rest = splits - n_splits[child], rest - left_over[child] + risk[child]
            if (risk[node] - rest) / splits > least:
                alphas[node], n_splits[node], left_over[node] = (risk[node] - rest) / splits, splits, rest
    capped = np.array(alphas)
    for depth in tree.by_depth[1:]:
        capped[depth] = np.minimum(capped[depth], capped[nodes["parent"][depth]])
    return capped


def with_majority_by_rows(tree: Tree) -> Tree:
    """A row that no split places follows the child with more rows, or on a tie the right one."""
    nodes = copied(tree.nodes)
    binary = np.flatnonzero((nodes["n_children"] == 2) & (nodes["fallback"] != SPREAD))
    first, second = (nodes["rows"][nodes["child"][binary] + branch] for branch in (0, 1))
    nodes["fallback"][binary] = np.where(first == second, ~_second_is_left(tree)[binary], second > first)
    return replace(tree, nodes=nodes)


def rounded_ones(class_totals: Array) -> Array:
    """Each class's altered prior over its share, where neither priors nor costs are given: 1, but for rounding."""
    shares = class_totals / class_totals.sum()
    terms = np.repeat(shares[:, None], max(len(shares) - 1, 1), axis=1)  # one for each wrong answer
    return np.cumsum(terms, axis=1)[:, -1] / (np.cumsum(terms)[-1] * np.where(shares > 0, shares, 1))
