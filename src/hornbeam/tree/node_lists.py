"""Nodes and splits as a model file has them: a list for each field. Links are not stored: they follow from counts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

from hornbeam.data.schema import Schema
from hornbeam.kernels.records import NO_LABEL, NODE, SPLIT, Array
from hornbeam.tree.soundness import require
from hornbeam.tree.tree import Tree

_USUAL = {"label": NO_LABEL}  # what a list that is left out would hold, if not 0
Reals = list[float | Literal["inf", "-inf"] | None]  # JSON has no infinity, and null stands for NaN


class NodeLists(Struct, forbid_unknown_fields=True):
    n_children: list[int]
    n_splits: list[int]
    stop: list[str]
    rows: list[int]
    weight: list[float]
    share: list[float]
    impurity: Reals
    gain: Reals
    fallback: list[int] | None = None
    pinned: list[int] | None = None
    removed: list[int] | None = None
    label: list[int] | None = None


class SplitLists(Struct, forbid_unknown_fields=True):
    column: list[int]
    blank: list[int]
    other: list[int]
    n_points: list[int]
    points: Reals
    branches: list[int]
    agreement: list[float] | None = None
    adjusted: list[float] | None = None


def node_lists(trees: Sequence[Tree]) -> dict[str, Array]:
    """Of one tree after another."""
    return dict(_lists(NodeLists, [tree.nodes for tree in trees]))


def split_lists(trees: Sequence[Tree]) -> dict[str, Array]:
    return dict(_lists(SplitLists, [tree.splits for tree in trees])) | {
        "n_points": np.concatenate([tree.splits["stop"] - tree.splits["start"] for tree in trees]),
        "points": np.concatenate([tree.points for tree in trees]),
        "branches": np.concatenate([tree.branches for tree in trees]),
    }


def _lists(layout: type[Struct], parts: list[Array]) -> Iterator[tuple[str, Array]]:
    """The records' fields that the file stores. An optional one is left out where it says nothing."""
    for field in structs.fields(layout):
        if field.name in (parts[0].dtype.names or ()):
            values = np.concatenate([records[field.name] for records in parts])
            if field.required or (values != _USUAL.get(field.name, 0)).any():
                yield field.name, values


def linked_records(
    schema: Schema, by_node: Mapping[str, Any], by_split: Mapping[str, Any], sizes: Array
) -> tuple[Array, Array, Array, Array]:
    """The nodes, splits, points and branches of trees of these `sizes`. Links count from the first tree's start."""
    nodes, splits = records_of(by_node, NODE, int(sizes.sum())), records_of(by_split, SPLIT, len(by_split["column"]))
    points, branches = np.array(by_split["points"], float), np.array(by_split["branches"], np.int32)
    n_points, widths = np.array(by_split["n_points"], np.int32), nodes["n_children"].copy()
    require(len(n_points) == len(splits) and len(branches) == len(points), "the lists in `splits` differ in length")

    earlier = _starts(widths, len(nodes) - len(sizes), "n_children")
    roots, inner = np.cumsum(sizes) - sizes, widths > 0
    require((earlier[roots] == roots - np.arange(len(sizes))).all(), "`n_children` does not add up")
    nodes["child"] = inner * (earlier + np.repeat(np.arange(1, len(sizes) + 1), sizes))  # a root is no one's child
    nodes["split"] = inner * _starts(nodes["n_splits"], len(splits), "n_splits")
    nodes["parent"] = np.insert(np.repeat(np.arange(len(nodes)), widths), earlier[roots], -1)
    splits["start"] = _starts(n_points, len(points), "n_points")
    splits["stop"] = splits["start"] + n_points
    with_levels = [index for index, column in enumerate(schema.columns) if column.has_levels]
    splits["by_level"] = np.isin(splits["column"], with_levels)
    return nodes, splits, points, branches


def records_of(columns: Mapping[str, Any], dtype: np.dtype, length: int) -> Array:
    records = np.zeros(length, dtype)
    for name in dtype.names or ():
        if (values := columns.get(name)) is not None:
            require(len(values) == length, f"`{name}` differs in length from the lists beside it")
            records[name] = values if isinstance(values, np.ndarray) else np.array(values, dtype[name])
        elif name in _USUAL:
            records[name] = _USUAL[name]
    return records


def _starts(lengths: Array, total: int, name: str) -> Array:
    """Where each of consecutive runs starts."""
    require((lengths >= 0).all() and lengths.sum(dtype=np.int64) == total, f"`{name}` does not add up")
    return np.cumsum(lengths) - lengths
