"""The loss that a path lowers: half the deviance of a lesson's targets, in units that leave no scale to the table."""

from typing import NamedTuple

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.lessons import Lesson
from hornbeam.tree.links import Link

_FLATTEST = 0.01  # of the lone leaf's curvature: with less, a row that is surely wrong would ask for an endless step
_FARTHEST = 40.0  # of a margin, so that exp stays finite


class Position(NamedTuple):
    loss: float
    residuals: Array  # by row, and weighted, as are the curvatures
    curvatures: Array


class Objective:
    """A margin of the table's is `offset + scale * margin`. The lone leaf's is 0."""

    def __init__(self, lesson: Lesson, link: Link) -> None:
        self.link, self.weights, y = link, lesson.weights, lesson.table.target
        mean = float(y[0] + np.average(y - y[0], weights=self.weights))
        self.scale, self.curvature, self.least = 1.0, 1.0, 0.0
        if link == "identity":
            self.offset, self.scale = mean, float(np.average((y - mean) ** 2, weights=self.weights)) ** 0.5 or 1.0
            self.y = (y - mean) / self.scale
        else:
            # One imagined row, spread over them all, keeps the margin of a leaf without events finite.
            doubt = 1 / (lesson.n_real + 1)
            if link == "log":
                self.offset, self.y = float(np.log(mean or doubt)), y / mean if mean else np.ones(len(y))
                self.y = self.y + doubt * (1 - self.y)
                self.least = float((self.weights * self.y * (1 - np.log(self.y))).sum())
            else:
                mean = mean if 0 < mean < 1 else abs(mean - doubt)
                self.offset, self.curvature = float(np.log(mean / (1 - mean))), mean * (1 - mean)
                self.y = y = (y + doubt * (mean - y)).clip(1e-300, 1 - 1e-16)
                self.least = -float((self.weights * (y * np.log(y) + (1 - y) * np.log1p(-y))).sum())

    def at(self, margins: Array) -> Position:
        weights, y = self.weights, self.y
        if self.link == "identity":
            residuals = weights * (y - margins)
            return Position(float((residuals * (y - margins)).sum()) / 2, residuals, weights)
        margins = (margins + self.offset * (self.link == "logit")).clip(-_FARTHEST, _FARTHEST)
        values = curvatures = totals = np.exp(margins)
        if self.link == "logit":
            values, totals = values / (1 + values), np.log1p(values)
            curvatures = values * (1 - values)
        loss = float((weights * (totals - y * margins)).sum()) - self.least
        return Position(loss, weights * (y - values), weights * np.maximum(curvatures, _FLATTEST * self.curvature))
