"""A tree as linked, changeable nodes, for code that builds or rewrites one by hand."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import NODE, SPLIT, Array, Stop
from hornbeam.tree.tree import Split, Tree


def leaf_records(count: int) -> Array:
    """NODE records of leaves that have no statistics yet."""
    records = np.zeros(count, NODE)
    records["verdict"] = np.nan
    records["stop"] = Stop.GIVEN
    return records


@dataclass(eq=False, repr=False)
class Draft:
    splits: list[Split] = field(default_factory=list)
    children: list["Draft"] = field(default_factory=list)
    fields: Any = field(default_factory=lambda: leaf_records(1)[0])  # a NODE record, whose links are ignored
    counts: Array | None = None


def drafts_of(tree: Tree) -> list[Draft]:
    """A draft for each node, by id."""
    records = tree.nodes.copy()
    drafts = [Draft(tree.splits_of(node), [], records[node], tree.counts[node]) for node in range(len(records))]
    for node, draft in enumerate(drafts):
        draft.children = [drafts[child] for child in tree.children(node)]
    return drafts


def built(root: Draft, like: Schema | Tree) -> Tree:
    """The tree below a draft. Given a tree, it keeps that tree's schema, policy and record."""
    schema = like if isinstance(like, Schema) else like.schema
    drafts, parents = [root], [-1]
    for index, draft in enumerate(drafts):  # the list grows as it is read
        drafts.extend(draft.children)
        parents.extend([index] * len(draft.children))
    nodes = np.array([draft.fields for draft in drafts], NODE)
    nodes["parent"] = parents
    nodes["n_children"] = [len(draft.children) for draft in drafts]
    nodes["n_splits"] = [len(draft.splits) if draft.children else 0 for draft in drafts]
    inner = nodes["n_children"] > 0
    nodes["child"] = inner * (np.cumsum(nodes["n_children"]) - nodes["n_children"] + 1)
    nodes["split"] = inner * (np.cumsum(nodes["n_splits"]) - nodes["n_splits"])
    nodes["stop"] = np.where(inner, Stop.SPLIT, np.where(nodes["stop"] == Stop.SPLIT, Stop.GIVEN, nodes["stop"]))
    for name in ("fallback", "pinned", "gain"):
        nodes[name][~inner] = 0
    counts = np.zeros((len(drafts), schema.n_classes))
    records: list[tuple[Any, ...]] = []
    points: list[float] = []
    branches: list[int] = []
    for index, draft in enumerate(drafts):
        if draft.counts is not None:
            counts[index] = draft.counts
        for split in draft.splits if draft.children else ():
            span = len(points), len(points) + len(split.points)
            records.append(
                (split.column, split.by_level, *span, split.blank, split.other, split.agreement, split.adjusted)
            )
            points.extend(split.points)
            branches.extend(split.branches)
    tree = Tree(schema, nodes, counts, np.array(records, SPLIT), np.array(points, float), np.array(branches, np.int32))
    return tree if isinstance(like, Schema) else replace(tree, policy=like.policy, record=like.record)
