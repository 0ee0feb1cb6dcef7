"""The operators of oblique splits and linear leaves."""

import numpy as np
from msgspec import structs

from hornbeam.export.columns import Input, input_of
from hornbeam.export.onnx_graph import AXIS, Graph
from hornbeam.tree.linear import subtree_ranks
from hornbeam.tree.tree import Tree


def sum_inputs(graph: Graph, tree: Tree) -> dict[int, Input]:
    """For each sum, an input that is named after the operator which works it out."""
    inputs, columns = {}, tree.schema.columns
    for index in (index for index in tree.split_columns if columns[index].parts):
        (first, _), *others = columns[index].parts
        total = columns[first].name
        for source, weight in others:
            total = graph.add("Add", total, graph.add("Mul", columns[source].name, weight))
        inputs[index] = input_of(structs.replace(columns[index], name=total))
    return inputs


def linear_margins(graph: Graph, tree: Tree, found: str) -> str:
    """Rows x 1, from the position of each row's leaf. A term that does not hold for a leaf has a coefficient of 0."""
    formulas, leaves, inputs = tree.linear, np.flatnonzero(tree.is_leaf), {}
    for column, low, high, blank in formulas.inputs.tolist():
        cells = tree.schema.columns[column].name
        within = graph.add("Min", graph.add("Max", cells, low), high)
        inputs[column] = graph.add("Where", graph.add("IsNaN", cells), blank, within)
    ranks, lasts = subtree_ranks(tree)
    margins = graph.add("Gather", formulas.intercepts[leaves], found)
    for node, column, coefficient, *_ in formulas.in_order.tolist():
        holds = (ranks[node] <= ranks[leaves]) & (ranks[leaves] <= lasts[node])
        weights = coefficient if holds.all() else graph.add("Gather", coefficient * holds, found)
        margins = graph.add("Add", margins, graph.add("Mul", inputs[column], weights))
    return graph.add("Unsqueeze", margins, AXIS)
