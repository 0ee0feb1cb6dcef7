"""Where each input is clipped. A column whose effect levels off gets nearer ends, which spares the splits to say so."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.moments import add_clipped_sums
from hornbeam.learn.linear.objective import Objective
from hornbeam.learn.linear.regression import Regression

_TAILS = (0.0, 0.005, 0.02, 0.05, 0.12, 0.25)  # the shares of the rows that may lie beyond an end
_LUCK = 4.0  # rows' squared residuals: what an end must save to be moved
_NEWTON_STEPS = 4


def best_ends(cells: Array, objective: Objective) -> tuple[Array, Array]:
    """For rows x inputs. Each is judged by its slope in one formula of them all, with the others' slopes held."""
    fit, in_order = Regression(objective, cells), np.sort(cells, axis=0)
    lows, highs = in_order[0].copy(), in_order[-1].copy()
    if fit.is_constant:
        return lows, highs
    for place in range(1, fit.x.shape[1]):
        fit.add(0, place)
    for _ in range(1 if objective.link == "identity" else _NEWTON_STEPS):
        fit.move(fit.refitted(fit.sums()).coefficients - fit.coefficients)
    _, residuals, curvatures = fit.position
    noise = float((residuals**2 / curvatures).sum() / objective.weights.sum())
    beyond = (np.array(_TAILS) * len(cells)).astype(np.intp)
    firsts, lasts = np.repeat(beyond, len(beyond)), np.tile(-1 - beyond, len(beyond))
    prices = _LUCK * noise * (np.sign(firsts) + np.sign(-1 - lasts))
    for index, (centre, spread) in enumerate(zip(fit.centres, fit.spreads, strict=True)):
        x, sums = fit.x[:, index + 1].copy(), np.zeros((3, len(firsts)))
        pulls = residuals + curvatures * fit.coefficients[index + 1] * x
        pulls -= curvatures * (pulls.sum() / curvatures.sum())
        own_lows, own_highs = in_order[firsts, index], in_order[lasts, index]
        add_clipped_sums(x, curvatures, pulls, (own_lows - centre) / spread, (own_highs - centre) / spread, sums)
        squares = np.where(own_lows < own_highs, sums[1] - sums[0] ** 2 / curvatures.sum(), np.inf)
        best = np.argmax(sums[2] ** 2 / np.where(squares > 0, squares, np.inf) - prices)
        lows[index], highs[index] = own_lows[best], own_highs[best]
    return lows, highs
