"""Fitting the coefficients of given terms together, by Newton steps.

Every term is a node, a place and a coefficient, and adds the coefficient times the place's value to the margins of the
rows below the node. Place 0 is all ones, so the first term is the intercept. The next places are standardised inputs.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.moments import PRODUCTS, PULLS, add_moments, fill_margins
from hornbeam.learn.linear.objective import Objective, Position

_RIDGE = 1.0  # imagined rows with no slope, while nothing is explained yet
ROUNDING = 1e-9  # a share of a sum that is lost in its errors
_HALVINGS = 12


class Model(NamedTuple):
    """By term."""

    nodes: Array
    places: Array
    coefficients: Array
    covariance: Array  # of the coefficients, but for a factor
    loss: float


class Sums(NamedTuple):
    """As `take_out_terms` has them."""

    moments: Array  # with one more node, which has no rows
    shared: Array
    rows: Array


class Regression:
    """It starts as a lone leaf. `cells` is rows x inputs, and `spare` places follow those."""

    def __init__(self, objective: Objective, cells: Array, spare: int = 0) -> None:
        self.objective, (n_rows, n_inputs) = objective, cells.shape
        self.centres, self.spreads = cells.mean(axis=0), cells.std(axis=0)
        self.spreads[self.spreads == 0] = 1.0
        self.x = np.ones((n_rows, 1 + n_inputs + spare))
        self.x[:, 1 : 1 + n_inputs] = (cells - self.centres) / self.spreads
        self.parents, self.leaves = np.array([-1]), np.zeros(n_rows, np.intp)
        self.holds = np.ones((1, 1), bool)  # nodes x nodes: whether the second is the first, or lies below it
        self.nodes, self.places, self.coefficients = np.zeros(1, np.intp), np.zeros(1, np.intp), np.zeros(1)
        self.margins = np.zeros(n_rows)
        self.position = objective.at(self.margins)
        self.lone = self.position.loss

    @property
    def is_constant(self) -> bool:
        return self.lone <= ROUNDING * self.objective.curvature

    @property
    def ridge(self) -> float:
        """It fades as the fit gets exact."""
        return _RIDGE * self.objective.curvature * max(self.position.loss / self.lone, ROUNDING)

    def add(self, node: int, place: int) -> None:
        self.nodes, self.places = np.append(self.nodes, node), np.append(self.places, place)
        self.coefficients = np.append(self.coefficients, 0.0)

    def _tried(self, coefficients: Array) -> tuple[Array, Position]:
        by_node, margins = np.zeros((len(self.parents), self.x.shape[1])), np.empty(len(self.x))
        by_node[self.nodes, self.places] = coefficients
        fill_margins(self.x, self.leaves, self.parents, by_node, margins)
        return margins, self.objective.at(margins)

    def move(self, step: Array) -> None:
        """A Newton step can overshoot, and is then halved. With no step, only the margins catch up with the terms."""
        ridges = self.ridge / 2 * (self.places > 0)
        most = self.position.loss + ridges @ self.coefficients**2 + ROUNDING * self.lone
        for halvings in range(_HALVINGS if step.any() else 1):
            margins, position = self._tried(coefficients := self.coefficients + step / 2**halvings)
            if position.loss + ridges @ coefficients**2 <= most:
                break
        self.coefficients, self.margins, self.position = coefficients, margins, position

    def sums(self) -> Sums:
        n_nodes, listed = len(self.parents), np.flatnonzero(np.bincount(self.places))
        slots, is_needed = np.searchsorted(listed, self.places), np.zeros((n_nodes, len(listed)), bool)
        is_needed[self.nodes, slots] = True
        moments = np.zeros((n_nodes + 1, PRODUCTS + len(listed), self.x.shape[1]))
        add_moments(self.x, self.leaves, self.parents, *self.position[1:], listed, is_needed, moments)
        is_related = self.holds[self.nodes] | self.holds.T[self.nodes]
        shared = np.where(is_related, np.maximum(self.nodes[:, None], np.arange(n_nodes)), -1)
        return Sums(moments, shared, PRODUCTS + slots)

    def refitted(self, sums: Sums) -> Model:
        """What a Newton step is expected to give."""
        gram = sums.moments[sums.shared[:, self.nodes], sums.rows[:, None], self.places]
        ridges = self.ridge * (self.places > 0)
        covariance = np.linalg.inv(gram + np.diag(ridges + ROUNDING * gram.diagonal()))
        pulls = sums.moments[self.nodes, PULLS, self.places] - ridges * self.coefficients
        step = covariance @ pulls
        loss = self.position.loss + (ridges @ self.coefficients**2 - pulls @ step) / 2
        coefficients = self.coefficients + step
        return Model(self.nodes, self.places, coefficients, covariance, loss - ridges @ coefficients**2 / 2)
