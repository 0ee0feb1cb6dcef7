"""A table's cells as codes. It holds no target, so one serves every fold, bag and round."""

import numpy as np

from hornbeam.data.table import Dense, Sparse
from hornbeam.kernels.records import Array
from hornbeam.learn.histograms.binned_table import aligned
from hornbeam.threads import spans, thread_map
from hornbeam.tree.coding import BATCH, Edges, SparseCodes, encode_both_ways, find_bins

_SPAN_CELLS = 1 << 16


def dense_codes(features: Dense, edges: Edges, kind: np.dtype, threads: int) -> tuple[Array, Array]:
    """Row x column, and column x row."""
    n_rows, n_columns = features.n_rows, len(features.layout)
    by_row, by_column = aligned(n_rows, max(n_columns, 1), kind), np.empty((n_columns, n_rows), kind)

    def work(span: slice) -> None:
        rows, scratch = np.arange(span.start, span.stop, dtype=np.int32), (np.empty(BATCH), np.empty(BATCH, np.int64))
        encode_both_ways(features.layout, edges, rows, by_column, by_row, scratch)

    thread_map(work, spans(n_rows, max(_SPAN_CELLS // max(n_columns, 1), 8 * BATCH)), threads)
    return by_row, by_column


def sparse_codes(features: Sparse, edges: Edges) -> SparseCodes:
    def bins(columns: Array, values: Array) -> Array:
        find_bins(edges, columns, np.require(values, float, ["C", "W"]), found := np.empty(len(values), np.uint32))
        return found

    matrix, columns = features.by_column, np.arange(len(features.layout), dtype=np.int32)
    return SparseCodes(
        features.row_starts,
        bins(features.column_ids, features.values),
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint32),
        bins(np.repeat(columns, np.diff(matrix.indptr)), matrix.data),
        bins(columns, np.zeros(len(columns))),
    )
