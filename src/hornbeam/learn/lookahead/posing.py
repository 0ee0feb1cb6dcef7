"""Asking the search for the split that sends rows to given sides, as a problem of two classes."""

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.search.state import AMOUNTS, TIE, TOTAL, TWO_CLASSES, Search
from hornbeam.learn.search.sums import add_entries, set_row


@inline
def pose_row(s: Search, row: int, side: int, weight: float) -> None:
    set_row(s.rows[row], TWO_CLASSES, side, weight, 1.0 * (row < s.rules[0].n_real), weight)


@inner
def sum_posed_rows(s: Search, start: int, n_rows: int) -> None:
    add_entries(s, TOTAL, start, start + n_rows)
    s.now[0].impurity = min(s.stats[TOTAL, AMOUNTS], s.stats[TOTAL, AMOUNTS + 1])
    s.now[0].tie = TIE * (s.stats[TOTAL, AMOUNTS] + s.stats[TOTAL, AMOUNTS + 1])
