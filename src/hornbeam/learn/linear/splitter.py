"""The best split of a leaf's residuals, by the one split search."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array, copied
from hornbeam.learn.growth import depth_first, packing
from hornbeam.learn.growth.finishing import finished
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.sorted_rows import SortedRows, root_frame
from hornbeam.learn.growth.workspace import enlarged
from hornbeam.learn.linear.lessons import Lesson
from hornbeam.learn.plan import Plan
from hornbeam.learn.problem import problem_of, rules_of, with_rules
from hornbeam.tree.record import Policy
from hornbeam.tree.tree import Tree

_NEVER = 1 << 62


class Offer(NamedTuple):
    arrays: tuple[Array, ...]  # of a tree with one split, in the grower's terms
    sides: Array  # of the leaf's rows

    @property
    def saving(self) -> float:
        """Of the weighted squares."""
        root = self.arrays[0][0]
        return float(root["gain"] * root["weight"])


class Splitter:
    """Keeps each node's rows sorted by every column. The limits on size count the real rows."""

    def __init__(self, lesson: Lesson, plan: Plan) -> None:
        table, self.n_real = replace(lesson.table, weights=None), lesson.n_real
        self.limits = rules_of(plan, table.schema, lesson.n_real, 1.0)[0]
        least = int(self.limits["min_leaf"])
        own = Plan(criterion="squared_error", manner=plan.manner, max_depth=1, min_samples_leaf=least, n_jobs=1)
        self.problem = with_rules(problem_of(table, own, Policy()), n_real=lesson.n_real)
        if table.n_rows > lesson.n_real:  # the teacher has discounted the luck of many levels already
            self.problem = with_rules(self.problem, level_penalty=0.0)
        self.source = source = SortedRows(self.problem, np.arange(table.n_rows, dtype=np.int32))
        self.frame = root_frame(plan.seed)
        job = source.job(self.problem, Piece(), self.frame, np.empty(0))
        self.search, self.growth = job.search, job.growth
        self.rows = {0: np.arange(table.n_rows)}
        self.sizes = [lesson.n_real]  # by node: its real rows
        self.segments = {0: source.arena[source.start + 2 * table.n_rows : source.stop].copy()}

    def offer(self, node: int, depth: int, residuals: Array, curvatures: Array) -> Offer | None:
        rows, segments, start = self.rows[node], self.segments[node], self.source.start
        if depth >= self.limits["max_depth"] or self.sizes[node] < self.limits["min_split"]:
            return None
        middle, stop = start + 2 * len(rows), start + 2 * len(rows) + len(segments)
        self.search.arena[start : start + len(rows)], self.search.arena[middle:stop] = rows, segments
        self.growth.weights[start + len(rows) : middle] = weights = curvatures[rows]
        self.growth.y[rows, 0] = residuals[rows] / weights
        self.frame["start"], self.frame["stop"] = start, stop
        self.growth.frames[:1] = self.frame
        self.growth.used[0] = 0, 0, 0, 1, 0, *self.growth.used[0].item()[5:]
        while depth_first.grow(self.search, self.growth, len(rows), _NEVER, _NEVER) != depth_first.DONE:
            self.search, self.growth = enlarged(self.search, self.growth)
        (piece := Piece()).keep(self.growth)
        return Offer(tuple(map(copied, piece.arrays)), self.growth.sides[rows]) if len(piece.arrays[0]) > 1 else None

    def take(self, offer: Offer, node: int, first_child: int) -> Tree:
        """Give two children their rows, and return the split. A row that it cannot place follows most real rows."""
        segments = self.segments[node]
        for side in (0, 1):
            rows = self.rows[first_child + side] = self.rows[node][offer.sides == side]
            (kept := np.zeros(len(self.source.rows), bool))[rows] = True
            stop = packing.select(segments, 0, len(segments), kept, len(rows), self.search.arena, 0)
            self.segments[first_child + side] = self.search.arena[:stop].copy()
            self.sizes.append(int(np.searchsorted(rows, self.n_real)))
        nodes, summaries, splits, points, branches = offer.arrays
        nodes["fallback"][0] = self.sizes[-1] > self.sizes[-2]
        stump = Tree(self.problem.table.schema, nodes, summaries, splits, points, branches)
        return finished(stump.arranged(), self.problem)
