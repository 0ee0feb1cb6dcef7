"""A worker's side of the search inside bins: the cells of the bins that may hold a node's best cut."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from hornbeam.cluster.blocks import Block, Order, check_same, packed
from hornbeam.cluster.fine_bins import FineBins
from hornbeam.cluster.tables import Rows
from hornbeam.kernels.records import Array
from hornbeam.learn.histograms.counting import BIN
from hornbeam.learn.histograms.large_nodes import Wanted


class Request(NamedTuple):
    """The cells that a node asks for: those of its wanted bins, or of some of the fine bins inside them."""

    key: int
    wanted: Wanted
    centres: Array
    fine: FineBins | None = None
    fine_wanted: Array | None = None


class Found:
    """A block's wanted cells, gathered as they are asked for."""

    def __init__(self, block: Block, order: Order, rows: Rows, requests: list[Request]) -> None:
        check_same(block.stamp, order.stamp, rows.stamp)
        columns = np.unique(np.concatenate([request.wanted.columns for request in requests]))
        self.lent, self.ranges = block.using(order.rows, rows.table(columns.tolist())), order.ranges
        self.channels, self.scales, self.weighted = block.channels, block.coded.scales, len(block.coded.weights) > 0

    def cells(self, key: int, wanted: Wanted) -> Array:
        return self.lent.gather(self.ranges[key], *wanted)

    def recoded(self, key: int, wanted: Wanted, fine: FineBins) -> Iterable[Array]:
        """A column at a time, since all of a block's cells may be wanted."""
        for column in wanted.columns.tolist():
            cells = self.cells(key, wanted._replace(columns=np.array([column])))
            fine.recode(column, cells)
            yield cells


class Kept(Found):
    """The cells themselves, which stay with the worker, so that finer bins cost no second reading."""

    def __init__(self, block: Block, order: Order, rows: Rows, requests: list[Request]) -> None:
        super().__init__(block, order, rows, requests)
        self.kept = {
            (key, column): packed(Found.cells(self, key, wanted._replace(columns=np.array([column]))))
            for key, wanted, *_ in requests
            for column in wanted.columns.tolist()
        }
        del self.lent, self.ranges

    def __sizeof__(self) -> int:
        return sum(cells.nbytes for cells in self.kept.values())

    def cells(self, key: int, wanted: Wanted) -> Array:
        return np.concatenate([self.kept[key, column] for column in wanted.columns.tolist()], axis=1, dtype=float)


def afresh(function: Callable[..., Any], block: Block, order: Order, rows: Rows, requests: list[Request]) -> Any:
    return function(Found(block, order, rows, requests), requests)


def counted_finely(found: Found, requests: list[Request]) -> list[Array]:
    histograms = []
    for key, wanted, centres, fine, _ in requests:
        assert fine is not None
        histogram = np.zeros((fine.n_bins, found.channels))
        for cells in found.recoded(key, wanted, fine):
            fine.count(cells, centres, found.scales, histogram, weighted=found.weighted)
        histograms.append(packed(histogram[fine.inside]))
    return histograms


def gathered(found: Found, requests: list[Request]) -> list[Array]:
    answers = []
    for key, wanted, _, fine, fine_wanted in requests:
        if fine is None or fine_wanted is None:
            answers.append(packed(found.cells(key, wanted)))
        else:
            parts = found.recoded(key, wanted, fine)
            answers.append(packed(np.hstack([cells[:, fine_wanted[cells[BIN].astype(np.intp)]] for cells in parts])))
    return answers


def stacked(parts: list[list[Array]]) -> list[Array]:
    return [np.hstack(cells) for cells in zip(*parts, strict=True)]
