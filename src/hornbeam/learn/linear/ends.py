"""Where each input is clipped. A column whose effect levels off gets nearer ends, which spares the splits to say so."""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.learn.linear.moments import add_clipped_sums
from hornbeam.learn.linear.objective import Objective
from hornbeam.learn.linear.regression import ROUNDING, Regression

_TAILS = (0.0, 0.005, 0.02, 0.05, 0.12, 0.25)  # the shares of the rows that may lie beyond an end
_LUCK = 4.0  # rows' squared residuals: what an end must save to be moved
_TURN = 0.3  # of a slope's saving: tails that would save more by sloping the other way do not level off
_NEWTON_STEPS = 4


def _savings(x: Array, curvatures: Array, pulls: Array, lows: Array, highs: Array, luck: float) -> Array:
    """By pair of ends, the first of which clips nothing: what the best slope saves. Nothing, where the effect turns."""
    add_clipped_sums(x, curvatures, pulls, lows, highs, sums := np.zeros((4, len(lows))))
    totals, squares, products, overlaps = sums
    squares, overlaps = squares - totals**2 / curvatures.sum(), overlaps - totals * totals[0] / curvatures.sum()
    squares = np.where((lows < highs) & (squares > 0), squares, np.inf)
    savings = products**2 / squares
    tail_pulls, tail_squares = products[0] - products * overlaps / squares, squares[0] - overlaps**2 / squares
    turns = (tail_pulls * products < 0) & (tail_pulls**2 > np.maximum(_TURN * savings, luck) * tail_squares)
    turns = (turns & (tail_squares > ROUNDING * squares[0])).reshape(len(_TAILS), -1)
    return np.where((turns[:, :1] | turns[:1]).ravel(), 0.0, savings)  # each tail is judged with the other unclipped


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
    luck = _LUCK * float((residuals**2 / curvatures).sum() / objective.weights.sum())
    beyond = (np.array(_TAILS) * len(cells)).astype(np.intp)
    firsts, lasts = np.repeat(beyond, len(beyond)), np.tile(-1 - beyond, len(beyond))
    prices = luck * (np.sign(firsts) + np.sign(-1 - lasts))
    for index, (centre, spread) in enumerate(zip(fit.centres, fit.spreads, strict=True)):
        x = fit.x[:, index + 1].copy()
        pulls = residuals + curvatures * fit.coefficients[index + 1] * x
        pulls -= curvatures * (pulls.sum() / curvatures.sum())
        own_lows, own_highs = in_order[firsts, index], in_order[lasts, index]
        savings = _savings(x, curvatures, pulls, (own_lows - centre) / spread, (own_highs - centre) / spread, luck)
        best = np.argmax(savings - prices)
        lows[index], highs[index] = own_lows[best], own_highs[best]
    return lows, highs
