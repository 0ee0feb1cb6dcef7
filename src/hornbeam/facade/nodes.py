"""A tree's nodes as plain objects, made when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hornbeam.show.stops import STOP_REASONS
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import condition_text, singled_branches


@dataclass(frozen=True)
class Node:
    """`id`, `parent` and `children` index `tree.nodes`."""

    id: int
    parent: int | None
    children: tuple[int, ...]
    feature: str | None  # the column that it splits on, or the formula of a sum
    condition: str | None  # of the branch that leads here
    rows: int
    weight: float
    prediction: Any  # for several targets, a list; None with linear leaves, where it depends on the row
    probabilities: dict[Any, float]  # by class; empty in regression, and with linear leaves
    counts: dict[Any, float]  # the weight of each class
    impurity: float
    gain: float
    stop: str | None  # why a leaf is a leaf
    intercept: float | None = None  # of a linear leaf
    terms: tuple[tuple[str, float], ...] = ()  # each column and coefficient that this node adds for all its rows


class Nodes(Sequence[Node]):
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __len__(self) -> int:
        return len(self._tree.nodes)

    def __repr__(self) -> str:
        return f"<{len(self):,} nodes>"

    def __getitem__(self, index: Any) -> Any:
        ids = range(len(self))[index]
        return [self._node(node) for node in ids] if isinstance(ids, range) else self._node(ids)

    def _node(self, node: int) -> Node:
        tree, record = self._tree, self._tree.nodes[node]
        parent, condition = None, None
        if node:
            parent = int(record["parent"])
            branch = node - tree.children(parent).start
            condition = condition_text(singled_branches(tree, parent)[branch], tree.schema, full=True)
        leaf, classes = tree.is_leaf[node], tree.schema.target.class_array().tolist()
        formulas, columns = tree.formulas, tree.schema.columns
        terms = formulas.terms[formulas.at(node)].tolist() if formulas else []
        return Node(
            id=node,
            parent=parent,
            children=tuple(tree.children(node)),
            feature=None if leaf else columns[tree.splits["column"][record["split"]]].name,
            condition=condition,
            rows=int(record["rows"]),
            weight=float(record["weight"]),
            prediction=None if formulas else tree.predictions[node : node + 1].tolist()[0],
            probabilities={} if formulas else dict(zip(classes, tree.values[node].tolist(), strict=False)),
            counts=dict(zip(classes, tree.counts[node].tolist(), strict=True)),
            impurity=float(record["impurity"]),
            gain=float(record["gain"]),
            stop=STOP_REASONS[record["stop"]] if leaf else None,
            intercept=float(formulas.intercepts[node]) if formulas and leaf else None,
            terms=tuple((columns[column].name, coefficient) for _, column, coefficient, *_ in terms),
        )
