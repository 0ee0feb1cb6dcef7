"""What rules a split out, whatever it gains: its branches' sizes, and what they would predict."""

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.search.gains import cut_gain
from hornbeam.learn.search.state import BLANK, FIRST, LEFT, NO_GAIN, RIGHT, SIZE, TOTAL, WEIGHT, Search

_NOTHING = 1e-9  # of a node's sum: what rounding may leave of a branch that has only zeros
_ROUNDING = 1e-11  # of a value


@inline
def allowed(s: Search, whole: int, left_size: float, low: int, high: int, gap: float) -> bool:
    """Whether the limits allow a split with this size, and LEFT's weight, on its left."""
    now, stats = s.now[0], s.stats
    if min(left_size, stats[whole, SIZE] - left_size) < now.min_leaf:
        return False
    if min(stats[LEFT, WEIGHT], stats[whole, WEIGHT] - stats[LEFT, WEIGHT]) < now.min_weight:
        return False
    return gap == 0 or high >= len(s.values) or not s.values[low] + gap >= s.values[high]


@inline
def direction_of(s: Search, column: int, low: int, high: int) -> int:
    """A cut that only parts the blanks from the rest has none."""
    return s.columns[column].direction * (low != FIRST and high != BLANK and s.now[0].checks_values)


@inner
def keeps_direction(s: Search, direction: int, left: float, right: float) -> bool:
    """Whether two branches' values are in order, and within the node's bounds."""
    now, slack = s.now[0], _ROUNDING * (abs(left) + abs(right))
    inside = now.lower - slack <= min(left, right) and max(left, right) <= now.upper + slack
    return direction == 0 or (direction * (right - left) >= -slack and inside)


@inline
def _value(s: Search, part: int) -> float:
    """The mean, or the share of the last class."""
    return s.stats[part, s.now[0].width - 1] / s.stats[part, WEIGHT] + s.centres[0]


@inner
def is_barren(s: Search, part: int) -> bool:
    """Whether a branch would predict 0, under a loss by which that is infinitely wrong."""
    if not (s.rules[0].needs_positive and s.now[0].checks_values):
        return False
    return not _value(s, part) * s.stats[part, WEIGHT] > _NOTHING * _value(s, TOTAL) * s.stats[TOTAL, WEIGHT]


@inline
def checked_gain(s: Search, whole: int, direction: int) -> float:
    """The gain of the split with LEFT on its left, or NO_GAIN if its values rule it out."""
    gain = cut_gain(s, LEFT, whole)
    if s.rules[0].needs_positive and (is_barren(s, LEFT) or is_barren(s, RIGHT)):
        return NO_GAIN
    return gain if direction == 0 or keeps_direction(s, direction, _value(s, LEFT), _value(s, RIGHT)) else NO_GAIN


@inline
def beats(s: Search, gain: float, best: float) -> bool:
    """A tie goes to the earlier candidate."""
    return gain >= 0 and (gain > best + s.now[0].tie or best < 0)
