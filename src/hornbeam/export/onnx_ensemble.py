"""The operators that give an ensemble's answers."""

import math

import numpy as np
from onnx import TensorProto

from hornbeam.export.columns import Input
from hornbeam.export.flat import Flat, distinct_rows, flat_ensemble, leaf_values
from hornbeam.export.onnx_graph import AXIS, Graph, as_indices, walked
from hornbeam.export.two_way import Feature
from hornbeam.kernels.records import Array
from hornbeam.tree.ensemble import TreeEnsemble
from hornbeam.tree.links import Link
from hornbeam.tree.tree import TIE


def ensemble_values(graph: Graph, ensemble: TreeEnsemble, inputs: dict[int, Input]) -> str:
    """Rows x outputs."""
    margins = graph.add("Add", _sums(graph, ensemble, inputs), ensemble.base)
    if ensemble.method == "forest":
        return graph.add("Div", margins, float(len(ensemble.trees)))
    return linked(graph, margins, ensemble.link)


def linked(graph: Graph, margins: str, link: Link) -> str:
    if link == "logit":
        odds = graph.add("Exp", graph.add("Mul", margins, (1.0, -1.0)))
        return graph.add("Reciprocal", graph.add("Add", odds, 1.0))
    return graph.add({"identity": "Identity", "log": "Exp", "softmax": "Softmax"}[link], margins)


def decided(graph: Graph, probabilities: str, costs: tuple[tuple[float, ...], ...]) -> str:
    """Each row's class index, as `Tree.decide` has it."""
    merits = graph.add("MatMul", probabilities, -np.array(costs, float)) if costs else probabilities
    best = graph.add("ReduceMax", merits, AXIS)
    enough = graph.add("Sub", best, graph.add("Mul", graph.add("Abs", best), TIE))
    tied = graph.add("Cast", graph.add("GreaterOrEqual", merits, enough), to=TensorProto.INT32)
    return graph.add("ArgMax", tied, axis=1, keepdims=0)


def _sums(graph: Graph, ensemble: TreeEnsemble, inputs: dict[int, Input]) -> str:
    """Rows x margins, without the base."""
    flat, values = flat_ensemble(ensemble, "ONNX"), leaf_values(ensemble)
    n_trees, n_margins = len(ensemble.trees), len(ensemble.base)
    owners = np.repeat(np.arange(n_trees), [tree.n_leaves for tree in ensemble.trees])
    flat, leaves = _with_test_at_each_root(_unchained(flat), len(values), Feature(min(inputs)))
    if values.shape[1] == 1:
        return walked(graph, flat, inputs, values[leaves, 0], owners[leaves] % n_margins, n_margins)
    # A leaf of the operator holds one number. Here that says where its values are, and each tree has its own output.
    table, rows = distinct_rows(values)
    found = walked(graph, flat, inputs, rows[leaves], owners[leaves], n_trees)
    found, table_name, total = as_indices(graph, graph.add("Transpose", found)), graph.constant(table), ""
    for tree in range(n_trees):  # one at a time, or rows x trees x margins would be held
        own = graph.add("Gather", table_name, graph.add("Gather", found, np.int64(tree)))
        total = graph.add("Add", total, own) if total else own
    return total


def _with_test_at_each_root(flat: Flat, n_leaves: int, feature: Feature) -> tuple[Flat, Array]:
    """The operator needs one, so a lone leaf gets a twin. Also gives the original of each leaf."""
    lone = np.flatnonzero(flat.roots < 0)
    roots, serials = flat.roots.copy(), np.arange(len(lone))
    roots[lone] = len(flat.cuts) + serials
    rooted = Flat(
        flat.features or [feature],
        np.pad(flat.reads, (0, len(lone))),
        np.pad(flat.cuts, (0, len(lone)), constant_values=math.inf),
        flat.members,
        np.pad(flat.blank_passes, (0, len(lone))),
        np.vstack([flat.links, np.column_stack([flat.roots[lone], ~(n_leaves + serials)])]),
        roots,
    )
    return rooted, np.append(np.arange(n_leaves), ~flat.roots[lone])


def _unchained(flat: Flat) -> Flat:
    """With no test of a set that fails into another of the same feature: the second reads a copy.

    onnxruntime merges such a pair if their subtrees look alike, and does not look at where they send blanks.
    """
    features, reads, failed = list(flat.features), flat.reads.copy(), flat.links[:, 1]
    copies: dict[int, int] = {}
    for position in flat.members:
        if (after := int(failed[position])) in flat.members and reads[after] == reads[position]:
            if (index := int(reads[after])) not in copies:
                copies[index] = len(features)
                features.append(features[index])
            reads[after] = copies[index]
    return flat._replace(features=features, reads=reads)
