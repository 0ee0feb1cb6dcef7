"""A tree or an ensemble as an ONNX model: its inputs and its outputs."""

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper

from hornbeam.errors import ModelError
from hornbeam.export.columns import Input, input_of
from hornbeam.export.flat import flat_tree
from hornbeam.export.models import kind_text
from hornbeam.export.onnx_ensemble import decided, ensemble_values, linked
from hornbeam.export.onnx_graph import AXIS, ML, Graph, as_indices, walked
from hornbeam.export.onnx_linear import linear_margins, sum_inputs
from hornbeam.kernels.records import Array
from hornbeam.show.outcomes import subject_text, targets_text
from hornbeam.tree.ensemble import Model, TreeEnsemble, baseline_of
from hornbeam.tree.linear import label_cut
from hornbeam.tree.tree import Tree

_MEANINGS = {
    "number": "A number",
    "text": "Text",
    "boolean": "0 for false, 1 for true",
    "date": "A date, as days since 1970-01-01",
    "datetime": "A date and time, as microseconds since 1970-01-01 00:00",
    "time": "A time, as microseconds since midnight",
}


def onnx_model(model: Model) -> ModelProto:
    # A lone leaf reads no column, but needs one to count the rows.
    inputs = {index: input_of(model.schema.columns[index]) for index in model.used_columns or [0]}
    graph, baseline = Graph({given.column.name for given in inputs.values()}), baseline_of(model)
    if isinstance(model, Tree):
        title, outputs = "decision_tree", _tree_outputs(graph, model, inputs)
    else:
        title, outputs = model.method, _ensemble_outputs(graph, model, inputs)
    if model.is_classifier:
        outputs[1].doc_string = f"A column for each class: {', '.join(map(repr, model.schema.target.classes))}."
    elif model.schema.more_targets:
        outputs[0].doc_string = f"A column for each target: {targets_text(baseline, repr)}."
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
        helper.make_graph(graph.nodes, title, declared, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ML, 5)],
        ir_version=10,
        producer_name="hornbeam",
        doc_string=f"The prediction of {subject_text(baseline, repr)}, by {kind_text(model)}.",
    )


def _tree_outputs(graph: Graph, tree: Tree, inputs: dict[int, Input]) -> list[ValueInfoProto]:
    """A TreeEnsemble finds each row's leaf, and the outputs are looked up from that."""
    if tree.spreads or (tree.nodes["n_splits"] > 1).any():
        means = "sends a row down several branches" if tree.spreads else "has surrogate splits"
        raise ModelError(
            f"This tree {means}, which ONNX's trees cannot do. "
            'Refit with missing="learn" (--missing learn), or export to Python.'
        )
    positions = np.arange(tree.n_leaves)
    found = walked(graph, flat_tree(tree), inputs | sum_inputs(graph, tree), positions, np.zeros_like(positions), 1)
    found = as_indices(graph, graph.add("Squeeze", found, AXIS))
    if tree.formulas:
        return _linear_outputs(graph, tree, linear_margins(graph, tree, found))
    tables = {"prediction": _typed(tree.predictions[tree.is_leaf])}
    if tree.is_classifier:
        tables["probabilities"] = tree.values[tree.is_leaf]
    return [_output(graph.add("Gather", table, found, output=name), table) for name, table in tables.items()]


def _linear_outputs(graph: Graph, tree: Tree, margins: str) -> list[ValueInfoProto]:
    own, indices = tree.linear.of_class, ""
    if tree.is_classifier:
        is_second = graph.add("Greater" if own else "LessOrEqual", margins, label_cut(tree))
        indices = graph.add("Squeeze", as_indices(graph, is_second), AXIS)
    values = linked(graph, margins if own else graph.add("Neg", margins), tree.link)
    return _worked_outputs(graph, tree.plain, values, indices)


def _ensemble_outputs(graph: Graph, ensemble: TreeEnsemble, inputs: dict[int, Input]) -> list[ValueInfoProto]:
    values = ensemble_values(graph, ensemble, inputs)
    indices = decided(graph, values, ensemble.policy.costs) if ensemble.is_classifier else ""
    return _worked_outputs(graph, ensemble.baseline, values, indices)


def _worked_outputs(graph: Graph, baseline: Tree, values: str, indices: str) -> list[ValueInfoProto]:
    """From rows x outputs, and each row's class index."""
    like = baseline.values
    if baseline.is_classifier:
        labels = _typed(baseline.schema.target.class_array())
        return [
            _output(graph.add("Gather", labels, indices, output="prediction"), labels),
            _output(graph.add("Identity", values, output="probabilities"), like),
        ]
    if baseline.schema.more_targets:
        return [_output(graph.add("Identity", values, output="prediction"), like)]
    return [_output(graph.add("Squeeze", values, AXIS, output="prediction"), like[:, 0])]


def _output(name: str, like: Array) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(like.dtype), ["rows", *like.shape[1:]])


def _meaning(given: Input) -> str:
    blank = "the empty string" if given.type == "text" else "NaN"
    return f"{_MEANINGS[given.type]}{given.scale}{', in UTC' if given.column.zoned else ''}; {blank} is a blank."


def _typed(labels: Array) -> Array:
    if labels.dtype.kind not in "OU":
        return labels
    values = labels.tolist()
    return np.array([str(value) for value in values], object) if str in map(type, values) else np.array(values)
