"""An ensemble's trees as the model file has them: end to end, in one set of packed lists."""

from collections.abc import Iterator, Mapping
from itertools import cycle, pairwise, starmap
from typing import Any

import numpy as np
from msgspec import Struct, structs

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import NODE, SPLIT, Array
from hornbeam.threads import thread_count, thread_map
from hornbeam.tree.ensemble import Method, TreeEnsemble, member_schemas
from hornbeam.tree.links import link_of
from hornbeam.tree.node_lists import NodeLists, SplitLists, linked_records, node_lists, split_lists
from hornbeam.tree.packed import Packed, packed, unpacked
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.soundness import check_ensemble, check_members, require
from hornbeam.tree.tree import Tree

MAX_ITEMS = 2**28  # of nodes, points or values: a short file may claim any number
_TYPES = {
    **{name: dtype[name] for dtype in (SPLIT, NODE) for name in dtype.names or ()},  # `stop` is the node's
    **dict.fromkeys(("n_points", "branches"), np.dtype(np.int32)),
    **dict.fromkeys(("points", "summaries", "values"), np.dtype(float)),
}

_Arrays = tuple[Array, Array, Array, Array, Array]


class MemberLists(Struct, forbid_unknown_fields=True):
    method: Method
    base: list[float]
    n_nodes: list[int]
    policies: list[Policy]  # one that serves all, or else one for each tree
    records: list[Record]  # likewise
    nodes: dict[str, Packed]
    splits: dict[str, Packed]
    summaries: Packed
    values: Packed | None = None


def member_lists(ensemble: TreeEnsemble) -> dict[str, Any]:
    """The fields of `MemberLists`."""
    trees = ensemble.trees
    sizes = [len(tree.nodes) for tree in trees]
    longest = max(sum(sizes) * trees[0].summaries.shape[1], sum(len(tree.points) for tree in trees))
    require(longest <= MAX_ITEMS, f"The model would exceed the limit of {MAX_ITEMS:,} values. Fit a smaller one.")
    answers = {"summaries": np.concatenate([tree.summaries.ravel() for tree in trees])}
    if any(tree.stored is not None for tree in trees):
        stored = [np.full(tree.summaries.shape, np.nan) if tree.stored is None else tree.stored for tree in trees]
        answers["values"] = np.concatenate(stored).ravel()
    return {
        "method": ensemble.method,
        "base": ensemble.base.tolist(),
        "n_nodes": sizes,
        "policies": _once_if_alike([tree.policy for tree in trees]),
        "records": _once_if_alike([tree.record for tree in trees]),
        "nodes": _all_packed(node_lists(trees)),
        "splits": _all_packed(split_lists(trees)),
        **_all_packed(answers),
    }


def _once_if_alike(items: list[Any]) -> list[Any]:
    return items[:1] if items.count(items[0]) == len(items) else items


def _all_packed(lists: dict[str, Array]) -> dict[str, Packed]:
    return dict(zip(lists, thread_map(packed, lists.values(), thread_count(None)), strict=True))


def ensemble_of(baseline: Tree, lists: MemberLists) -> TreeEnsemble:
    """`baseline` has been checked. The rest is checked here."""
    schema, count = baseline.schema, len(lists.n_nodes)
    schemas = [schema] if lists.method == "forest" else member_schemas(schema, link_of(baseline.loss, schema.n_classes))
    require(count and min(lists.n_nodes) > 0, "the ensemble has no trees, or a tree has no nodes")
    for name, listed in ("policies", lists.policies), ("records", lists.records):
        require(len(listed) in (1, count), f"`{name}` has neither one item nor one for each tree")
    check_members(joined := _joined(schemas[0], lists))
    parts = zip(_parted(joined, np.array(lists.n_nodes)), cycle(schemas), cycle(lists.policies), cycle(lists.records))
    trees = tuple(Tree(own, *arrays, policy, record, stored) for (arrays, stored), own, policy, record in parts)
    check_ensemble(ensemble := TreeEnsemble(baseline, lists.method, trees, np.array(lists.base, float)))
    return ensemble


def _joined(schema: Schema, lists: MemberLists) -> Tree:
    """All the trees' records, as if they were one tree's."""
    _check_keys(lists.nodes, NodeLists, "nodes")
    _check_keys(lists.splits, SplitLists, "splits")
    n_nodes, width = sum(lists.n_nodes), schema.n_outputs
    by_node = _all_unpacked(lists.nodes, n_nodes)
    of_points = {name: lists.splits[name] for name in ("points", "branches")}
    of_splits = {name: column for name, column in lists.splits.items() if name not in of_points}
    by_split = _all_unpacked(of_splits, int(by_node["n_splits"].sum(dtype=np.int64)))
    by_split |= _all_unpacked(of_points, int(by_split["n_points"].sum(dtype=np.int64)))
    of_values = {"summaries": lists.summaries} | ({} if lists.values is None else {"values": lists.values})
    values = {
        name: flat.astype(float).reshape(-1, width) for name, flat in _all_unpacked(of_values, n_nodes * width).items()
    }
    nodes, splits, points, branches = linked_records(schema, by_node, by_split, np.array(lists.n_nodes))
    return Tree(schema, nodes, values["summaries"], splits, points, branches, stored=values.get("values"))


def _check_keys(columns: Mapping[str, Packed], layout: type[Struct], where: str) -> None:
    for field in structs.fields(layout):
        require(field.name in columns or not field.required, f"the ensemble's `{where}` lack `{field.name}`")
    require(columns.keys() <= set(layout.__struct_fields__), f"the ensemble's `{where}` have an unknown key")


def _all_unpacked(columns: Mapping[str, Packed], length: int) -> dict[str, Array]:
    require(0 <= length <= MAX_ITEMS, f"a list's length is not from 0 to {MAX_ITEMS:,}")

    def work(name: str) -> Array:
        return unpacked(columns[name], name, length, _TYPES[name])

    return dict(zip(columns, thread_map(work, columns, thread_count(None)), strict=True))


def _parted(joined: Tree, sizes: Array) -> Iterator[tuple[_Arrays, Array | None]]:
    """Each tree's arrays and stored values, as views. The links are changed in place, to count from its own start."""
    nodes, splits, inner = joined.nodes, joined.splits, ~joined.is_leaf
    node_ends = np.append(0, np.cumsum(sizes))
    split_ends = np.append(0, np.cumsum(sizes // 2))  # every split has two branches
    point_ends = np.append(0, splits["stop"])[split_ends]
    roots = np.repeat(node_ends[:-1], sizes)
    nodes["child"] -= inner * roots
    nodes["parent"] -= roots
    nodes["parent"][node_ends[:-1]] = -1
    nodes["split"] -= inner * np.repeat(split_ends[:-1], sizes)
    for name in ("start", "stop"):
        splits[name] -= np.repeat(point_ends[:-1], sizes // 2)
    spans = (starmap(slice, pairwise(ends.tolist())) for ends in (node_ends, split_ends, point_ends))
    for own, of_splits, of_points in zip(*spans, strict=True):
        arrays = (
            nodes[own],
            joined.summaries[own],
            splits[of_splits],
            joined.points[of_points],
            joined.branches[of_points],
        )
        yield arrays, None if joined.stored is None or np.isnan(joined.stored[own]).all() else joined.stored[own]
