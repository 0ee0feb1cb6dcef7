"""Trees as one table of two-way tests, which ONNX and an ensemble's Python module walk."""

from typing import NamedTuple

import numpy as np

from hornbeam.export.models import MOST_TABULATED, check_size
from hornbeam.export.two_way import UNUSED_CODE, Feature, Test, binary_tests, way_through
from hornbeam.kernels.records import PASS, Array
from hornbeam.tree.ensemble import TreeEnsemble
from hornbeam.tree.tree import Split, Tree

_MOST_VALUES = 100_000_000  # an ONNX file holds under 2 GB


class Flat(NamedTuple):
    """The fields of `Test`, by position. A link is a test's position, or else ~ a leaf's."""

    features: list[Feature]
    reads: Array  # the index of each test's feature
    cuts: Array
    members: dict[int, tuple[int, ...]]  # of the tests that have any, in their order
    blank_passes: Array
    links: Array  # tests x 2: where passing and failing lead
    roots: Array  # a link for each tree


def flat_tree(tree: Tree) -> Flat:
    tests, ways = binary_tests(tree)
    features = {feature: index for index, feature in enumerate(dict.fromkeys(test.feature for test in tests))}
    links, positions = np.array(ways), np.cumsum(tree.is_leaf) - 1
    return Flat(
        list(features),
        np.array([features[test.feature] for test in tests]),
        np.array([test.cut for test in tests]),
        {position: test.members for position, test in enumerate(tests) if test.members},
        np.array([test.blank_passes for test in tests]),
        np.where(links < 0, ~positions[np.maximum(~links, 0)], links),
        np.zeros(1, int),
    )


def flat_ensemble(ensemble: TreeEnsemble, language: str) -> Flat:
    """The leaves are counted tree after tree. Tests lie in the order that `binary_tests` gives them."""
    trees = ensemble.trees
    check_size(ensemble, sum(len(tree.nodes) // 2 for tree in trees), MOST_TABULATED, language)
    n_values = sum(tree.n_leaves * tree.summaries.shape[1] for tree in trees)
    check_size(ensemble, n_values, _MOST_VALUES, language, "values in its leaves")
    features = {Feature(column): column for column in range(len(ensemble.schema.columns))}
    starts = np.cumsum([0, *(len(tree.nodes) for tree in trees)])[:-1]
    sets: list[tuple[int, ...]] = [()]
    parts = [_node_tests(tree, start, features, sets) for tree, start in zip(trees, starts.tolist(), strict=True)]
    reads, cuts, set_ids, blank_passes, children = map(np.concatenate, zip(*parts, strict=True))
    is_leaf = np.concatenate([tree.is_leaf for tree in trees])
    by_node = np.empty((len(is_leaf), 2), int)
    by_node[~is_leaf] = children
    link_to = np.where(is_leaf, -np.cumsum(is_leaf), _depth_first(by_node, is_leaf, starts))
    order = np.argsort(link_to[~is_leaf])
    used, reads = np.unique(reads[order], return_inverse=True)
    listed, set_ids = list(features), set_ids[order]
    return Flat(
        [listed[index] for index in used.tolist()],
        reads,
        cuts[order],
        {position: sets[set_ids[position]] for position in np.flatnonzero(set_ids).tolist()},
        blank_passes[order],
        link_to[children[order]],
        link_to[starts],
    )


def leaf_values(ensemble: TreeEnsemble) -> Array:
    """Leaves x the margins that each adds to."""
    return np.concatenate([tree.values[tree.is_leaf] for tree in ensemble.trees])


def distinct_rows(values: Array) -> tuple[Array, Array]:
    """Those, and the index of each row among them. Most leaves of a forest hold one class."""
    as_bytes = np.ascontiguousarray(values).view(f"V{values[0].nbytes}").ravel()
    _, firsts, indices = np.unique(as_bytes, return_index=True, return_inverse=True)
    return values[firsts], indices


def _node_tests(tree: Tree, start: int, features: dict[Feature, int], sets: list[tuple[int, ...]]) -> tuple[Array, ...]:
    """For each split: its feature, cut and set, whether a blank passes, and the nodes that passing and failing reach.

    New features and sets are appended. A forest has a million plain cuts, so those are read all at once.
    """
    inner = np.flatnonzero(~tree.is_leaf)
    firsts, fallbacks = tree.nodes["child"][inner], tree.nodes["fallback"][inner]
    splits = tree.splits[tree.nodes["split"][inner]]
    reads, cuts, passing = splits["column"].astype(int), tree.points[splits["start"]], tree.branches[splits["start"]]
    blank_passes = np.where(splits["blank"] == PASS, fallbacks, splits["blank"]) == passing
    is_plain = (splits["by_level"] == 0) & (splits["stop"] - splits["start"] == 2)
    is_plain &= tree.branches[splits["stop"] - 1] != passing
    set_ids = np.zeros(len(inner), int)
    for at in np.flatnonzero(~is_plain).tolist():
        split = tree.splits_of(inner[at])[0]
        way = way_through(split, 0, int(fallbacks[at]))
        test, passing[at] = _one_way(split, way) if isinstance(way, int) else way[:2]
        reads[at] = features.setdefault(test.feature, len(features))
        cuts[at], blank_passes[at] = test.cut, test.blank_passes
        if test.members:
            set_ids[at] = len(sets)
            sets.append(test.members)
    return reads, cuts, set_ids, blank_passes, np.column_stack([firsts + passing, firsts + 1 - passing]) + start


def _one_way(split: Split, branch: int) -> tuple[Test, int]:
    """For a split that sends every row down one branch: a test, and the branch of those that pass."""
    if split.by_level:
        return Test(Feature(split.column), members=(UNUSED_CODE,)), 1 - branch
    return Test(Feature(split.column), blank_passes=True), branch


def _depth_first(children: Array, is_leaf: Array, roots: Array) -> Array:
    """By node, the number of tests before it."""
    depths, nodes = [], roots
    while len(nodes := nodes[~is_leaf[nodes]]):
        depths.append(nodes)
        nodes = children[nodes].ravel()
    sizes, positions = np.zeros((2, len(is_leaf)), int)
    for nodes in depths[::-1]:
        sizes[nodes] = 1 + sizes[children[nodes]].sum(axis=1)
    positions[roots] = np.cumsum(sizes[roots]) - sizes[roots]
    for nodes in depths:
        passed, failed = children[nodes].T
        positions[passed] = positions[nodes] + 1
        positions[failed] = positions[passed] + sizes[passed]
    return positions
