"""A tree as an ONNX model. A TreeEnsemble finds each row's leaf, and the outputs are looked up from that."""

import math
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from hornbeam.errors import ModelError
from hornbeam.export.columns import Input, input_of
from hornbeam.export.onnx_nodes import BLANK_CODE, FIRST_CODE, UNSEEN_CODE, Feature, binary_tests
from hornbeam.kernels.records import Array
from hornbeam.show.outcomes import subject_text, targets_text
from hornbeam.tree.tree import Tree

_ML = "ai.onnx.ml"
_BRANCH_LEQ, _BRANCH_MEMBER = 0, 6
_MEANINGS = {
    "number": "A number",
    "text": "Text",
    "boolean": "0 for false, 1 for true",
    "date": "A date, as days since 1970-01-01",
    "datetime": "A date and time, as microseconds since 1970-01-01 00:00",
    "time": "A time, as microseconds since midnight",
}


class _Graph:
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

    def add(self, operator: str, *operands: Any, output: str | None = None, **attributes: Any) -> str:
        """An operand is a name, or else a constant."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, names, [name := self.name(output)], **attributes))
        return name

    def _constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), name := self.name()))
        return name


def onnx_model(tree: Tree) -> ModelProto:
    if tree.spreads or (tree.nodes["n_splits"] > 1).any():
        means = "sends a row down several branches" if tree.spreads else "has surrogate splits"
        raise ModelError(
            f"This tree {means}, which ONNX's trees cannot do. "
            'Refit with missing="learn" (--missing learn), or export to Python.'
        )
    # A lone leaf reads no column, but needs one to count the rows.
    inputs = {index: input_of(tree.schema.columns[index]) for index in tree.used_columns or [0]}
    graph = _Graph({given.column.name for given in inputs.values()})
    leaves = np.flatnonzero(tree.is_leaf)
    found = _leaf_positions(graph, tree, inputs)
    tables = {"prediction": _typed(tree.predictions[leaves])}
    if tree.is_classifier:
        tables["probabilities"] = tree.values[leaves]
    outputs = [
        helper.make_tensor_value_info(
            graph.add("Gather", table, found, output=name),
            helper.np_dtype_to_tensor_dtype(table.dtype),
            ["rows", *table.shape[1:]],
        )
        for name, table in tables.items()
    ]
    if tree.is_classifier:
        outputs[1].doc_string = f"A column for each class: {', '.join(map(repr, tree.schema.target.classes))}."
    elif tree.schema.more_targets:
        outputs[0].doc_string = f"A column for each target: {targets_text(tree, repr)}."
    declared = [
        helper.make_tensor_value_info(
            given.column.name,
            TensorProto.STRING if given.type == "text" else TensorProto.DOUBLE,
            ["rows"],
            _meaning(given),
        )
        for given in inputs.values()
    ]
    return helper.make_model(
        helper.make_graph(graph.nodes, "decision_tree", declared, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_ML, 5)],
        ir_version=10,
        producer_name="hornbeam",
        doc_string=f"The prediction of {subject_text(tree, repr)}, by a decision tree.",
    )


def _meaning(given: Input) -> str:
    blank = "the empty string" if given.type == "text" else "NaN"
    return f"{_MEANINGS[given.type]}{given.scale}{', in UTC' if given.column.zoned else ''}; {blank} is a blank."


def _typed(labels: Array) -> Array:
    if labels.dtype.kind not in "OU":
        return labels
    values = labels.tolist()
    return np.array([str(value) for value in values], object) if str in map(type, values) else np.array(values)


def _leaf_positions(graph: _Graph, tree: Tree, inputs: dict[int, Input]) -> str:
    """The position of each row's leaf among the leaves."""
    tests, ways = binary_tests(tree)
    features = {feature: index for index, feature in enumerate(dict.fromkeys(test.feature for test in tests))}
    columns = [_feature_column(graph, inputs[feature.column], feature) for feature in features]
    positions = np.cumsum(tree.is_leaf) - 1
    attributes: dict[str, Any] = {}
    for side, links in zip(("true", "false"), np.array(ways).T, strict=True):
        attributes[f"nodes_{side}leafs"] = (links < 0).astype(int).tolist()
        attributes[f"nodes_{side}nodeids"] = np.where(links < 0, positions[np.maximum(~links, 0)], links).tolist()
    if members := [code for test in tests if test.members for code in (*test.members, math.nan)]:
        attributes["membership_values"] = _tensor(members)
    found = graph.add(
        "TreeEnsemble",
        graph.add("Concat", *columns, axis=1),
        domain=_ML,
        n_targets=1,
        tree_roots=[0],
        nodes_featureids=[features[test.feature] for test in tests],
        nodes_modes=_tensor([_BRANCH_MEMBER if test.members else _BRANCH_LEQ for test in tests], np.uint8),
        nodes_splits=_tensor([test.cut for test in tests]),
        nodes_missing_value_tracks_true=[int(test.blank_passes) for test in tests],
        leaf_targetids=[0] * tree.n_leaves,
        leaf_weights=_tensor(range(tree.n_leaves)),
        **attributes,
    )
    return graph.add("Cast", graph.add("Squeeze", found, np.array([1], np.int64)), to=TensorProto.INT64)


def _feature_column(graph: _Graph, given: Input, feature: Feature) -> str:
    """A matrix of doubles with one column."""
    axis = np.array([1], np.int64)
    cells = graph.add("Unsqueeze", given.column.name, axis)
    if feature.cuts:
        above = graph.add("Cast", graph.add("Greater", cells, feature.cuts), to=TensorProto.DOUBLE)
        codes = graph.add("Add", graph.add("ReduceSum", above, axis), float(FIRST_CODE))
    elif given.column.has_levels:
        known = dict.fromkeys(given.blanks, BLANK_CODE)
        known |= {raw: code for code, raws in enumerate(given.levels, FIRST_CODE) for raw in raws}  # type: ignore[misc]
        keys = {"keys_strings": list(known)} if given.type == "text" else {"keys_tensor": _tensor(list(known))}
        encoded = graph.add(
            "LabelEncoder", cells, domain=_ML, values_int64s=list(known.values()), default_int64=UNSEEN_CODE, **keys
        )
        codes = graph.add("Cast", encoded, to=TensorProto.DOUBLE)
    else:
        return cells
    return codes if given.type == "text" else graph.add("Where", graph.add("IsNaN", cells), float(BLANK_CODE), codes)


def _tensor(values: Any, dtype: Any = np.float64) -> TensorProto:
    return numpy_helper.from_array(np.array(values, dtype))
