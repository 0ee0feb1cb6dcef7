"""The sums that are worth offering to a search. They are found node by node, on a pilot tree that splits on them."""

import heapq
import math

import numpy as np

from hornbeam.data.schema import Parts
from hornbeam.kernels.records import Array
from hornbeam.learn.oblique.node import MOST_ROWS, Node
from hornbeam.learn.oblique.sample import Sample
from hornbeam.learn.plan import Plan
from hornbeam.tree.oblique import MOST_PARTS

MOST_NODES = 32  # of a pilot: few people read further
_MARGIN = 0.02  # of a split's gain, which each further term must add beside its price
_LENIENCE = 0.5  # of the price, to be offered: the refit charges it in full
_LUCK = 3.0  # beside its price, what a term gains on noise by the choice of its weight, its cut and its node
_DIGITS, _ROUNDING = (1, 2, 3), 0.01  # of a coefficient, and the share of the gain that fewer digits may lose
_LEAST_ROWS = 10
_SUMS_TO_A_COLUMN = 1.5  # at most, since a search takes as long over a sum as over a column


def price_of(n_columns: int) -> float:
    """What a term must add to the log of the likelihood: a little over what the best of so many adds by luck."""
    return 1 + math.log(n_columns)


def rounded(node: Node, sample: Sample, slant: Array) -> tuple[Array, Parts]:
    """The split with short coefficients in the table's own units, and its sum."""
    size = int(slant["size"][0])
    columns, weights = slant["columns"][0, :size], slant["weights"][0, :size]
    units = sample.scales[columns] / sample.scales[columns[0]]
    short = np.array([[float(f"{weight:.{digits}g}") for weight in weights / units] for digits in _DIGITS])
    slants = node.with_weights(slant, short * units)
    at = int(np.argmax(slants["gain"] >= (1 - _ROUNDING) * slants["gain"].max()))
    parts = zip(sample.indices[columns].tolist(), short[at].tolist(), strict=True)
    return slants[at : at + 1], tuple(part for part in parts if part[1])


def _best_split(node: Node, sample: Sample, n_rows: int, most_parts: int) -> tuple[Array, dict[Parts, float]]:
    """The split that pays best for its terms; and each sum that beat a shorter one, with its lead on a column."""
    best = last = single = node.singles()[:1]
    full, n_seen, leads = price_of(len(sample.tame)), min(n_rows, MOST_ROWS), {}
    price = _LENIENCE * full / n_seen
    while last["size"][0] < most_parts and len(last := node.widened(last)):
        lead, extra = node.evidence(last) - node.evidence(best), last["size"][0] - best["size"][0]
        is_luck = n_seen * node.evidence(last) < last["size"][0] * (full + _LUCK)
        if not is_luck and lead > extra * (price + _MARGIN * node.evidence(best)):
            best, parts = rounded(node, sample, last)
            leads[parts] = round(n_rows * (node.evidence(best) - node.evidence(single)), 3)
        elif lead < price / 2:  # a third column seldom helps where a second has not
            break
    return best, leads


class Pilot:
    """A greedy tree with up to `most_parts` columns in a split. The most mixed node is split first.

    It has more splits than the fitted tree may, whose search will choose others.
    """

    def __init__(self, sample: Sample, plan: Plan, most_parts: int) -> None:
        self.leads: dict[Parts, float] = {}
        self.splits: list[tuple[int, int, int]] = []  # the node, its first child and its terms
        everyone = np.arange(len(sample.y))
        self.risks = [sample.risk(everyone)]
        waiting = [(-self.risks[0], 0, 0, everyone)]
        for _ in range(min(3 * ((plan.max_leaf_nodes or MOST_NODES) - 1) // 2, MOST_NODES)):
            if not waiting or not waiting[0][0]:
                break
            _, index, depth, rows = heapq.heappop(waiting)
            if len(rows) < _LEAST_ROWS or depth == plan.max_depth or (node := sample.node(rows)).risk <= 0:
                continue
            slant, leads = _best_split(node, sample, len(rows), most_parts)
            self.leads |= leads
            if 0 < (above := sample.is_above(slant, rows)).sum() < len(rows):
                self.splits.append((index, len(self.risks), int(slant["size"][0])))
                for own in (rows[~above], rows[above]):
                    self.risks.append(sample.risk(own))
                    heapq.heappush(waiting, (-self.risks[-1], len(self.risks) - 1, depth + 1, own))

    def cost(self, per_split: float, per_term: float) -> float:
        """The risk and the price of its best subtree."""
        costs = self.risks.copy()
        for node, child, terms in reversed(self.splits):
            costs[node] = min(costs[node], costs[child] + costs[child + 1] + per_split + per_term * terms)
        return costs[0]


def _saved(pilot: Pilot, sample: Sample, plan: Plan) -> float:
    """The share of a plain pilot's cost that sums save.

    That may be none: a sum cuts across a square corner better than either column does, but the two do better still.
    """
    plain, unit = Pilot(sample, plan, 1), float(sample.weights.mean())  # the risk that is worth a factor of e
    if sample.y.dtype.kind == "f":
        unit = 2 * max(plain.cost(0, 0), 1e-9 * plain.risks[0]) / len(sample.y)
    prices = unit * _LUCK, unit * price_of(len(sample.tame))
    return max(1 - (pilot.cost(*prices) + unit) / plain.cost(*prices), 0.0)


def proposed_sums(sample: Sample, plan: Plan) -> tuple[list[Parts], float]:
    """The shortest come first, since of two splits that tie a search takes the first. Also the share that they save."""
    if len(sample.tame) < 2:
        return [], 0.0
    pilot = Pilot(sample, plan, MOST_PARTS)
    sums = sorted((parts for parts in pilot.leads if len(parts) > 1), key=lambda parts: -pilot.leads[parts])
    if not sums or not (saved := _saved(pilot, sample, plan)):
        return [], 0.0
    most = int(_SUMS_TO_A_COLUMN * max(len(sample.table.schema.columns), 2 * MOST_PARTS))
    return sorted(sums[:most], key=len), saved
