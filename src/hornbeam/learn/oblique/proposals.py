"""The sums that are worth offering to a search. They are found node by node, on a pilot tree that splits on them."""

import heapq
import math
from collections.abc import Collection

import numpy as np

from hornbeam.data.schema import Parts
from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.oblique.node import MOST_ROWS, Node
from hornbeam.learn.oblique.sample import Sample
from hornbeam.learn.plan import Plan
from hornbeam.tree.oblique import MOST_PARTS

MOST_NODES = 32
MARGIN = 0.03  # of the gain, for each extra term
LUCK = 1.0
ROUND = 0.01
FACTOR = 1.5


def _rounded(node: Node, sample: Sample, slant: Array) -> tuple[Array, Parts]:
    """With the fewest digits that lose next to nothing."""
    size = int(slant["size"][0])
    columns, weights = slant["columns"][0, :size], slant["weights"][0, :size]
    units = sample.scales[columns] / sample.scales[columns[0]]
    short = np.array([[float(f"{weight:.{digits}g}") for weight in weights / units] for digits in (1, 2, 3)])
    slants = node.with_weights(slant, short * units)
    at = int(np.argmax(slants["gain"] >= (1 - ROUND) * slants["gain"].max()))
    parts = zip(sample.indices[columns].tolist(), short[at].tolist(), strict=True)
    return slants[at : at + 1], tuple(part for part in parts if part[1])


def best_split(node: Node, sample: Sample, n_rows: float) -> tuple[Array, list[Parts]]:
    """The split that pays best for its terms, on the evidence of so many rows; and the sums that led to it."""
    best = last = node.singles()[:1]
    price, found = (LUCK + math.log(max(node.n_summable, 1))) / n_rows, []
    for size in range(2, MOST_PARTS + 1):
        if not len(last := node.widened(last)):
            break
        extra = size - int(best["size"][0])
        if node.evidence(last) > node.evidence(best) * (1 + MARGIN * extra) + price * extra:
            best, parts = _rounded(node, sample, last)
            found.append(parts)
        elif node.evidence(last) < node.evidence(best) + price / 2:
            break
    return best, [parts for parts in found if len(parts) > 1]


def proposed_sums(table: Table, plan: Plan, barred: Collection[int], n_real: int) -> list[Parts]:
    """`table` stands for `n_real` rows, which is how much evidence it holds. No sum has a `barred` column."""
    sample = Sample(table, barred, plan.seed)
    if len(sample.tame) < 2:
        return []
    most = min(int(FACTOR * ((plan.max_leaf_nodes or MOST_NODES) - 1)), MOST_NODES)
    rows_per_weight, sums = n_real / sample.weights.sum(), []
    waiting = [(-sample.risk(everyone := np.arange(len(sample.y))), 0, 0, everyone)]
    for turn in range(most):
        if not waiting or not waiting[0][0]:
            break
        *_, depth, rows = heapq.heappop(waiting)
        n_rows = min(sample.weights[rows].sum() * rows_per_weight, len(rows), MOST_ROWS)
        node = sample.node(rows)
        if n_rows < 10 or node.risk <= 0 or depth == plan.max_depth:
            continue
        slant, found = best_split(node, sample, n_rows)
        sums += found
        above = sample.is_above(slant, rows)
        for side, own in enumerate((rows[~above], rows[above]) if 0 < above.sum() < len(rows) else ()):
            heapq.heappush(waiting, (-sample.risk(own), 2 * turn + side + 1, depth + 1, own))
    return list(dict.fromkeys(sums))
