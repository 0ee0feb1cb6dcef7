"""Running the passes of the search beyond greedy on some of a table's rows."""

from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth.depth_first import NEEDS_ROOM
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.sorted_rows import SortedRows
from hornbeam.learn.growth.state import USED
from hornbeam.learn.growth.workspace import enlarged, longer
from hornbeam.learn.lookahead.passes import run_pass
from hornbeam.learn.lookahead.state import NOTE, RESULT, SETTINGS, UNGUIDED, Pass
from hornbeam.learn.problem import Problem
from hornbeam.losses.classes import ENTROPY
from hornbeam.tree.tree import Tree

MOST_PROBES = 64
_EVEN, _ROLLOUT_COLUMNS, _HORIZON = 1, 16, 5  # see SETTINGS
_EFFORT = 1 << 25  # words between returns to Python, where Ctrl-C is seen
_PATIENCE = 0.3  # greedy growth goes on while a split's gain in impurity pays this share of a leaf


class Runner:
    """Each pass adds a tree to the same arrays. A tree is named by its root."""

    def __init__(self, problem: Problem, source: SortedRows, blend: float, frame: Array) -> None:
        self.problem = replace(problem, rules=problem.rules.copy())  # rollouts change the rules for a while
        job = source.job(self.problem, Piece(), frame, np.empty(0))
        self.blend, self.n_rows, self.frame = blend, job.n_rows, job.growth.frames[:1].copy()
        self.search, self.growth = job.search, job.growth
        self.span = slice(*self.frame[0].item()[1:3])
        self.block = self.search.arena[self.span].copy()
        records = np.zeros(1, SETTINGS), np.zeros(1, RESULT), np.zeros(2, USED), np.empty(len(self.growth.nodes), NOTE)
        self.state = Pass(
            *records, np.empty(self.n_rows, np.int64), np.empty(MOST_PROBES, np.int64), np.empty(MOST_PROBES)
        )

    def run(
        self, alpha: float, guide: int = UNGUIDED, *, breadth: int = 1, probes: int = 0, promotes: bool = False
    ) -> int:
        """The root of a tree whose leaves each pay `alpha`. At 0 it is grown in full."""
        n_classes = self.problem.table.schema.n_classes
        horizon = _HORIZON + max(n_classes - 2, 0)  # many classes take many splits to tell apart
        least_gain = _PATIENCE * alpha / self.blend
        tried = breadth, _EVEN, promotes, _ROLLOUT_COLUMNS, self.problem.plan.prune != "none"
        self.state.settings[0] = alpha, self.blend, least_gain, *tried, horizon, probes
        # The engine bounds a subtree's saving by its errors. Gini is up to twice those, and entropy has no such bound.
        is_bounded = alpha > 0 and self.problem.plan.loss is not ENTROPY
        self.problem.rules["alpha"] = alpha / (1 + 2 * self.blend * (n_classes > 0)) if is_bounded else -1.0
        self.search.arena[self.span] = self.block
        self.growth.frames[:1] = self.frame
        self.growth.used["frames"] = 1
        n_rows = self.n_rows
        while status := run_pass(self.search, self.growth, self.state, n_rows, guide, _EFFORT):
            n_rows = 0
            if status == NEEDS_ROOM:
                self.search, self.growth = enlarged(self.search, self.growth)
                self.state = self.state._replace(notes=longer(self.state.notes, len(self.growth.nodes)))
        return int(self.state.result["root"][0])

    def cut_back(self, alpha: float) -> int:
        """The root of the last tree, which loses the splits that do not pay a greater alpha."""
        self.state.settings["alpha"] = alpha
        run_pass(self.search, self.growth, self.state, 0, UNGUIDED, _EFFORT)
        return int(self.state.result["root"][0])

    @property
    def found_hidden_splits(self) -> bool:
        """Whether the last pass's probes found anything."""
        return bool(self.state.result["hidden"][0])

    def cost(self, root: int) -> float:
        return float(self.state.notes["cost"][root])

    def tree(self, root: int) -> Tree:
        """In the grower's terms."""
        growth, (n_nodes, n_splits, n_points) = self.growth, self.growth.used[0].item()[:3]
        nodes = copied(growth.nodes[root:n_nodes])
        nodes["child"] -= root
        arrays = growth.summaries[root:n_nodes], growth.splits[:n_splits], growth.points[:n_points], growth.branches
        return Tree(self.problem.table.schema, nodes, *arrays, policy=self.problem.policy).arranged()

    def keep_only(self, root: int, split_nodes: list[int]) -> None:
        """Cut a tree back to these nodes of `tree(root)`, parents first."""
        nodes, order, kept = self.growth.nodes, [root], set(split_nodes)
        firsts, widths = nodes["child"], nodes["n_children"]
        for index, node in enumerate(order):  # the list grows as it is read
            order.extend(range(firsts[node], firsts[node] + widths[node]))
            widths[node] *= index in kept
