"""From the rows that reach a new node to its statistics."""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inline, inner
from hornbeam.kernels.records import SPREAD, Array
from hornbeam.kernels.sorting import argsort
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.search.gains import class_impurity, divergence
from hornbeam.learn.search.optional import left_out
from hornbeam.learn.search.state import AMOUNTS, SIZE, SQUARES, WEIGHT, Medians, Search
from hornbeam.losses.absolute_error import HALF

EVERY_ROW = -4  # in the place of a branch


@inner
def clear_tallies(tallies: Array, count: int) -> None:
    for index in range(count):
        for entry in range(tallies.shape[1]):
            tallies[index, entry] = 0.0


@inline
def tally_class(tallies: Array, index: int, label: int, weight: float) -> None:
    tallies[uint64(index), uint64(AMOUNTS + label)] += weight
    tallies[uint64(index), WEIGHT] += weight
    tallies[uint64(index), SIZE] += 1.0


@inline
def _tally_target(tallies: Array, at: Any, target: int, n_targets: int, y: float, scale: float, weight: float) -> None:
    """The centre is the first row's target. So an offset costs no digits, and equal targets have no squares."""
    if tallies[at, SIZE] == 0:
        tallies[at, uint64(AMOUNTS + n_targets + target)] = y
    distance = y - tallies[at, uint64(AMOUNTS + n_targets + target)]
    tallies[at, uint64(AMOUNTS + target)] += weight * distance
    tallies[at, SQUARES] += weight * (scale * distance) ** 2


@inline
def tally_numbers(rules: Array, scales: Array, tallies: Array, index: int, y: Array, row: int, weight: float) -> None:
    at, reference = uint64(index), rules[0].reference
    if y.shape[1] == 1:  # without the loop it is faster
        _tally_target(tallies, at, 0, 1, y[uint64(row), 0], 1.0, weight)
    else:
        for target in range(y.shape[1]):
            _tally_target(tallies, at, target, y.shape[1], y[uint64(row), target], scales[target], weight)
    if reference == reference:  # it is NaN under squared error
        tallies[at, -1] += weight * divergence(rules[0].loss, y[uint64(row), 0] - reference, reference)
    tallies[at, WEIGHT] += weight
    tallies[at, SIZE] += 1.0


@inline
def tally(s: Search, g: Growth, index: int, row: int, weight: float) -> None:
    if s.rules[0].n_classes:
        tally_class(g.tallies, index, int(g.y[uint64(row), 0]), weight)
    else:
        tally_numbers(s.rules, s.scales, g.tallies, index, g.y, row, weight)


@inner
def add_tally(s: Search, total: Array, more: Array) -> None:
    """Add the tally of some other rows, which has its own centres."""
    n_outputs = s.rules[0].n_outputs
    for output in range(n_outputs if more[SIZE] else 0):
        shift, centre = 0.0, AMOUNTS + n_outputs + output
        if not s.rules[0].n_classes:
            total[centre] = total[centre] if total[SIZE] else more[centre]
            shift = more[centre] - total[centre]
            total[SQUARES] += s.scales[output] ** 2 * shift * (2 * more[AMOUNTS + output] + shift * more[WEIGHT])
        total[AMOUNTS + output] += more[AMOUNTS + output] + shift * more[WEIGHT]
    for entry in range(AMOUNTS):
        total[entry] += more[entry]
    if not s.rules[0].n_classes:
        total[-1] += more[-1]


@inner
def summarise(s: Search, g: Growth, index: int, tally: Array) -> None:
    """Give a node the rows, weight, summary and impurity of a tally that has some rows."""
    node, rules, weight = g.nodes[index], s.rules[0], 0.0
    node.rows = int(tally[SIZE])
    if rules.n_classes:
        for label in range(rules.n_classes):
            g.summaries[index, label] = tally[AMOUNTS + label]
            weight += tally[AMOUNTS + label]
        node.weight, node.impurity = weight, class_impurity(rules.loss, g.summaries, index, weight)
        return
    node.weight, impurity = tally[WEIGHT], tally[SQUARES] / tally[WEIGHT]
    for target in range(rules.n_outputs):
        shift = tally[AMOUNTS + target] / node.weight
        g.summaries[index, target] = tally[AMOUNTS + rules.n_outputs + target] + shift
        impurity -= (s.scales[target] * shift) ** 2
    if impurity > 0 and rules.reference == rules.reference:
        own = divergence(rules.loss, g.summaries[index, 0] - rules.reference, rules.reference)
        impurity = max(tally[-1] / node.weight - own, 1e-16 * own)
    node.impurity = max(impurity, 0.0)


@inner
def centre_on_median(
    s: Search, medians: Medians | None, g: Growth, index: int, block: tuple[int, int], branch: int
) -> bool:
    """Give a node the median and the absolute error of one branch of a block, which is a start and a number of rows."""
    if medians is None:
        return left_out(s)
    (start, n_rows), node, keys, order, count = block, g.nodes[index], medians.keys, medians.order, 0
    for i in range(n_rows):
        row = s.arena[start + i]
        keys[i], order[count] = g.y[row, 0], i
        count += branch == EVERY_ROW or g.sides[row] == branch or g.sides[row] == SPREAD
    argsort(keys, order, medians.spare, count)
    weights, passed, low, high = medians.weights, 0.0, 0.0, 0.0
    for place in range(count):
        spread = branch != EVERY_ROW and g.sides[s.arena[start + order[place]]] == SPREAD
        weights[place] = g.weights[start + n_rows + order[place]] * (node.share if spread else 1.0)
        low = keys[order[place]] if passed < HALF[0] * node.weight else low
        high = keys[order[place]] if passed < HALF[1] * node.weight else high
        passed += weights[place]
    median, error = low / 2 + high / 2, 0.0
    for place in range(count):
        error += weights[place] * abs(keys[order[place]] - median)
    g.summaries[index, 0], node.impurity = median, error / node.weight
    return True
