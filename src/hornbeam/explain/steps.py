"""One step of a tree's growth: a node's own split, its rivals, and why it won."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hornbeam.errors import DataError
from hornbeam.explain.arithmetic import Arithmetic, recorded_arithmetic
from hornbeam.explain.reach import Reach
from hornbeam.explain.search import Contender, NodeSearch, Search
from hornbeam.kernels.records import Stop
from hornbeam.learn.plan import Plan
from hornbeam.learn.search.state import WEIGHT
from hornbeam.tree.tree import Tree

# Why a node has its split; from "searched" on, why it passed over a better rival.
Reason = Literal[
    "", "given", "best", "first", "tied", "searched", "optimal", "average", "drawn", "part", "raised", "passed"
]

_TIE = 1e-9  # of the best merit


@dataclass
class Step:
    node: int
    arithmetic: Arithmetic  # of the node's split; a leaf is its own only branch
    rivals: list[Contender] = field(default_factory=list)  # each column's best split and the node's own, best first
    own: Contender | None = None
    reason: Reason = ""


def training_search(reach: Reach) -> Search:
    """The growth can be told only from the rows, and the weights, that the tree was fitted on."""
    tree, weights = reach.tree, reach.table.weights
    if not reach.is_training():
        rows = f"{tree.nodes['rows'][0]:,}"
        raise DataError(f"The steps need the table that the tree was fitted on, whose {rows} rows are not these.")
    if not np.isclose(reach.table.n_rows if weights is None else weights.sum(), tree.nodes["weight"][0], 1e-6, 0):
        roles = "exposure and sample_weight" if tree.schema.exposure else "sample_weight"
        raise DataError(f"The tree was fitted with other weights. Give the same {roles}.")
    return Search(reach)


def _reason(plan: Plan, own: Contender, rivals: list[Contender]) -> Reason:
    tree = own.tree
    if tree.nodes["pinned"][own.node] or "algorithm" not in tree.record.options:
        return "given"
    if rivals[0] is own:
        equals = [rival.split.column for rival in rivals[1:] if rival.merit >= own.merit * (1 - _TIE)]
        return "best" if not equals else "first" if own.split.column < min(equals) else "tied"
    if not tree.summed_up((tree.nodes["stop"] != Stop.GIVEN).astype(int))[own.node]:  # no leaf below it was grown
        return "given"
    if plan.max_features is not None:
        return "drawn"
    if plan.criterion == "gain_ratio" and rivals[0].gain < own.gain:
        return "average"
    if plan.search != "greedy" or plan.manner.cautious:
        return "optimal" if plan.search == "optimal" else "searched"
    if plan.prune in ("reduced-error", "early-stopping"):
        return "part"
    return "raised" if plan.prune == "pessimistic" else "passed"


def recorded_step(tree: Tree, node: int, plan: Plan) -> Step:
    """What the tree's own statistics tell, without rivals."""
    return Step(node, recorded_arithmetic(tree, node, plan.criterion))


def step_at(search: Search, node: int) -> Step:
    tree, record = search.tree, search.tree.nodes[node]
    if not record["weight"] or tree.is_leaf[node] and (record["stop"] == Stop.PURE or not record["impurity"]):
        return recorded_step(tree, node, search.plan)
    here = NodeSearch(search, node)
    best = {column: rival for column in here.varying_columns() if (rival := here.best_of(column))}
    rivals = sorted(best.values(), key=lambda rival: -rival.merit)
    if tree.is_leaf[node]:
        return Step(node, here.arithmetic(here.total[None, None]), rivals)
    own = here.own()
    if not own.arithmetic.known[WEIGHT]:
        return recorded_step(tree, node, search.plan)
    if twin := best.get(own.split.column):
        own.price = twin.price
        if own.merit >= twin.merit * (1 - _TIE):
            rivals.remove(twin)
    rivals.insert(sum(rival.merit * (1 - _TIE) > own.merit for rival in rivals), own)
    return Step(node, own.arithmetic, rivals, own, _reason(search.plan, own, rivals))
