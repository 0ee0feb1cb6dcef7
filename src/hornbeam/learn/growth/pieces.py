"""Parts of a tree that are grown apart, and joined in the end."""

from dataclasses import dataclass

import numpy as np

from hornbeam.kernels.records import NODE, SPLIT, Array
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.problem import Problem
from hornbeam.tree.tree import Tree


@dataclass(eq=False)
class Piece:
    """Part of a tree, whose first node takes the place of a leaf of the piece above."""

    above: "Piece | None" = None
    leaf: int = 0
    arrays: tuple[Array, Array, Array, Array, Array] = (np.empty(0),) * 5  # nodes, summaries, splits, points, branches

    @staticmethod
    def of(tree: Tree, above: "Piece | None" = None, leaf: int = 0) -> "Piece":
        return Piece(above, leaf, tree.arrays)

    def keep(self, growth: Growth) -> None:
        """Refer to what has been grown, without a copy."""
        nodes, splits, points = growth.used[0].item()[:3]
        self.arrays = (
            growth.nodes[:nodes],
            growth.summaries[:nodes],
            growth.splits[:splits],
            growth.points[:points],
            growth.branches[:points],
        )


def joined(pieces: list[Piece], problem: Problem, stored: Array | None = None) -> Tree:
    """The pieces as one tree. The first is the top, which may have `stored` values."""
    if len(pieces) == 1:
        return Tree(problem.table.schema, *pieces[0].arrays, policy=problem.policy, stored=stored).arranged()
    nodes, summaries, splits, points, branches = zip(*(piece.arrays for piece in pieces), strict=True)
    lengths = np.array([[len(array) for array in arrays] for arrays in (nodes, splits, points)])
    node_starts, split_starts, point_starts = np.cumsum(lengths, axis=1) - lengths
    all_nodes, all_splits = (
        np.concatenate([array.view(np.uint8) for array in arrays]).view(dtype)  # bytes join much faster than records
        for arrays, dtype in ((nodes, NODE), (splits, SPLIT))
    )
    all_nodes["child"] += np.repeat(node_starts, lengths[0])
    all_nodes["split"] += np.repeat(split_starts, lengths[0])
    for end in ("start", "stop"):
        all_splits[end] += np.repeat(point_starts, lengths[1])
    starts = dict(zip(pieces, node_starts.tolist(), strict=True))
    leaves = [starts[piece.above] + piece.leaf for piece in pieces[1:] if piece.above]
    for name in ("child", "n_children", "split", "n_splits", "fallback", "stop", "gain", "candidates"):
        all_nodes[name][leaves] = all_nodes[name][node_starts[1:]]
    arrays = all_nodes, np.concatenate(summaries), all_splits, np.concatenate(points), np.concatenate(branches)
    if stored is not None:
        stored = np.pad(stored, ((0, len(all_nodes) - len(stored)), (0, 0)), constant_values=np.nan)
    return Tree(problem.table.schema, *arrays, policy=problem.policy, stored=stored).arranged()
