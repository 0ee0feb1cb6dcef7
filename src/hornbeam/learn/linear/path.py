"""A path of models, each of which has one term more than the last, or has lost one that no longer pays.

Every term is a node, a place and a coefficient, and adds the coefficient times the place's value for the rows below
the node. Place 0 is all ones, so a split is such a term too, at its second child. The last place is 1 where the split
that a row's leaf has on offer would send it to the second child. So one formula gives the gain of every step that
could be taken, with all the other coefficients refitted.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.inputs import inputs_of
from hornbeam.learn.linear.lessons import Lesson
from hornbeam.learn.linear.moments import PRODUCTS, PULLS, SQUARES, add_moments, fill_margins, take_out_terms
from hornbeam.learn.linear.objective import Objective, Position
from hornbeam.learn.linear.splitter import Offer, Splitter
from hornbeam.learn.plan import Plan
from hornbeam.tree.links import Link
from hornbeam.tree.tree import Tree

RIDGE = 1.0  # imagined rows with no slope, while nothing is explained yet
SPLIT_WORTH = 0.7  # of its gain: a split parts the rows for good, and a slope leaves every later step open
STALE = 0.25  # of the last gain: how far a leaf's margins move before its split is sought again
SPENT = 0.5  # of the last gain: a term that is worth less by now is dropped
_SETTLED = 0.1  # of the last gain: with more left to gain, a Newton step comes before the next term
_ROUNDING = 1e-9
_ALIKE = 1e-6  # gains that differ by a lesser share are equal, and so is a column to its imitation by the terms
_NEWTON_STEPS = 6


class Model(NamedTuple):
    """By term, of which the first is the root's intercept. Values are standardised, as the path has them."""

    nodes: Array
    places: Array
    coefficients: Array
    covariance: Array  # of the coefficients, but for a factor
    loss: float


class _Sums(NamedTuple):
    """As `take_out_terms` has them."""

    moments: Array  # with one more node, which has no rows
    shared: Array
    rows: Array


class Path:
    """Nodes are numbered as they are made, and a split that is dropped keeps its children's numbers."""

    def __init__(self, lesson: Lesson, link: Link, plan: Plan) -> None:
        self.inputs, self.objective, self.splitter = inputs_of(lesson), Objective(lesson, link), Splitter(lesson, plan)
        cells, n_rows = self.inputs.read(lesson.table.features), lesson.table.n_rows
        self.centres, self.spreads = cells.mean(axis=0), cells.std(axis=0)
        self.x = np.ones((n_rows, cells.shape[1] + 2))
        self.x[:, 1:-1] = (cells - self.centres) / self.spreads
        self.most_leaves = plan.max_leaf_nodes or n_rows
        self.parents, self.stumps = np.array([-1]), dict[int, Tree]()  # a split is kept under its second child
        self.holds = np.ones((1, 1))  # nodes x nodes: 1 where the second is the first, or lies below it
        self.leaves, self.offers = np.zeros(n_rows, np.intp), dict[int, Offer | None]()
        self.drifts = {0: np.inf}  # by leaf: how far its margins have moved since its offer was made
        self.nodes, self.places, self.coefficients = np.zeros(1, np.intp), np.zeros(1, np.intp), np.zeros(1)
        self.margins = np.zeros(n_rows)
        self.position = self.objective.at(self.margins)
        self.lone = self.position.loss
        self._models = {0: Model(self.nodes, self.places, self.coefficients, np.ones((1, 1)), self.lone)}
        self._last_gain = 0.0
        self.has_ended = self.lone <= _ROUNDING * self.objective.curvature

    def _ridge(self) -> float:
        """It fades as the fit gets exact."""
        return RIDGE * self.objective.curvature * max(self.position.loss / self.lone, _ROUNDING)

    def _try(self, coefficients: Array) -> tuple[Array, Position]:
        by_node, margins = np.zeros((len(self.parents), self.x.shape[1])), np.empty(len(self.x))
        by_node[self.nodes, self.places] = coefficients
        fill_margins(self.x, self.leaves, self.parents, by_node, margins)
        return margins, self.objective.at(margins)

    def _move(self, step: Array, allowance: float = 0.0) -> None:
        """A Newton step can overshoot, and is then halved."""
        penalty = self._ridge() * float((self.coefficients[self.places > 0] ** 2).sum()) / 2
        for halvings in range(12):
            margins, position = self._try(coefficients := self.coefficients + step / 2**halvings)
            if position.loss <= self.position.loss + penalty + allowance + _ROUNDING * self.lone:
                break
        moved = np.bincount(self.leaves, position.curvatures * (margins - self.margins) ** 2, len(self.parents)) / 2
        self.drifts = {leaf: drift + moved[leaf] for leaf, drift in self.drifts.items()}
        self.coefficients, self.margins, self.position = coefficients, margins, position

    def _renew_offers(self) -> None:
        for leaf in [leaf for leaf, drift in self.drifts.items() if drift > STALE * self._last_gain]:
            offer = self.splitter.offer(leaf, int(self.holds[:, leaf].sum()) - 1, *self.position[1:])
            self.offers[leaf], self.drifts[leaf] = offer, 0.0
            self.x[self.splitter.rows[leaf], -1] = offer.sides if offer else 0.0

    def _sums(self) -> _Sums:
        n_nodes, listed = len(self.parents), np.flatnonzero(np.bincount(self.places))
        slots, is_needed = np.searchsorted(listed, self.places), np.zeros((n_nodes, len(listed)), bool)
        is_needed[self.nodes, slots] = True
        moments = np.zeros((n_nodes + 1, PRODUCTS + len(listed), self.x.shape[1]))
        add_moments(self.x, self.leaves, self.parents, *self.position[1:], listed, is_needed, moments)
        is_related = self.holds[self.nodes] + self.holds.T[self.nodes] > 0
        shared = np.where(is_related, np.maximum(self.nodes[:, None], np.arange(n_nodes)), -1)
        return _Sums(moments, shared, PRODUCTS + slots)

    def _refitted(self, sums: _Sums) -> Model:
        """By a Newton step."""
        gram = sums.moments[sums.shared[:, self.nodes], sums.rows[:, None], self.places]
        ridges = self._ridge() * (self.places > 0)
        covariance = np.linalg.inv(gram + np.diag(ridges + _ROUNDING * gram.diagonal()))
        pulls = sums.moments[self.nodes, PULLS, self.places] - ridges * self.coefficients
        step = covariance @ pulls
        return Model(
            self.nodes, self.places, self.coefficients + step, covariance, self.position.loss - pulls @ step / 2
        )

    def _is_open(self) -> Array:
        """Nodes x places: the steps that may be taken."""
        is_open = np.ones((len(self.parents), self.x.shape[1]), bool)
        is_open[self.nodes, self.places] = is_open[:, 0] = is_open[:, -1] = False
        if len(self.drifts) < self.most_leaves:
            is_open[[leaf for leaf in self.drifts if self.offers[leaf]], -1] = True
        return is_open

    def _split(self, leaf: int) -> int:
        """Returns the second child."""
        first, offer = len(self.parents), self.offers.pop(leaf)
        assert offer
        self.stumps[first + 1] = self.splitter.take(offer, leaf, first)
        self.leaves[self.splitter.rows[leaf]] = first + offer.sides
        self.parents = np.append(self.parents, [leaf, leaf])
        holds = np.eye(first + 2)
        holds[:first, :first], holds[:first, first:] = self.holds, self.holds[:, leaf, None]
        self.holds = holds
        del self.drifts[leaf]
        self.drifts |= {first: np.inf, first + 1: np.inf}
        return first + 1

    def _extend(self, model: Model, sums: _Sums) -> None:
        """By the term that gains most, if any does."""
        step, (pulls, squares) = model.coefficients - self.coefficients, sums.moments[:-1, : SQUARES + 1].swapaxes(0, 1)
        pulls, rests = pulls.copy(), squares.copy()
        take_out_terms(*sums, model.covariance, step, pulls, rests, np.empty(self.x.shape[1]))
        rests[~self._is_open() | (rests <= _ALIKE * squares)] = np.inf
        rests[:, :-1] += self._ridge()
        merits = pulls**2 / rests
        merits[:, -1] *= SPLIT_WORTH
        node, place = divmod(int(np.argmax(merits >= merits.max() * (1 - _ALIKE))), self.x.shape[1])  # the highest node
        coefficient = pulls[node, place] / rests[node, place]
        self._last_gain = coefficient * pulls[node, place] / 2
        if self._last_gain <= _ROUNDING * self.lone:
            self.has_ended = True
            return
        step -= coefficient * model.covariance @ sums.moments[sums.shared[:, node], sums.rows, place]
        if place == self.x.shape[1] - 1:
            node, place = self._split(node), 0
        self.nodes, self.places = np.append(self.nodes, node), np.append(self.places, place)
        self.coefficients = np.append(self.coefficients, 0.0)
        self._move(np.append(step, coefficient))

    def _weakest(self, model: Model) -> tuple[int, float]:
        """The term whose loss would cost least, and that cost. A split can go once there is nothing below it."""
        costs = model.coefficients**2 / model.covariance.diagonal() / 2
        below = self.holds[:, self.nodes].sum(axis=1)
        costs[(self.places == 0) & (below[self.nodes] + below[self.nodes - 1] > 1)] = costs[0] = np.inf
        return int(costs.argmin()), float(costs.min())

    def _drop(self, term: int, model: Model) -> None:
        node, is_split, kept = int(self.nodes[term]), not self.places[term], np.arange(len(self.nodes)) != term
        others = model.coefficients - model.covariance[term] * model.coefficients[term] / model.covariance[term, term]
        if is_split:
            parent = int(self.parents[node])
            self.leaves[self.splitter.rows[parent]] = parent
            del self.drifts[node - 1], self.drifts[node]
            self.drifts[parent] = np.inf
        self.nodes, self.places, self.coefficients = self.nodes[kept], self.places[kept], others[kept]
        self._move(np.zeros(len(self.nodes)), np.inf)

    def _settled(self) -> tuple[Model, _Sums]:
        for remaining in reversed(range(_NEWTON_STEPS)):
            self._renew_offers()
            model = self._refitted(sums := self._sums())
            if not (remaining and self.position.loss - model.loss > _SETTLED * self._last_gain > 0):
                break
            self._move(model.coefficients - self.coefficients)
        return model, sums

    def models(self, n_terms: int) -> list[Model]:
        """The best so far of each number of terms, from none. The path goes on until it has this many, or ends."""
        while len(self._models) <= n_terms and not self.has_ended:
            model, sums = self._settled()
            known = self._models.get(size := len(model.nodes) - 1)
            if is_better := known is None or model.loss < known.loss - _ROUNDING * self.lone:
                self._models[size] = model
            term, cost = self._weakest(model)
            if is_better and cost < SPENT * self._last_gain:  # only after progress, so there is no circling
                self._drop(term, model)
            else:
                self._extend(model, sums)
        return list(self._models.values())
