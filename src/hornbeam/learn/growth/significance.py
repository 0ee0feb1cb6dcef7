"""Whether a split's children differ by more than the best of many random splits would."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.tree.tree import Tree


def p_values(tree: Tree) -> Array:
    """Each split's uncorrected p-value, from a chi-squared test or in regression an F test. Weights count as rows."""
    from scipy.special import chdtrc, fdtrc

    size, parents, weights = len(tree.nodes), tree.nodes["parent"][1:], tree.nodes["weight"]
    freedom = np.maximum(np.bincount(parents, weights[1:] > 0, size) - 1, 1)
    if tree.is_classifier:
        expected = tree.counts[parents] * (weights[1:] / np.maximum(weights[parents], 1e-300))[:, None]
        terms = (tree.counts[1:] - expected) ** 2 / np.where(expected > 0, expected, 1)
        n_classes = np.count_nonzero(tree.counts, axis=1)
        return chdtrc(freedom * np.maximum(n_classes - 1, 1), np.bincount(parents, terms.sum(axis=1), size))
    means = tree.centres[:, 0]
    between = np.bincount(parents, weights[1:] * (means[1:] - means[parents]) ** 2, size)
    within, rest = np.bincount(parents, (weights * tree.nodes["impurity"])[1:], size), weights - freedom - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(fdtrc(freedom, rest, between / freedom / (within / rest)), nan=1.0)


def insignificant(tree: Tree, level: float) -> Array:
    """Which splits of a grower's tree fail the test, with Bonferroni's correction for the candidates tried."""
    failing = np.zeros(len(tree.nodes), bool)
    inner = ~tree.is_leaf
    candidates = np.maximum(tree.nodes["candidates"][inner], 1)
    failing[inner] = p_values(tree)[inner] * candidates > level
    return failing
