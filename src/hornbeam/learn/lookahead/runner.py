"""Running the sweeps of the search beyond greedy on some of a table's rows."""

from dataclasses import replace

import numpy as np

from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth import depth_first
from hornbeam.learn.growth.finishing import Piece
from hornbeam.learn.growth.sorted_rows import SortedRows, root_frame
from hornbeam.learn.growth.workspace import enlarged, longer
from hornbeam.learn.lookahead import passes
from hornbeam.learn.lookahead.state import AIM, NOTE, UNGUIDED, Sweep
from hornbeam.learn.problem import Problem
from hornbeam.learn.search.state import USED
from hornbeam.tree.tree import Tree

MOST_PROBES = 64
_EVEN, _TRIAL_COLUMNS, _HORIZON = 2, 16, 5  # see AIM
_EFFORT = 1 << 25  # words between returns to Python, where Ctrl-C is seen
_PATIENCE = 0.3  # greedy growth goes on while a split's gain in impurity pays this share of a leaf


class Sweeper:
    """Each sweep adds a tree to the same arrays. A tree is named by its root."""

    def __init__(self, problem: Problem, source: SortedRows, kept: Array, blend: float, depth: int = 0) -> None:
        self.problem = replace(problem, rules=problem.rules.copy())  # trials change the rules for a while
        job = source.job(self.problem, Piece(), root_frame(problem.plan.seed, depth), np.empty(0), kept)
        self.blend, self.n_rows, self.frame = blend, job.n_rows, job.growth.frames[:1].copy()
        self.search, self.growth = job.search, job.growth._replace(used=np.append(job.growth.used, np.zeros(1, USED)))
        self.span = slice(*self.frame[0].item()[1:3])
        self.block = self.search.arena[self.span].copy()
        notes, ids = np.empty(len(self.growth.nodes), NOTE), np.empty(self.n_rows, np.int64)
        self.state = Sweep(np.zeros(1, AIM), notes, ids, np.empty(MOST_PROBES, np.int64), np.empty(MOST_PROBES))

    def sweep(self, price: float, guide: int = UNGUIDED, *, breadth: int = 1, probes: int = 0) -> int:
        """The root of a tree whose leaves each pay the price. At a price of 0 it is grown in full."""
        horizon = _HORIZON + max(self.growth.counts.shape[1] - 2, 0)  # many classes take many levels to tell apart
        least_gain = _PATIENCE * price / self.blend
        self.state.aim[0] = price, self.blend, least_gain, breadth, _EVEN, _TRIAL_COLUMNS, horizon, probes, 0, 0
        # The engine bounds a subtree's saving by its errors, and impurity is up to twice those.
        self.problem.rules["leaf_price"] = price / (1 + 2 * self.blend * (self.growth.counts.shape[1] > 0)) or -1.0
        self.search.arena[self.span] = self.block
        self.growth.frames[:1] = self.frame
        self.growth.used["frames"][0] = 1
        n_rows = self.n_rows
        while status := passes.sweep(self.search, self.growth, self.state, n_rows, guide, _EFFORT):
            n_rows = 0
            if status == depth_first.NEEDS_ROOM:
                self.search, self.growth = enlarged(self.search, self.growth)
                self.state = self.state._replace(notes=longer(self.state.notes, len(self.growth.nodes)))
        return int(self.state.aim["root"][0])

    @property
    def found_hidden_splits(self) -> bool:
        """Whether the last sweep's probes found anything."""
        return bool(self.state.aim["hidden"][0])

    def cost(self, root: int) -> float:
        return float(self.state.notes["cost"][root])

    def tree(self, root: int) -> Tree:
        """In the grower's terms."""
        growth, (n_nodes, n_splits, n_points) = self.growth, self.growth.used[0].item()[:3]
        nodes = copied(growth.nodes[root:n_nodes])
        nodes["child"] -= root
        arrays = growth.counts[root:n_nodes], growth.splits[:n_splits], growth.points[:n_points], growth.branches
        return Tree(self.problem.table.schema, nodes, *arrays, policy=self.problem.policy).arranged()

    def keep_only(self, root: int, split_nodes: list[int]) -> None:
        """Cut a tree back to these nodes of `tree(root)`, parents first."""
        nodes, order, kept = self.growth.nodes, [root], set(split_nodes)
        firsts, widths = nodes["child"], nodes["n_children"]
        for index, node in enumerate(order):  # the list grows as it is read
            order.extend(range(firsts[node], firsts[node] + widths[node]))
            widths[node] *= index in kept
