"""The model file, which docs/model-file.md describes."""

import math
import os
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw, Struct, structs

from hornbeam.data.schema import Schema
from hornbeam.errors import HornbeamError, ModelError
from hornbeam.files import PathLike, write_file
from hornbeam.kernels.records import Array, Stop
from hornbeam.tree.ensemble import Model, TreeEnsemble, baseline_of
from hornbeam.tree.formula_lists import FormulaLists, formula_lists, listed_formulas
from hornbeam.tree.member_lists import MemberLists, ensemble_of, member_lists
from hornbeam.tree.migration import from_version_1, laid_out_as_version_2
from hornbeam.tree.node_lists import NodeLists, SplitLists, linked_records, node_lists, split_lists
from hornbeam.tree.oblique import sum_column
from hornbeam.tree.record import Policy, Record
from hornbeam.tree.soundness import check_tree, require
from hornbeam.tree.tree import Tree

FORMAT, VERSION = "hornbeam-tree", 2
MAX_BYTES = 2**31

_STOPS = {stop.name.lower(): int(stop) for stop in Stop}


class _Heading(Struct):
    format: str
    version: int


class _Model(_Heading, forbid_unknown_fields=True):
    schema: Schema
    policy: Policy
    record: Raw
    nodes: NodeLists
    summaries: list[list[float]]
    splits: SplitLists
    values: list[list[float | None]] | None = None
    formulas: FormulaLists | None = None
    ensemble: MemberLists | None = None  # with it, the tree above is the ensemble's baseline


def write_model(model: Model, path: PathLike) -> None:
    content = encoded(model)
    if len(content) > MAX_BYTES:
        raise ModelError(f"The model would exceed the limit of {MAX_BYTES >> 20:,} MB. Fit a smaller one.")
    write_file(path, content)


def read_model(path: PathLike, also_check: Callable[[Tree], object] = bool) -> Model:
    with open(os.fspath(path), "rb") as stream:
        try:
            size = os.fstat(stream.fileno()).st_size
            require(size <= MAX_BYTES, f"it exceeds the limit of {MAX_BYTES >> 20:,} MB")
            require(b"{" in stream.peek()[:64], "it does not start as a model file does")
            model = decoded(stream.read(size or MAX_BYTES))  # a pipe has no size
            also_check(baseline_of(model))
        except HornbeamError as error:
            raise ModelError(f"{os.fspath(path)} cannot be loaded as a model: {str(error).rstrip('.')}.") from None
    return model


def encoded(model: Model) -> bytes:
    tree = baseline_of(model)
    nodes = _with_lists(node_lists([tree]))
    words = {number: word for word, number in _STOPS.items()}
    nodes["stop"] = [words[number] for number in nodes["stop"]]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "schema": msgspec.to_builtins(tree.schema),
        "policy": msgspec.to_builtins(tree.policy),
        "record": _spelled(msgspec.to_builtins(tree.record)),
        "nodes": nodes,
        "summaries": [_listed(column) for column in tree.summaries.T],
        "splits": _with_lists(split_lists([tree])),
    }
    if tree.stored is not None:
        content["values"] = [_listed(column) for column in tree.stored.T]
    if tree.formulas:
        content["formulas"] = _with_lists(formula_lists(tree.formulas))
    if isinstance(model, TreeEnsemble):
        content["ensemble"] = member_lists(model)
    return _laid_out(content, b"\n") + b"\n"


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return _listed(value) if isinstance(value, np.ndarray) else value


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


def decoded(content: bytes) -> Model:
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        heading = msgspec.json.decode(content, type=_Heading)
        require(heading.format == FORMAT, f"its format is not {FORMAT!r}")
        require(heading.version <= VERSION, f"its format is version {heading.version}, which needs a newer hornbeam")
        require(heading.version >= 1, "its version is below 1")
        content = laid_out_as_version_2(content) if heading.version == 1 else content
        model = msgspec.json.decode(content, type=_Model)
        tree = _tree_of(model)
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError) as error:
        raise ModelError(" ".join(str(error).split())[:200]) from None
    check_tree(tree)
    if tree.formulas or tree.schema.sums:
        require(heading.version > 1 and model.ensemble is None, "only a lone tree of version 2 has formulas or sums")
    if model.ensemble is not None:
        require(heading.version > 1, "version 1 has no ensembles")
        return ensemble_of(tree, model.ensemble)
    return from_version_1(tree) if heading.version == 1 else tree


def _tree_of(model: _Model) -> Tree:
    require(_STOPS.keys() >= set(model.nodes.stop), "a node has an unknown `stop`")
    stops = [_STOPS[word] for word in model.nodes.stop]
    require(stops, "it has no nodes")
    lists = structs.asdict(model.nodes) | {"stop": stops}, structs.asdict(model.splits)
    # A sum is worded anew, so that what is printed is what is worked out.
    columns = (sum_column(model.schema, column.parts) if column.parts else column for column in model.schema.columns)
    schema = structs.replace(model.schema, columns=tuple(columns))
    nodes, splits, points, branches = linked_records(schema, *lists, np.array([len(stops)]))
    summaries = _by_node(model.summaries, len(nodes), "summaries")
    stored = None if model.values is None else _by_node(model.values, len(nodes), "values")
    record = msgspec.json.decode(model.record, type=Record, strict=False)  # which reads "inf" and "nan" as numbers
    formulas = None if model.formulas is None else listed_formulas(model.formulas)
    return Tree(schema, nodes, summaries, splits, points, branches, model.policy, record, stored, formulas)


def _by_node(columns: list[Any], n_nodes: int, name: str) -> Array:
    require(all(len(column) == n_nodes for column in columns), f"`{name}` and `nodes` differ in length")
    return np.array(columns, float).reshape(-1, n_nodes).T.copy()
