"""The model file, which docs/model-file.md describes. Links between nodes are not stored: they follow from counts."""

import math
import os
from collections.abc import Callable
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Raw, Struct

from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError, ModelError
from hornbeam.files import PathLike, write_file
from hornbeam.kernels.records import NO_LABEL, NODE, SPLIT, Array, Stop
from hornbeam.tree.migration import from_version_1, laid_out_as_version_2
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.soundness import check_tree, require
from hornbeam.tree.tree import Tree

FORMAT, VERSION = "hornbeam-tree", 2
MAX_BYTES = 2**31

_STOPS = {stop.name.lower(): int(stop) for stop in Stop}
_USUAL = {"label": NO_LABEL}  # what a list that is left out would hold, if not 0
_Reals = list[float | Literal["inf", "-inf"] | None]  # JSON has no infinity, and null stands for NaN


class _Nodes(Struct, forbid_unknown_fields=True):
    n_children: list[int]
    n_splits: list[int]
    stop: list[str]
    rows: list[int]
    weight: list[float]
    share: list[float]
    impurity: _Reals
    gain: _Reals
    fallback: list[int] | None = None
    pinned: list[int] | None = None
    removed: list[int] | None = None
    label: list[int] | None = None


class _Splits(Struct, forbid_unknown_fields=True):
    column: list[int]
    blank: list[int]
    other: list[int]
    n_points: list[int]
    points: _Reals
    branches: list[int]
    agreement: list[float] | None = None
    adjusted: list[float] | None = None


class _Heading(Struct):
    format: str
    version: int


class _Model(_Heading, forbid_unknown_fields=True):
    schema: Schema
    policy: Policy
    record: Raw
    nodes: _Nodes
    summaries: list[list[float]]
    splits: _Splits
    values: list[list[float | None]] | None = None


def write_model(tree: Tree, path: PathLike) -> None:
    content = encoded(tree)
    if len(content) > MAX_BYTES:
        raise ModelError(f"The model would exceed the limit of {MAX_BYTES >> 20:,} MB. Fit a smaller tree.")
    write_file(path, content)


def read_model(path: PathLike, also_check: Callable[[Tree], object] = bool) -> Tree:
    with open(os.fspath(path), "rb") as stream:
        try:
            size = os.fstat(stream.fileno()).st_size
            require(size <= MAX_BYTES, f"it exceeds the limit of {MAX_BYTES >> 20:,} MB")
            require(b"{" in stream.peek()[:64], "it does not start as a model file does")
            tree = decoded(stream.read(size or MAX_BYTES))  # a pipe has no size
            also_check(tree)
        except HornbeamError as error:
            raise ModelError(f"{os.fspath(path)} cannot be loaded as a model: {str(error).rstrip('.')}.") from None
    return tree


def encoded(tree: Tree) -> bytes:
    nodes = _columns(_Nodes, tree.nodes)
    words = {number: word for word, number in _STOPS.items()}
    nodes["stop"] = [words[number] for number in nodes["stop"]]
    splits = _columns(_Splits, tree.splits) | {
        "n_points": _listed(tree.splits["stop"] - tree.splits["start"]),
        "points": _listed(tree.points),
        "branches": _listed(tree.branches),
    }
    model = {
        "format": FORMAT,
        "version": VERSION,
        "schema": msgspec.to_builtins(tree.schema),
        "policy": msgspec.to_builtins(tree.policy),
        "record": _spelled(msgspec.to_builtins(tree.record)),
        "nodes": nodes,
        "summaries": [_listed(column) for column in tree.summaries.T],
        "splits": splits,
    }
    if tree.stored is not None:
        model["values"] = [_listed(column) for column in tree.stored.T]
    return _laid_out(model, b"\n") + b"\n"


def _columns(layout: type[Struct], records: Array) -> dict[str, list[Any]]:
    """The records' fields that the file stores. An optional one is left out where it says nothing."""
    columns = {}
    for field in msgspec.structs.fields(layout):
        if field.name in (records.dtype.names or ()):
            values = records[field.name]
            if field.required or (values != _USUAL.get(field.name, 0)).any():
                columns[field.name] = _listed(values)
    return columns


def _listed(values: Array) -> list[Any]:
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
        values = values.astype(np.int64)
    items = values.tolist()
    for index in np.flatnonzero(np.isinf(values)).tolist():
        items[index] = "inf" if items[index] > 0 else "-inf"
    return items


def _spelled(value: Any) -> Any:
    """The value, with text for each number that JSON lacks."""
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _laid_out(value: Any, margin: bytes) -> bytes:
    """JSON with a line for each column of numbers, and for each of the table's columns."""
    encode, inner = msgspec.json.encode, margin + b"  "
    if isinstance(value, dict) and value and len(margin) < 5:
        lines = [encode(key) + b": " + _laid_out(item, inner) for key, item in value.items()]
        return b"".join([b"{", inner, (b"," + inner).join(lines), margin, b"}"])
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict | list | tuple):
        return b"".join([b"[", inner, (b"," + inner).join(map(encode, value)), margin, b"]"])
    return encode(value)


def decoded(content: bytes) -> Tree:
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        heading = msgspec.json.decode(content, type=_Heading)
        require(heading.format == FORMAT, f"its format is not {FORMAT!r}")
        require(heading.version <= VERSION, f"its format is version {heading.version}, which needs a newer hornbeam")
        require(heading.version >= 1, "its version is below 1")
        content = laid_out_as_version_2(content) if heading.version == 1 else content
        tree = _tree_of(msgspec.json.decode(content, type=_Model))
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError) as error:
        raise ModelError(" ".join(str(error).split())[:200]) from None
    check_tree(tree)
    return from_version_1(tree) if heading.version == 1 else tree


def _tree_of(model: _Model) -> Tree:
    require(_STOPS.keys() >= set(model.nodes.stop), "a node has an unknown `stop`")
    stops = [_STOPS[word] for word in model.nodes.stop]
    nodes = _records(msgspec.structs.asdict(model.nodes) | {"stop": stops}, NODE, len(stops))
    splits = _records(msgspec.structs.asdict(model.splits), SPLIT, len(model.splits.column))
    points, branches = np.array(model.splits.points, float), np.array(model.splits.branches, np.int32)
    n_points, inner = np.array(model.splits.n_points, np.int32), nodes["n_children"] > 0
    require(len(n_points) == len(splits) and len(branches) == len(points), "the lists in `splits` differ in length")

    nodes["child"] = inner * (1 + _starts(nodes["n_children"], len(nodes) - 1, "n_children"))
    nodes["split"] = inner * _starts(nodes["n_splits"], len(splits), "n_splits")
    nodes["parent"] = np.concatenate([[-1], np.repeat(np.arange(len(nodes)), nodes["n_children"])])
    splits["start"] = _starts(n_points, len(points), "n_points")
    splits["stop"] = splits["start"] + n_points
    with_levels = [index for index, column in enumerate(model.schema.columns) if column.has_levels]
    splits["by_level"] = np.isin(splits["column"], with_levels)

    summaries = _by_node(model.summaries, len(nodes), "summaries")
    stored = None if model.values is None else _by_node(model.values, len(nodes), "values")
    record = msgspec.json.decode(model.record, type=Record, strict=False)  # which reads "inf" and "nan" as numbers
    return Tree(model.schema, nodes, summaries, splits, points, branches, model.policy, record, stored)


def _by_node(columns: list[Any], n_nodes: int, name: str) -> Array:
    require(all(len(column) == n_nodes for column in columns), f"`{name}` and `nodes` differ in length")
    return np.array(columns, float).reshape(-1, n_nodes).T.copy()


def _records(columns: dict[str, Any], dtype: np.dtype, length: int) -> Array:
    records = np.zeros(length, dtype)
    for name, values in columns.items():
        if name in (dtype.names or ()):
            require(values is None or len(values) == length, f"`{name}` differs in length from the lists beside it")
            records[name] = _USUAL.get(name, 0) if values is None else np.array(values, dtype[name])
    return records


def _starts(lengths: Array, total: int, name: str) -> Array:
    """Where each of consecutive runs starts."""
    require((lengths >= 0).all() and lengths.sum(dtype=np.int64) == total, f"`{name}` does not add up")
    return np.cumsum(lengths) - lengths
