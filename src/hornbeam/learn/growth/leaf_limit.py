"""Sparing work under a leaf limit.

A split's *priority* is the least gain on its path, and best-first growth takes the splits of the highest priorities.
So once the limit's worth of them are known, a node that ranks below them all can be left alone.
"""

import numpy as np

from hornbeam.kernels.records import Stop
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.growth.state import CLEARLY_LESS
from hornbeam.learn.plan import Plan


class LeafLimit:
    def __init__(self, plan: Plan, n_rows: int) -> None:
        limit, in_two = plan.max_leaf_nodes or 0, plan.splits == "binary" and plan.missing != "branch"
        self.binds = in_two and 1 < limit < n_rows  # a split with more branches may not fit, and so keeps none out
        self.best_priorities = np.full(limit - 1, -np.inf) if self.binds else np.empty(0)  # as `Growth`'s

    def enter(self, priorities: list[float]) -> None:
        if self.binds:
            self.best_priorities[:] = np.sort(np.append(self.best_priorities, priorities))[len(priorities) :]

    def keeps(self, priority: float, piece: Piece) -> bool:
        """Whether a piece's root may yet be split. If not, the leaf that it would replace is told why."""
        if piece.above and self.binds and priority < self.best_priorities[0] * CLEARLY_LESS:
            piece.above.arrays[0]["stop"][piece.leaf] = Stop.LEAF_LIMIT
            return False
        return True
