"""The medians and absolute errors of many sets of rows at once, each in log n steps.

The rows lie in some order, and a set is a few spans of it. As in a wavelet matrix, the rows are parted by each bit of
their target's rank in turn, which keeps every span in one piece, and each set follows the half that holds its median.
"""

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.losses.absolute_error import HALF


def _within(values: Array, spans: Array) -> Array:
    passed = np.append(0, np.cumsum(values))
    return (passed[spans[..., 1]] - passed[spans[..., 0]]).sum(axis=-1)


def span_medians(y: Array, weights: Array, spans: Array) -> tuple[Array, Array]:
    """`spans` is sets x spans x (start, stop). Gives each set's median, and its rows' weighted distance from that."""
    values, ranks = np.unique(y, return_inverse=True)
    totals, amounts = _within(weights, spans), _within(weights * y, spans)
    goals = np.multiply.outer(HALF, totals)  # one for each of the two middle values
    spans, found = np.stack([spans, spans]), np.zeros(goals.shape, np.intp)
    weight_below, amount_below = np.zeros((2, *goals.shape))
    for bit in reversed(range((len(values) - 1).bit_length())):
        is_low = ranks >> bit & 1 == 0
        lows, low_weights = np.append(0, np.cumsum(is_low)), weights * is_low
        low_spans = lows[spans]
        high_spans, weight = lows[-1] + spans - low_spans, _within(low_weights, spans)
        rises = (weight_below + weight < goals) & (high_spans[..., 1] > high_spans[..., 0]).any(axis=-1)
        weight_below += rises * weight
        amount_below += rises * _within(low_weights * values[ranks], spans)
        spans, found = np.where(rises[..., None, None], high_spans, low_spans), 2 * found + rises
        order = np.argsort(~is_low, kind="stable")
        ranks, weights = ranks[order], weights[order]
    low, high = values[found]
    errors = amounts - 2 * amount_below[0] + low * (2 * weight_below[0] - totals)
    return low / 2 + high / 2, np.maximum(errors, 0)
