"""The parts of an ONNX graph: operators, the reading of cells, and the one TreeEnsemble that walks every tree."""

import math
from itertools import count
from typing import Any

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from hornbeam.export.columns import Input
from hornbeam.export.flat import Flat
from hornbeam.export.two_way import BLANK_CODE, FIRST_CODE, UNSEEN_CODE, Feature
from hornbeam.kernels.records import Array

ML = "ai.onnx.ml"
AXIS = np.array([1], np.int64)
_BRANCH_LEQ, _BRANCH_MEMBER = 0, 6


class Graph:
    """Operators and constants, under names that no column has."""

    def __init__(self, taken: set[str]) -> None:
        self.taken, self.serials = taken, count()
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def name(self, wanted: str | None = None) -> str:
        name = wanted or f"step_{next(self.serials)}"
        while name in self.taken:
            name += "_"
        return name

    def add(
        self, operator: str, *operands: Any, output: str | None = None, domain: str | None = None, **attributes: Any
    ) -> str:
        """An operand is a name, or else a constant."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        self.nodes.append(node := helper.make_node(operator, names, [name := self.name(output)], domain=domain))
        for key, value in sorted(attributes.items()):
            if isinstance(value, np.ndarray):  # the helper would check the type of each of a million integers
                node.attribute.add(name=key, type=AttributeProto.INTS).ints.extend(value.astype(int).tolist())
            else:
                node.attribute.append(helper.make_attribute(key, value))
        return name

    def constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), name := self.name()))
        return name


def walked(graph: Graph, flat: Flat, inputs: dict[int, Input], weights: Array, targets: Array, n_targets: int) -> str:
    """Rows x targets: the sums of the weights of the leaves that a row reaches. Each leaf adds to one target."""
    flat, leaves = _with_unlike_ends(flat, np.arange(len(weights)))
    columns = {each: _feature_column(graph, inputs[each.column], each) for each in dict.fromkeys(flat.features)}
    attributes: dict[str, Any] = {}
    for side, links in zip(("true", "false"), flat.links.T, strict=True):
        attributes[f"nodes_{side}leafs"] = links < 0
        attributes[f"nodes_{side}nodeids"] = np.where(links < 0, ~links, links)
    if members := [code for codes in flat.members.values() for code in (*codes, math.nan)]:
        attributes["membership_values"] = _tensor(members)
    modes = np.full(len(flat.cuts), _BRANCH_LEQ)
    modes[list(flat.members)] = _BRANCH_MEMBER
    return graph.add(
        "TreeEnsemble",
        graph.add("Concat", *map(columns.get, flat.features), axis=1),
        domain=ML,
        n_targets=n_targets,
        tree_roots=flat.roots,
        nodes_featureids=flat.reads,
        nodes_modes=_tensor(modes, np.uint8),
        nodes_splits=_tensor(flat.cuts),
        nodes_missing_value_tracks_true=flat.blank_passes,
        leaf_targetids=targets[leaves],
        leaf_weights=_tensor(weights[leaves]),
        **attributes,
    )


def _with_unlike_ends(flat: Flat, leaves: Array) -> tuple[Flat, Array]:
    """onnxruntime 1.23 takes a root that leads to test k and to leaf k for a leaf. So that leaf gets a later twin."""
    links = flat.links.copy()
    roots = flat.roots[links[flat.roots, 0] == ~links[flat.roots, 1]]
    sides = links[roots].argmin(axis=1)
    twins = leaves[~links[roots, sides]]
    links[roots, sides] = ~(len(leaves) + np.arange(len(roots)))
    return flat._replace(links=links), np.append(leaves, twins)


def as_indices(graph: Graph, numbers: str) -> str:
    return graph.add("Cast", numbers, to=TensorProto.INT64)


def _feature_column(graph: Graph, given: Input, feature: Feature) -> str:
    """A matrix of doubles with one column."""
    cells = graph.add("Unsqueeze", given.column.name, AXIS)
    if feature.cuts:
        above = graph.add("Cast", graph.add("Greater", cells, feature.cuts), to=TensorProto.DOUBLE)
        codes = graph.add("Add", graph.add("ReduceSum", above, AXIS), float(FIRST_CODE))
    elif given.column.has_levels:
        known = dict.fromkeys(given.blanks, BLANK_CODE)
        known |= {raw: code for code, raws in enumerate(given.levels, FIRST_CODE) for raw in raws}  # type: ignore[misc]
        keys = {"keys_strings": list(known)} if given.type == "text" else {"keys_tensor": _tensor(list(known))}
        encoded = graph.add(
            "LabelEncoder", cells, domain=ML, values_int64s=list(known.values()), default_int64=UNSEEN_CODE, **keys
        )
        codes = graph.add("Cast", encoded, to=TensorProto.DOUBLE)
    else:
        return cells
    return codes if given.type == "text" else graph.add("Where", graph.add("IsNaN", cells), float(BLANK_CODE), codes)


def _tensor(values: Any, dtype: Any = np.float64) -> TensorProto:
    return numpy_helper.from_array(np.array(values, dtype))
