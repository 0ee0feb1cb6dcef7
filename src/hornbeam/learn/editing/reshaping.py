"""Other shapes of a tree that predict the same labels."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import PASS, SPREAD, Array, Stop
from hornbeam.learn.editing.edits import edited, in_order
from hornbeam.learn.plan import plan_of
from hornbeam.learn.scoring import impurities
from hornbeam.learn.statistics import with_gains
from hornbeam.tree.conditions import split_conditions
from hornbeam.tree.draft import Draft, built, drafts_of
from hornbeam.tree.tree import Split, Tree


def merged_branches(tree: Tree) -> Tree:
    """Sibling branches become one where they are leaves, or the same subtree, with the same predictions."""
    drafts = drafts_of(tree)
    decisions = dict(zip(drafts, tree.decisions.tolist(), strict=True))
    blended = _blended(tree)
    kinds: dict[Draft, int] = {}  # drafts of one kind predict alike
    numbers: dict[Hashable, int] = {}
    for node, draft in reversed(list(enumerate(drafts))):
        alike: dict[int, list[int]] = {}
        for branch, child in enumerate(draft.children):
            alike.setdefault(kinds[child], []).append(branch)
        groups = list(alike.values())
        if len(groups) < len(draft.children):
            _regroup(draft, groups, [_joined([draft.children[branch] for branch in group]) for group in groups])
        kind: Hashable
        if len(groups) == 1:  # nothing is left to ask
            (only,) = draft.children
            draft.splits, draft.children = only.splits, only.children
            decisions[draft], kinds[draft] = decisions[only], kinds[only]
            draft.fields["fallback"], draft.fields["pinned"] = only.fields["fallback"], only.fields["pinned"]
            continue
        if not groups and blended[node] and tree.policy.shrink:  # more rows would shrink it less
            kind = node
        elif not groups:
            kind = decisions[draft], tree.values[node].round(12).tobytes() if blended[node] else b""
        elif draft.fields["fallback"] == SPREAD:  # its shares are its own
            kind = node
        else:
            fallback = int(draft.fields["fallback"])
            kind = tuple(alike), *(tuple(split_conditions(split, len(groups))) for split in draft.splits), fallback
        kinds[draft] = numbers.setdefault(kind, len(numbers))
    return _finished(drafts[0], tree, decisions)


def _blended(tree: Tree) -> Array:
    """The nodes whose probabilities, and not just labels, can decide a row that is spread.

    A row that is spread first by a node's parent meets all the siblings, so pooling those changes nothing for it.
    """
    nodes, parents = tree.nodes, tree.nodes["parent"]
    below_spread = np.zeros(len(nodes), bool)
    if not (tree.spreads and tree.is_classifier):
        return below_spread
    for level in tree.levels[1:]:
        below_spread[level] = below_spread[parents[level]] | (nodes["fallback"][parents[level]] == SPREAD)
    pools = np.isclose(nodes["share"] * nodes["weight"][parents], nodes["weight"], rtol=1e-12)
    pools &= (tree.decisions == tree.decide(tree.values)) & (not tree.policy.class_scale and not tree.policy.shrink)
    return below_spread & (below_spread[parents] | ~pools)


def _add_up(total: Draft, parts: list[Draft]) -> None:
    """Give `total` the statistics of all the parts' rows."""
    records = np.array([part.fields for part in parts])
    shares = records["weight"] / (records["weight"].sum() or 1)
    mean = shares @ records["mean"]
    total.fields["impurity"] = shares @ (records["impurity"] + (records["mean"] - mean) ** 2)
    total.fields["mean"], total.counts = mean, np.array([part.counts for part in parts]).sum(axis=0)
    for name in "rows", "weight", "share":
        total.fields[name] = records[name].sum()


def _joined(twins: list[Draft]) -> Draft:
    """The first of some subtrees of one shape, now with the rows of all."""
    stack = [twins] if len(twins) > 1 else []
    while stack:
        same = stack.pop()
        _add_up(same[0], same)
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
    decisions = dict(zip(drafts, tree.decisions.tolist(), strict=True))
    for draft in drafts:  # the list grows as it is read
        if len(draft.children) <= 2:
            continue
        groups, children = _halves(draft), []
        for group in groups:
            members = [draft.children[branch] for branch in group]
            if len(members) > 1:
                drafts.append(half := Draft(draft.splits, fields=draft.fields.copy()))
                _add_up(half, members)
                for member in members:
                    member.fields["share"] = (
                        member.fields["share"] / half.fields["share"] if half.fields["share"] else 1 / len(members)
                    )
                _regroup(half, [[branch] for branch in group], members)
            children.append(half if len(members) > 1 else members[0])
        _regroup(draft, groups, children)
    return _finished(drafts[0], tree, decisions)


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
        nodes["impurity"] = impurities(tree.counts, plan_of(tree).criterion)
    for level in tree.levels[1:]:  # a row that was spread over joined branches has been counted in each
        nodes["rows"][level] = np.minimum(nodes["rows"][level], nodes["rows"][nodes["parent"][level]])
    return with_gains(replace(tree, nodes=nodes))


def _finished(root: Draft, old: Tree, decisions: dict[Draft, float]) -> Tree:
    """A leaf whose statistics would now decide otherwise keeps its decision as a verdict."""
    tree, drafts = _measured(built(root, old)), in_order(root)
    nodes, wanted = tree.nodes.copy(), np.array([decisions.get(draft, np.nan) for draft in drafts])
    moved = tree.is_leaf & (tree.decisions != wanted)
    nodes["verdict"][moved] = wanted[moved]
    return edited(replace(tree, nodes=nodes))
