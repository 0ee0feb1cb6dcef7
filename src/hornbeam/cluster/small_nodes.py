"""Nodes that are small enough for one worker, which gets their rows and finishes them in memory."""

from dataclasses import replace
from operator import getitem

import numpy as np
from dask.delayed import Delayed

from hornbeam.cluster.blocks import Order, check_same
from hornbeam.cluster.running import batches, shared, task
from hornbeam.cluster.tables import Partitioned, Rows, concatenated
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.growth.greedy import grown
from hornbeam.learn.growth.pieces import Piece
from hornbeam.learn.histograms.binned_rows import listed
from hornbeam.learn.histograms.large_nodes import LargeNode
from hornbeam.learn.problem import Problem

SMALL_CELLS = 1 << 22


def is_small(problem: Problem, n_rows: int, depth: int, sent_per_node: int) -> bool:
    """Whether a node's rows fit one task, and are fewer numbers to send than its subtree's histograms."""
    depths_left = min(int(problem.rules["max_depth"][0]) - depth, 16)
    return n_rows * len(problem.columns) <= min(SMALL_CELLS, sent_per_node * 2**depths_left // 4)


def _extracted(order: Order, rows: Rows, groups: list[dict[int, Array]]) -> list[tuple[Table, Array]]:
    """For each group of nodes, this block's rows and the key of each one's node."""
    check_same(order.stamp, rows.stamp)
    table, extracts = rows.table(), []
    for group in groups:
        members = [listed(order.rows, order.ranges[key]) for key in group]
        extracts.append((table.take(np.concatenate(members)), np.repeat(list(group), list(map(len, members)))))
    return extracts


def _subtrees(
    extracts: list[tuple[Table, Array]], problem: Problem, frames: dict[int, Array]
) -> list[tuple[Array, ...]]:
    table, keys = concatenated([table for table, _ in extracts]), np.concatenate([keys for _, keys in extracts])
    problem = replace(problem, table=table, threads=1)
    return [grown(problem.take(np.flatnonzero(keys == key)), frame).arrays for key, frame in frames.items()]


def finished_pieces(table: Partitioned, orders: list[Delayed], problem: Problem, nodes: list[LargeNode]) -> list[Piece]:
    """Nodes go to tasks in groups, and the groups in waves whose rows fit in the workers' memory."""
    if not nodes:
        return []
    width = len(problem.columns) + 3 + len(problem.scales)  # with the target, the weight and the key
    groups = list(batches(nodes, lambda node: node.n_rows * width, SMALL_CELLS))
    waves = list(batches(groups, lambda group: sum(node.n_rows for node in group) * width, table.runner.memory() // 32))
    for number, wave in enumerate(waves, 1):
        frames = [{node.rows: node.frame for node in group} for group in wave]
        common, rules = shared(frames), shared(problem)
        extracts = [task(_extracted, *own, common) for own in zip(orders, table.blocks, strict=True)]
        tasks = [
            task(_subtrees, [task(getitem, extract, index) for extract in extracts], rules, own)
            for index, own in enumerate(frames)
        ]
        results = table.runner.results(tasks, f"Finishing small nodes, {number} of {len(waves)}")
        for group, subtrees in zip(wave, results, strict=True):
            for node, arrays in zip(group, subtrees, strict=True):
                node.piece.arrays = arrays
    return [node.piece for node in nodes]
