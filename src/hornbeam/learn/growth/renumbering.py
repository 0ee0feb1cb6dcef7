"""While a node of binned rows is split, its row ids count from 0. At other times its block has the table's rows.

So all that is kept by row id lies together and is read in order, where the table's rows would miss the cache.
"""

from typing import Any

from numpy import uint64

from hornbeam.kernels.jit import inner
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.search.state import Codes, Search


@inner
def number_rows(s: Search, codes: Codes | None, g: Growth, frame: Any, n_rows: int) -> None:
    """Renumber a frame's block, and fetch its targets."""
    if codes is None:
        return
    ids, table_rows, y, own = s.arena[frame.start :], codes.table_rows, codes.y, g.y
    for i in range(n_rows):
        table_rows[i], ids[i] = ids[i], i
    for target in range(y.shape[1]):
        for i in range(n_rows):
            own[i, target] = y[table_rows[i], target]


@inner
def restore_rows(s: Search, codes: Codes | None, g: Growth, first: int) -> None:
    """Give the table's rows back to the blocks of the frames from `first` up."""
    if codes is None:
        return
    table_rows = codes.table_rows
    for index in range(first, g.used[0].frames):
        ids = s.arena[g.frames[index].start :]
        for i in range(g.nodes[g.frames[index].node].rows):
            ids[i] = table_rows[uint64(ids[i])]
