"""Other shapes of a tree that predict the same labels."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import PASS, SPREAD, Array, Stop
from hornbeam.learn.editing.edits import edited, in_order
from hornbeam.learn.scoring import impurities
from hornbeam.learn.statistics import with_gains
from hornbeam.tree.conditions import split_conditions
from hornbeam.tree.draft import Draft, built, drafts_of
from hornbeam.tree.tree import Split, Tree


def merged_branches(tree: Tree) -> Tree:
    """Sibling branches become one where they are leaves, or the same subtree, with the same predictions."""
    drafts = drafts_of(tree)
    sources = {draft: node for node, draft in enumerate(drafts)}
    blended = _blended(tree)
    kinds: dict[Draft, int] = {}  # drafts of one kind predict alike
    numbers: dict[Hashable, int] = {}
    for node, draft in reversed(list(enumerate(drafts))):
        alike: dict[int, list[int]] = {}
        for branch, child in enumerate(draft.children):
            alike.setdefault(kinds[child], []).append(branch)
        groups = list(alike.values())
        if len(groups) < len(draft.children):
            _regroup(draft, groups, [_joined([draft.children[branch] for branch in group], tree) for group in groups])
        kind: Hashable
        if len(groups) == 1:  # nothing is left to ask
            (only,) = draft.children
            draft.splits, draft.children = only.splits, only.children
            sources[draft], kinds[draft] = sources[only], kinds[only]
            draft.fields["fallback"], draft.fields["pinned"] = only.fields["fallback"], only.fields["pinned"]
            continue
        if not groups and blended[node] and tree.policy.shrink:  # more rows would shrink it less
            kind = node
        elif not groups:
            kind = tree.decisions[node].tobytes(), tree.values[node].round(12).tobytes() if blended[node] else b""
        elif draft.fields["fallback"] == SPREAD:  # its shares are its own
            kind = node
        else:
            fallback = int(draft.fields["fallback"])
            kind = tuple(alike), *(tuple(split_conditions(split, len(groups))) for split in draft.splits), fallback
        kinds[draft] = numbers.setdefault(kind, len(numbers))
    return _finished(drafts[0], tree, sources, same_leaves=False)


def _blended(tree: Tree) -> Array:
    """The nodes whose probabilities, and not just labels, can decide a row that is spread.

    A row that is spread first by a node's parent meets all the siblings, so pooling those changes nothing for it.
    """
    nodes, parents = tree.nodes, tree.nodes["parent"]
    below_spread = np.zeros(len(nodes), bool)
    if not (tree.spreads and tree.is_classifier):
        return below_spread
    for depth in tree.by_depth[1:]:
        below_spread[depth] = below_spread[parents[depth]] | (nodes["fallback"][parents[depth]] == SPREAD)
    pools = np.isclose(nodes["share"] * nodes["weight"][parents], nodes["weight"], rtol=1e-12)
    pools &= (tree.decisions == tree.decide(tree.values)) & (not tree.policy.class_scale and not tree.policy.shrink)
    return below_spread & (below_spread[parents] | ~pools)


def _add_up(total: Draft, parts: list[Draft], tree: Tree) -> None:
    """Give `total` the statistics of all the parts' rows. Medians are pooled only where they are equal."""
    records, summaries = np.array([part.fields for part in parts]), np.array([part.summary for part in parts])
    shares = records["weight"] / (records["weight"].sum() or 1)
    total.summary = summaries.sum(axis=0) if tree.is_classifier else shares @ summaries
    if not tree.is_classifier:
        total.fields["impurity"] = shares @ (records["impurity"] + tree.errors(summaries, total.summary))
    for name in "rows", "weight", "share":
        total.fields[name] = records[name].sum()


def _joined(twins: list[Draft], tree: Tree) -> Draft:
    """The first of some subtrees of one shape, now with the rows of all."""
    stack = [twins] if len(twins) > 1 else []
    while stack:
        same = stack.pop()
        _add_up(same[0], same, tree)
        same[0].fields["stop"], same[0].fields["removed"] = Stop.GIVEN, 0
        stack.extend(map(list, zip(*(draft.children for draft in same), strict=True)))
    return twins[0]


def _regroup(draft: Draft, groups: list[list[int]], children: list[Draft]) -> None:
    """Make each group of a node's branches one branch. Rows of a branch in no group cannot get here."""
    places = {branch: place for place, group in enumerate(groups) for branch in group}
    draft.splits, draft.children = [_renumbered(split, places) for split in draft.splits], children
    if (fallback := int(draft.fields["fallback"])) != SPREAD:
        draft.fields["fallback"] = places.get(fallback, np.argmax([child.fields["weight"] for child in children]))


def _renumbered(split: Split, places: dict[int, int]) -> Split:
    cells = [(point, places[b]) for point, b in zip(split.points, split.branches, strict=True) if b in places]
    points, branches = zip(*(cells or [(split.points[0], 0)]), strict=True)
    if not split.by_level:
        kept = [at for at in range(len(points) - 1) if branches[at] != branches[at + 1]]
        points, branches = (*(points[at] for at in kept), math.inf), (*(branches[at] for at in kept), branches[-1])
    blank, other = (places.get(branch, PASS) for branch in (split.blank, split.other))
    return replace(split, points=points, branches=branches, blank=blank, other=other)


def binary(tree: Tree) -> Tree:
    """A node with more than two branches halves them, again and again. The leaves stay as they are."""
    drafts = drafts_of(tree)
    sources = {draft: node for node, draft in enumerate(drafts)}
    for draft in drafts:  # the list grows as it is read
        if len(draft.children) <= 2:
            continue
        groups, children = _halves(draft), []
        for group in groups:
            members = [draft.children[branch] for branch in group]
            if len(members) > 1:
                drafts.append(half := Draft(draft.splits, fields=draft.fields.copy()))
                _add_up(half, members, tree)
                for member in members:
                    member.fields["share"] = (
                        member.fields["share"] / half.fields["share"] if half.fields["share"] else 1 / len(members)
                    )
                _regroup(half, [[branch] for branch in group], members)
            children.append(half if len(members) > 1 else members[0])
        _regroup(draft, groups, children)
    return _finished(drafts[0], tree, sources, same_leaves=True)


def _halves(draft: Draft) -> list[list[int]]:
    branches = range(len(draft.children))
    empty = [branch for branch in branches if not draft.children[branch].fields["weight"]]
    # Empty leaves take their parent's probabilities, so they stay together directly below it.
    if 0 < len(empty) < len(branches) and (draft.splits[0].by_level or draft.fields["fallback"] == SPREAD):
        return [sorted(set(branches).difference(empty)), empty]
    return [list(branches[: len(branches) // 2]), list(branches[len(branches) // 2 :])]


def _measured(tree: Tree) -> Tree:
    """The tree with the impurities, gains and shares that its counts and weights give."""
    nodes = tree.nodes.copy()
    if tree.is_classifier:
        nodes["impurity"] = impurities(tree.counts, tree.loss)
    for depth in tree.by_depth[1:]:  # a row that was spread over joined branches has been counted in each
        nodes["rows"][depth] = np.minimum(nodes["rows"][depth], nodes["rows"][nodes["parent"][depth]])
    return with_gains(replace(tree, nodes=nodes))


def _finished(root: Draft, old: Tree, sources: dict[Draft, int], *, same_leaves: bool) -> Tree:
    """Each leaf answers as its source in the old tree did, even where its statistics would now say otherwise."""
    tree = _measured(built(root, old))
    leaves = np.flatnonzero(tree.is_leaf)
    before = np.array([sources.get(draft, 0) for draft in in_order(root)])[leaves]
    if same_leaves or not tree.is_classifier or tree.policy.directions:
        moved = (tree.values[leaves] != old.values[before]).any(axis=1)
        tree = tree.with_stored(leaves[moved], old.values[before[moved]])
    if tree.is_classifier:
        nodes, moved = tree.nodes.copy(), tree.decisions[leaves] != old.decisions[before]
        nodes["label"][leaves[moved]] = old.decisions[before[moved]]
        tree = replace(tree, nodes=nodes)
    return edited(tree)
