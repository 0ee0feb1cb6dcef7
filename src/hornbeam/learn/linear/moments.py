"""The loops of a step. `x` is rows x places, `leaves` has each row's node, and a parent precedes its children."""

from numpy import uint64

from hornbeam.kernels.jit import kernel
from hornbeam.kernels.records import Array

# A node's moments are the sums of each place's products: with the residuals, with itself, and with each listed place.
PULLS, SQUARES, PRODUCTS = range(3)


@kernel
def fill_margins(x: Array, leaves: Array, parents: Array, coefficients: Array, margins: Array) -> None:
    """`coefficients` is nodes x places. Each node's are added to those below it."""
    for node in range(1, len(parents)):
        for place in range(x.shape[1]):
            coefficients[node, place] += coefficients[parents[node], place]
    for row in range(len(x)):
        leaf, margin = uint64(leaves[row]), 0.0
        for place in range(x.shape[1]):
            margin += x[row, place] * coefficients[leaf, place]
        margins[row] = margin


@kernel
def add_moments(
    x: Array,
    leaves: Array,
    parents: Array,
    residuals: Array,
    curvatures: Array,
    listed: Array,
    is_needed: Array,
    moments: Array,
) -> None:
    """Into nodes x moments x places. `is_needed` is nodes x listed places, and what a node needs, all below it do."""
    for node in range(1, len(parents)):
        for slot in range(len(listed)):
            is_needed[node, slot] |= is_needed[parents[node], slot]
    for row in range(len(x)):
        leaf, curvature, residual = uint64(leaves[row]), curvatures[row], residuals[row]
        for place in range(x.shape[1]):
            moments[leaf, PULLS, place] += residual * x[row, place]
            moments[leaf, SQUARES, place] += curvature * x[row, place] * x[row, place]
        for slot in range(len(listed)):
            if is_needed[leaf, slot]:
                factor, sums = curvature * x[row, uint64(listed[slot])], moments[leaf, PRODUCTS + slot]
                for place in range(x.shape[1]):
                    sums[place] += factor * x[row, place]
    for node in range(len(parents) - 1, 0, -1):
        for moment in range(moments.shape[1]):
            for place in range(x.shape[1]):
                moments[parents[node], moment, place] += moments[node, moment, place]


@kernel
def take_out_terms(
    moments: Array, shared: Array, rows: Array, covariance: Array, step: Array, pulls: Array, rests: Array, shift: Array
) -> None:
    """From pulls and squares, as nodes x places, to what is left of them once the terms have been refitted by `step`.

    `shared` is terms x nodes: the node of the rows that both have, or -1. `rows` has each term's row of the moments.
    """
    for node in range(len(pulls)):
        for term in range(len(rows)):
            if shared[term, node] < 0:
                continue
            own = moments[shared[term, node], rows[term]]
            for place in range(len(shift)):
                pulls[node, place] -= step[term] * own[place]
                shift[place] = covariance[term, term] * own[place]
            for other in range(term):
                if shared[other, node] >= 0:
                    factor, theirs = 2 * covariance[term, other], moments[shared[other, node], rows[other]]
                    for place in range(len(shift)):
                        shift[place] += factor * theirs[place]
            for place in range(len(shift)):
                rests[node, place] -= shift[place] * own[place]


@kernel
def add_clipped_sums(x: Array, curvatures: Array, pulls: Array, lows: Array, highs: Array, sums: Array) -> None:
    """Of one place, within each pair of ends: its weighted sum, and its products with itself, the pulls and `x`."""
    for row in range(len(x)):
        cell, curvature, pull = x[row], curvatures[row], pulls[row]
        for pair in range(len(lows)):
            value = cell if cell > lows[pair] else lows[pair]
            value = value if value < highs[pair] else highs[pair]
            sums[0, pair] += curvature * value
            sums[1, pair] += curvature * value * value
            sums[2, pair] += pull * value
            sums[3, pair] += curvature * value * cell
