"""Sharing steps of a few microseconds among threads, inside kernels. Waking a thread from Python takes far longer.

A leader posts a step's parts on a *board*, and takes whichever no helper has taken. So it never waits for a helper that
is not running, and a busy machine only loses the help.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numba
import numpy as np

from hornbeam.kernels.instructions import address_of, load_shared, swap_if
from hornbeam.kernels.jit import inline
from hornbeam.kernels.records import Array
from hornbeam.threads import pool

DONE, POSTED, TAKEN = range(3)
PATIENCE = 1 << 21  # looks at the board, after which an idle helper returns to Python


def new_board(threads: int) -> Array:
    """A row for each part, so wide that no two share a cache line."""
    return np.zeros((1 if numba.config.DISABLE_JIT else threads, 16), np.int64)


@inline
def _place(board: Array, part: int) -> int:
    return address_of(board) + part * board.strides[0]


@inline
def post(board: Array, n_parts: int) -> None:
    """The first part is the leader's own."""
    for part in range(1, n_parts):
        swap_if(_place(board, part), DONE, POSTED)


@inline
def take(board: Array, part: int) -> bool:
    return load_shared(_place(board, part)) == POSTED and swap_if(_place(board, part), POSTED, TAKEN)


@inline
def hand_in(board: Array, part: int) -> None:
    swap_if(_place(board, part), TAKEN, DONE)


@inline
def wait_for_all(board: Array, n_parts: int) -> None:
    for part in range(1, n_parts):
        while load_shared(_place(board, part)) != DONE:
            pass


@inline
def is_dismissed(board: Array) -> bool:
    return load_shared(_place(board, 0)) != 0


@contextmanager
def helped(board: Array, helper: Callable[[int], object]) -> Iterator[None]:
    """Inside the block, a thread for each part but the first calls `helper` with that part, again and again."""

    def keep_helping(part: int) -> None:
        while not board[0, 0]:
            helper(part)

    board[0, 0], helpers = 0, []
    try:
        helpers += [pool(os.getpid()).submit(keep_helping, part) for part in range(1, len(board))]
        yield
    finally:
        board[0, 0] = 1
        for running in helpers:
            if not running.cancel():
                running.result()
