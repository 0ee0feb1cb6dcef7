"""A path of models, each of which has one term more than the last, or has lost one that no longer pays.

A split is a term too: place 0, at its second child. The last place is 1 where the split that a row's leaf has on offer
would send it to the second child. So one formula gives the gain of every possible step, with all else refitted.
"""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.inputs import inputs_of
from hornbeam.learn.linear.lessons import Lesson
from hornbeam.learn.linear.moments import PRODUCTS, PULLS, SQUARES, take_out_terms
from hornbeam.learn.linear.objective import Objective
from hornbeam.learn.linear.regression import ROUNDING, Model, Regression, Sums
from hornbeam.learn.linear.splitter import Offer, Splitter
from hornbeam.learn.plan import Plan
from hornbeam.tree.links import Link
from hornbeam.tree.tree import Tree

ROWS_TO_A_TERM = 5  # real ones, for each number of a node below the root
_SPLIT_WORTH = 0.6  # of its gain: a split parts the rows for good, and a slope leaves every later step open
# These three are shares of the last step's gain.
_STALE = 0.25  # how far a leaf's margins move before its split is sought again
_SPENT = 0.5  # a term that is worth less by now is dropped
_SLIGHT = 0.25  # less is worth no Newton step, and is no progress
_ALIKE = 1e-6  # gains that differ by a lesser share are equal, and so is a column to its imitation by the terms
_NEWTON_STEPS = 4
_BEND_WORTH = 0.5  # of its gain, since it takes two terms
_BEND_SEARCHES = 2  # at most, in one step


class Path(Regression):
    """Nodes are numbered as they are made, and a split that is dropped keeps its children's numbers."""

    def __init__(self, lesson: Lesson, link: Link, plan: Plan) -> None:
        objective = Objective(lesson, link)
        self.inputs, self.splitter = inputs_of(lesson, objective), Splitter(lesson, plan)
        super().__init__(objective, self.inputs.read(lesson.table.features), spare=1)
        self.stumps: dict[int, Tree] = {}  # each split, under its second child
        self._offers: dict[int, Offer | None] = {}
        self._bends: dict[tuple[int, int], float] = {}  # by leaf and place: what parting its slope saved, when tried
        self._drifts = {0: np.inf}  # by leaf: how far its margins have moved since its offer was made
        self._models = {0: Model(self.nodes, self.places, self.coefficients, np.ones((1, 1)), self.lone)}
        self._most_leaves, self._last_gain, self._has_ended = plan.max_leaf_nodes or np.inf, 0.0, self.is_constant

    def move(self, step: Array) -> None:
        before = self.margins
        super().move(step)
        moved = np.bincount(self.leaves, self.position.curvatures * (self.margins - before) ** 2, len(self.parents))
        self._drifts = {leaf: drift + moved[leaf] / 2 for leaf, drift in self._drifts.items()}

    def _offer(self, leaf: int, residuals: Array, curvatures: Array) -> Offer | None:
        return self.splitter.offer(leaf, int(self.holds[:, leaf].sum()) - 1, residuals, curvatures)

    def _renew_offers(self) -> None:
        for leaf in [leaf for leaf, drift in self._drifts.items() if drift > _STALE * self._last_gain]:
            offer = self._offer(leaf, *self.position[1:])
            self._offers[leaf], self._drifts[leaf] = offer, 0.0
            self.x[self.splitter.rows[leaf], -1] = offer.sides if offer else 0.0

    def _settled(self) -> tuple[Model, Sums]:
        for remaining in reversed(range(_NEWTON_STEPS)):
            self._renew_offers()
            model = self.refitted(sums := self.sums())
            if not (remaining and self.position.loss - model.loss > _SLIGHT * self._last_gain > 0):
                break
            self.move(model.coefficients - self.coefficients)
        return model, sums

    def _is_open(self) -> Array:
        """Nodes x places: the steps that may be taken."""
        is_open = np.ones((len(self.parents), self.x.shape[1]), bool)
        is_open[self.nodes, self.places] = is_open[:, 0] = is_open[:, -1] = False
        n_slopes = np.bincount(self.nodes[self.places > 0], minlength=len(self.parents))
        is_open[1:] &= (self.splitter.sizes >= ROWS_TO_A_TERM * (n_slopes + 2))[1:, None]
        if len(self._drifts) < self._most_leaves:
            is_open[[leaf for leaf in self._drifts if self._offers[leaf]], -1] = True
        return is_open

    def _bend(self, sums: Sums, leaves: Array, least: float) -> tuple[int, Offer] | None:
        """One of these leaves, and a split that saves more than `least` once a slope may differ between its sides.

        Such a split may gain nothing by itself. Only the leaves' own slopes are tried, the strongest first.
        """
        slopes = np.zeros((len(self.parents), self.x.shape[1]))
        slopes[self.nodes, self.places] = self.coefficients * (self.places > 0)
        totals, squares = sums.moments[leaves, PRODUCTS], sums.moments[leaves, SQUARES]
        means = totals / totals[:, :1]
        hopes = (self.holds[:, leaves].T @ slopes) ** 2 * (squares - means * totals)
        indices = {leaf: index for index, leaf in enumerate(leaves.tolist())}
        for (leaf, place), saving in self._bends.items():
            if leaf in indices:
                hopes[indices[leaf], place] = saving
        for _ in range(_BEND_SEARCHES):
            index, place = divmod(int(hopes.argmax()), self.x.shape[1])
            if hopes[index, place] <= least:
                break
            leaf, x = int(leaves[index]), self.x[:, place] - means[index, place]
            offer = self._offer(leaf, self.position.residuals * x, self.position.curvatures * (x * x + _ALIKE))
            self._bends[leaf, place] = hopes[index, place] = offer.saving if offer else 0.0
            if offer and offer.saving > least:
                return leaf, offer
        return None

    def _split(self, leaf: int, offer: Offer | None) -> int:
        """Returns the second child."""
        first = len(self.parents)
        assert offer
        self.stumps[first + 1] = self.splitter.take(offer, leaf, first)
        self.leaves[self.splitter.rows[leaf]] = first + offer.sides
        self.parents, holds = np.append(self.parents, [leaf, leaf]), np.eye(first + 2, dtype=bool)
        holds[:first, :first], holds[:first, first:] = self.holds, self.holds[:, leaf, None]
        self.holds = holds
        del self._drifts[leaf]
        self._drifts |= {first: np.inf, first + 1: np.inf}
        return first + 1

    def _extend(self, model: Model, sums: Sums) -> None:
        """By the term that gains most, if any does. Of equals, that of the highest node."""
        step, squares = model.coefficients - self.coefficients, sums.moments[:-1, SQUARES]
        pulls, rests = sums.moments[:-1, PULLS].copy(), squares.copy()
        take_out_terms(*sums, model.covariance, step, pulls, rests, np.empty(self.x.shape[1]))
        rests[~(is_open := self._is_open()) | (rests <= _ALIKE * squares)] = np.inf
        rests[:, :-1] += self.ridge
        merits = pulls**2 / rests
        merits[:, -1] *= _SPLIT_WORTH
        leaves, least = np.flatnonzero(is_open[:, -1]), max(merits.max(), ROUNDING * self.lone) / _BEND_WORTH
        if len(leaves) and (bend := self._bend(sums, leaves, least)):
            self.add(self._split(*bend), 0)
            self.move(np.append(step, 0.0))
            self._last_gain = 0.0  # so that nothing is dropped before the next step has found the slope
            return
        node, place = divmod(int(np.argmax(merits >= merits.max() * (1 - _ALIKE))), self.x.shape[1])
        coefficient = pulls[node, place] / rests[node, place]
        self._last_gain = coefficient * pulls[node, place] / 2
        self._has_ended = self._last_gain <= ROUNDING * self.lone
        if not self._has_ended:
            step -= coefficient * model.covariance @ sums.moments[sums.shared[:, node], sums.rows, place]
            self.add(*((self._split(node, self._offers[node]), 0) if place == self.x.shape[1] - 1 else (node, place)))
            self.move(np.append(step, coefficient))

    def _weakest(self, model: Model) -> tuple[int, float]:
        """The term whose loss would cost least, and that cost. A split can go once there is nothing below it."""
        costs = model.coefficients**2 / model.covariance.diagonal() / 2
        below = self.holds[:, self.nodes].sum(axis=1)
        costs[(self.places == 0) & (below[self.nodes] + below[self.nodes - 1] > 1)] = costs[0] = np.inf
        return int(costs.argmin()), float(costs.min())

    def _drop(self, term: int, model: Model) -> None:
        node, kept = int(self.nodes[term]), np.arange(len(self.nodes)) != term
        others = model.coefficients - model.covariance[term] * model.coefficients[term] / model.covariance[term, term]
        if not self.places[term]:
            parent = int(self.parents[node])
            self.leaves[self.splitter.rows[parent]] = parent
            del self._drifts[node - 1], self._drifts[node]
            self._drifts[parent] = np.inf
        self.nodes, self.places, self.coefficients = self.nodes[kept], self.places[kept], others[kept]
        self.move(np.zeros(len(self.nodes)))

    def models(self, n_terms: int) -> list[Model]:
        """The best so far of each number of terms, from none. The path goes on until it has this many, or ends."""
        while len(self._models) <= n_terms and not self._has_ended:
            model, sums = self._settled()
            size = len(model.nodes) - 1
            progress = self._models[size].loss - model.loss if size in self._models else np.inf
            if progress > 0:
                self._models[size] = model
            term, cost = self._weakest(model)
            if progress > _SLIGHT * self._last_gain and cost < _SPENT * self._last_gain:  # so it cannot go in circles
                self._drop(term, model)
            else:
                self._extend(model, sums)
        return list(self._models.values())
