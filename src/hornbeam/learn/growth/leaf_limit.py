"""Under a leaf limit, the priorities of the best splits so far. A node that ranks below all of them is left alone.

A split's priority is the least gain on its path. Best-first growth takes the splits of the highest priorities.
"""

import numpy as np

from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.growth.finishing import Piece
from hornbeam.learn.plan import Plan
from hornbeam.learn.search.state import CLEARLY_LESS


def new_podium(plan: Plan, n_rows: int) -> Array:
    """A min-heap. It is empty where a split may have more than two branches, and so may not fit under the limit."""
    limit, in_two = plan.max_leaf_nodes or 0, plan.splits == "binary" and plan.missing != "branch"
    return np.full(limit - 1 if in_two and 1 < limit < n_rows else 0, -np.inf)


def enter(podium: Array, priorities: list[float]) -> None:
    podium[:] = np.sort(np.append(podium, priorities))[len(priorities) :]


def stays_in_the_running(podium: Array, priority: float, piece: Piece) -> bool:
    """If a piece's root does not, the leaf that it would replace is told why."""
    if piece.above and len(podium) and priority < podium[0] * CLEARLY_LESS:
        piece.above.arrays[0]["stop"][piece.leaf] = Stop.LEAF_LIMIT
        return False
    return True
