"""A tree as linked, changeable nodes, for code that builds or rewrites one by hand."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import NO_LABEL, NODE, SPLIT, Array, Stop
from hornbeam.tree.tree import REFIT, Split, Tree


def leaf_records(count: int) -> Array:
    """NODE records of leaves that have no statistics yet."""
    records = np.zeros(count, NODE)
    records["label"] = NO_LABEL
    records["stop"] = Stop.GIVEN
    return records


@dataclass(eq=False, repr=False)
class Draft:
    splits: list[Split] = field(default_factory=list)
    children: list["Draft"] = field(default_factory=list)
    fields: Any = field(default_factory=lambda: leaf_records(1)[0])  # a NODE record, whose links are ignored
    summary: Array | None = None  # its row of `Tree.summaries`
    stored: Array | float | None = None  # of `Tree.stored`

    def decide(self, decision: Array | float, schema: Schema) -> None:
        """Fix its class index, or its value, whatever its statistics."""
        if schema.n_classes:
            self.fields["label"] = decision
        else:
            self.stored = decision


def drafts_of(tree: Tree) -> list[Draft]:
    """A draft for each node, by id."""
    tree.refuse_linear("Editing", REFIT)
    records = tree.nodes.copy()
    drafts = [Draft(tree.splits_of(node), [], records[node], tree.summaries[node]) for node in range(len(records))]
    for node, draft in enumerate(drafts):
        draft.stored = None if tree.stored is None else tree.stored[node]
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
    summaries, stored = np.zeros((len(drafts), schema.n_outputs)), np.full((len(drafts), schema.n_outputs), np.nan)
    records: list[tuple[Any, ...]] = []
    points: list[float] = []
    branches: list[int] = []
    for index, draft in enumerate(drafts):
        if draft.summary is not None:
            summaries[index] = draft.summary
        if draft.stored is not None:
            stored[index] = draft.stored
        for split in draft.splits if draft.children else ():
            span = len(points), len(points) + len(split.points)
            records.append(
                (split.column, split.by_level, *span, split.blank, split.other, split.agreement, split.adjusted)
            )
            points.extend(split.points)
            branches.extend(split.branches)
    routing = np.array(records, SPLIT), np.array(points, float), np.array(branches, np.int32)
    tree = Tree(schema, nodes, summaries, *routing, stored=None if np.isnan(stored).all() else stored)
    return tree if isinstance(like, Schema) else replace(tree, policy=like.policy, record=like.record)
