"""The best split of a node's rows on one column, on two and on three."""

from functools import cache

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.oblique.tilting import SLANT, TOTAL, Rows, add_products, score, tilt

MOST_ROWS = 1000  # of a node: a few weights need no more
_GRAIN = 8  # the count of a row of average weight
_SEEDS, _TILTED = 8, 3  # the sums that covariances suggest, and the sums that are then tilted
_STEPS = np.array([0.4, 0.2, 0.1, 0.05])  # by which a weight is changed, in the sum's spread
_RIDGE = 1e-3  # of a variance, so that copies of one column do not cancel


@cache
def _x_log_x() -> Array:
    counts = np.arange((_GRAIN + 1) * MOST_ROWS + 1)
    return counts * np.log(np.maximum(counts, 1))


def _products(first: Array, second: Array) -> Array:
    first, second = np.ascontiguousarray(first, np.float32), np.ascontiguousarray(second, np.float32)
    add_products(first, second, products := np.zeros((first.shape[1], second.shape[1])))
    return products


def highest(values: Array, count: int) -> Array:
    """Their indices. Values that differ only by rounding are ties, which the first wins."""
    return np.argsort(-values.astype(np.float32), kind="stable")[:count]


def _best(slants: Array, count: int) -> Array:
    return slants[highest(slants["gain"], count)]


class Node:
    """`cells` are columns x rows, and `tame` those that a sum may hold, which come first, without blanks or outliers.

    `y` has classes as integers, or else numbers.
    """

    def __init__(self, cells: Array, tame: Array, y: Array, weights: Array) -> None:
        counts = np.rint(weights * (_GRAIN / weights.mean()))
        self.total, shares, others = counts.sum(), counts / counts.sum(), np.nan_to_num(cells[len(tame) :])
        self.centres = np.einsum("cr,r->c", np.vstack([tame, others]), shares)
        centred = np.ascontiguousarray(tame.T) - self.centres[: len(tame)].astype(np.float32)
        weighted = centred * shares.astype(np.float32)[:, None]
        self._factors = weighted, centred
        self._covariances: Array | None = None
        variances = np.append(np.einsum("rc,rc->c", weighted, centred, dtype=float), others.var(axis=1))
        self.varies = np.flatnonzero(variances[: len(tame)] > 1e-12)
        self.spreads = np.sqrt(np.where(variances > 1e-12, variances, 1.0))
        if y.dtype.kind == "f":
            targets = (y - y @ shares)[:, None]
            labels, amounts, totals = np.zeros(len(y), np.int32), counts * targets[:, 0], np.array([self.total, 0.0])
            self.risk = float(amounts @ targets[:, 0])
        else:
            labels, amounts = (np.cumsum(np.bincount(y) > 0) - 1).astype(np.int32)[y], np.empty(0)
            totals = np.bincount(labels, counts)
            targets = np.diag(np.maximum(totals, 1) ** -0.5)[labels]
            self.risk = float(_x_log_x()[int(self.total)] - _x_log_x()[totals.astype(int)].sum())
        self.links = _products(targets, weighted).T  # columns x targets: their covariances
        histogram = np.zeros((TOTAL + 1, len(totals)))
        histogram[TOTAL] = totals
        bins = np.empty(len(y), np.int32)
        self.rows = Rows(
            np.ascontiguousarray(cells), self.spreads, labels, counts, amounts, _x_log_x(), bins, histogram
        )

    @property
    def covariances(self) -> Array:
        """Worked out only once a sum is sought."""
        if self._covariances is None:
            self._covariances = _products(*self._factors)
        return self._covariances

    def evidence(self, slant: Array) -> float:
        """The log of how much likelier the split makes a row."""
        gain = float(slant["gain"][0])
        if len(self.rows.amounts):
            return -0.5 * float(np.log(max(1 - gain / self.risk, 1e-9)))
        return gain / float(self.total)

    def _slants(self, columns: Array, weights: Array) -> Array:
        """With cuts at their means."""
        slants, size = np.zeros(len(columns), SLANT), columns.shape[1]
        slants["columns"][:, :size], slants["weights"][:, :size], slants["size"] = columns, weights, size
        slants["cut"] = (weights * self.centres[columns]).sum(axis=1)
        if size == 1:
            slants["spread"] = self.spreads[columns[:, 0]]
        else:
            among = self.covariances[columns[:, :, None], columns[:, None]]
            slants["spread"] = np.sqrt(np.maximum(np.einsum("si,sij,sj->s", weights, among, weights), 1e-12))
        return slants

    def singles(self) -> Array:
        """Best first."""
        count = len(self.spreads)
        score(self.rows, slants := self._slants(np.arange(count)[:, None], np.ones((count, 1))), 1.0)
        slants = _best(slants, count)
        for reach in (0.2, 0.02):  # or a sum might win only by where its bins end
            score(self.rows, slants[: 2 * _TILTED], reach)
        return _best(slants, count)

    def _discriminants(self, columns: Array) -> tuple[Array, Array]:
        """For sets of columns, the weights whose sum explains the most of the targets, and how much that is."""
        among = self.covariances[columns[:, :, None], columns[:, None]] * (1 + _RIDGE * np.eye(columns.shape[1]))
        links = self.links[columns]
        fits = np.linalg.solve(among, links)
        explained = np.einsum("sik,sil->skl", links, fits)
        contrast = np.take_along_axis(explained, np.einsum("skk->sk", explained).argmax(axis=1)[:, None, None], 2)
        for _ in range(3 * (links.shape[2] > 2)):  # power iteration
            contrast = explained @ (contrast / (np.abs(contrast).max(axis=1, keepdims=True) + 1e-300))
        contrast /= np.linalg.norm(contrast, axis=1, keepdims=True) + 1e-300
        return (fits @ contrast)[..., 0], (contrast * (explained @ contrast)).sum(axis=(1, 2))

    def _promising_pairs(self) -> Array:
        """Those that explain the most of all the targets together, which has a closed form."""
        own = self.varies
        links = self.links[own] / self.spreads[own, None]
        between = np.einsum("ik,jk->ij", links, links)
        alike = self.covariances[own[:, None], own] / np.outer(self.spreads[own], self.spreads[own]) / (1 + _RIDGE)
        alone = between.diagonal()
        explained = np.triu((alone[:, None] + alone - 2 * alike * between) / (1 - alike**2), 1).ravel()
        best = highest(explained, _SEEDS)
        best = best[explained[best] > 0]
        return own[np.column_stack(np.divmod(best, len(own)))]

    def _seeds(self, columns: Array) -> Array:
        """The discriminants of the best of these sets, each with its weightiest column first."""
        weights, explained = self._discriminants(columns)
        best = highest(explained, _SEEDS)
        best = best[np.abs(weights[best]).max(axis=1) > 0]
        columns, weights = columns[best], weights[best]
        order = np.argsort(-np.abs(weights * self.spreads[columns]).astype(np.float32), axis=1, kind="stable")
        columns, weights = np.take_along_axis(columns, order, 1), np.take_along_axis(weights, order, 1)
        return self._slants(columns, weights / weights[:, :1])

    def _nudged(self, slant: Array, others: Array) -> Array:
        """The split with a little of each of these columns added, and with a little taken away."""
        size, added = int(slant["size"][0]), np.repeat(others, 2)
        weights = np.tile([1, -1], len(others)) * _STEPS[0] * slant["spread"] / self.spreads[added]
        nudged = np.repeat(slant, len(added))
        nudged["columns"][:, size], nudged["weights"][:, size], nudged["size"] = added, weights, size + 1
        nudged["cut"] += weights * self.centres[added]
        return nudged

    def widened(self, slant: Array) -> Array:
        """The best split that is found with one more column, or none. A pair need not hold the best single column."""
        own = slant["columns"][0, : slant["size"][0]]
        others = self.varies[(self.varies[:, None] != own).all(axis=1)]
        if len(self.varies) <= len(own):
            return slant[:0]
        sets = self._promising_pairs() if len(own) == 1 else np.column_stack([np.tile(own, (len(others), 1)), others])
        is_summable = len(others) + len(own) == len(self.varies)
        return self._tilted(
            np.concatenate([self._nudged(slant, others if is_summable else others[:0]), self._seeds(sets)])
        )

    def _tilted(self, slants: Array) -> Array:
        score(self.rows, slants, 0.7)
        tilt(self.rows, slants := _best(slants, _TILTED), self.centres, _STEPS[:2])
        tilt(self.rows, slants := _best(slants, 1), self.centres, _STEPS[1:])
        return slants

    def with_weights(self, slant: Array, weights: Array) -> Array:
        """The split with each of these rows of weights, which are near its own."""
        size, slants = weights.shape[1], np.repeat(slant, len(weights))
        slants["cut"] += (weights - slant["weights"][:, :size]) @ self.centres[slant["columns"][0, :size]]
        slants["weights"][:, :size] = weights
        score(self.rows, slants, 0.2)
        return slants
