"""Growing a tree from histograms, wherever its rows are. A store counts, gathers and partitions them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.growth.leaf_limit import LeafLimit
from hornbeam.learn.growth.pieces import Piece, joined
from hornbeam.learn.histograms.binning import Bins
from hornbeam.learn.histograms.large_nodes import Cut, LargeNode
from hornbeam.learn.problem import Problem
from hornbeam.tree.tree import Tree


class Division(NamedTuple):
    rows: tuple[Any, Any]  # of each branch, as `LargeNode.rows`
    tallies: list[Array]  # of both branches, for each part of the rows


class Request(NamedTuple):
    rows: Any  # as `LargeNode.rows`
    n_rows: int
    centres: Array  # to count about


class Store(Protocol):
    bins: Bins
    n_rows: int
    batch_size: int  # the most nodes that one call takes

    def start(self, root: LargeNode) -> None:
        """Give the root its rows and its statistics."""

    def count(self, requests: list[Request]) -> list[Array]:
        """A histogram for each."""

    def cuts(self, nodes: list[LargeNode]) -> list[Cut | None]:
        """Screen each node, gather the cells that it wants, and resolve it."""

    def partition(self, cuts: dict[LargeNode, Cut]) -> list[Division]: ...

    def is_large(self, node: LargeNode) -> bool:
        """Whether a node is to be split from a histogram."""

    def is_shared(self, node: LargeNode) -> bool:
        """Whether a large node needs all the workers, and so is not left to `finish`."""

    def finish(
        self, nodes: list[LargeNode], split: Callable[[list[LargeNode]], list[LargeNode]], limit: LeafLimit
    ) -> list[Piece]:
        """Grow these nodes' subtrees side by side, and return the pieces that `split` did not make."""


class _Driver:
    def __init__(self, store: Store, limit: LeafLimit) -> None:
        self.store, self.limit = store, limit
        self.pieces: list[Piece] = []

    def split(self, nodes: list[LargeNode]) -> list[LargeNode]:
        """Split these nodes, and return the children that are to be split in turn."""
        self.pieces += [node.piece for node in nodes]
        if lacking := [node for node in nodes if not len(node.histogram)]:
            counted = self.store.count([Request(node.rows, node.n_rows, node.recentre()) for node in lacking])
            for node, histogram in zip(lacking, counted, strict=True):
                node.histogram = histogram
        cuts = {node: cut for node, cut in zip(nodes, self.store.cuts(nodes), strict=True) if cut}
        self.limit.enter([node.priority for node in cuts])
        children = {node: node.children([node.tallies]) for node in cuts if node.tallies is not None}
        moving = {node: cut for node, cut in cuts.items() if node not in children or any(children[node])}
        divisions = dict(zip(moving, self.store.partition(moving), strict=True)) if moving else {}
        for node, division in divisions.items():
            children[node] = children.get(node) or node.children(division.tallies)
            for child, rows in zip(children[node], division.rows, strict=True):
                if child:
                    child.rows, child.is_large = rows, self.store.is_large(child)
                    if child.is_large:
                        child.open()
        self._subtract(divisions, children)
        return [child for pair in children.values() for child in pair if child]

    def _subtract(
        self, divisions: dict[LargeNode, Division], children: dict[LargeNode, list[LargeNode | None]]
    ) -> None:
        """Only the smaller branch is counted. Its sibling's histogram is what is left of the parent's."""

        def inherits(node: LargeNode, child: LargeNode | None) -> LargeNode | None:
            return child if child and child.is_large and node.can_subtract(child) else None

        sizes = {node: node.growth.nodes["rows"][1:3].tolist() for node in divisions}
        smaller = {node: int(second < first) for node, (first, second) in sizes.items()}
        heirs = {node: heir for node, side in smaller.items() if (heir := inherits(node, children[node][1 - side]))}
        requests = [Request(divisions[node].rows[smaller[node]], min(sizes[node]), node.centres) for node in heirs]
        for (node, heir), counted in zip(heirs.items(), self.store.count(requests) if heirs else [], strict=True):
            heir.histogram = np.subtract(node.histogram, counted, out=node.histogram)
            if sibling := inherits(node, children[node][smaller[node]]):
                sibling.histogram = counted

    def grow(self, root: LargeNode) -> list[Piece]:
        """Under a leaf limit every large node is shared, and the best go first, so that few are split in vain."""
        store, limit, waiting = self.store, self.limit, [root]
        rest: list[LargeNode] = []
        while waiting := [node for node in waiting if limit.keeps(node.priority, node.piece)]:
            if limit.binds:
                waiting.sort(key=lambda node: node.priority)
            batch, waiting = waiting[-store.batch_size :], waiting[: -store.batch_size]
            for child in self.split(batch):
                shared = child.is_large and (limit.binds or store.is_shared(child))
                (waiting if shared else rest).append(child)
        below = store.finish([node for node in rest if limit.keeps(node.priority, node.piece)], self.split, limit)
        return self.pieces + below


def grown_in(store: Store, problem: Problem, frame: Array) -> Tree:
    """The greedy tree of a store's rows, in the grower's terms."""
    root = LargeNode(problem, store.bins, Piece(), frame, store.n_rows)
    root.open()
    store.start(root)
    if root.record["stop"] != Stop.SPLIT:
        return joined([root.piece], problem)
    return joined(_Driver(store, LeafLimit(problem.plan, store.n_rows)).grow(root), problem)
