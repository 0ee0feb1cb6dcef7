"""Random tables, random partitionings of them, and what it means for two trees to be the same."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from engine import random_table, structure


def random_frame(seed, n_classes, n_rows=3000):
    """Numbers of every shape, levels and blanks, with the target in `y` and weights in `w`."""
    table = random_table(seed, n_rows, n_classes, blanks=True, weights=True)
    frame = pd.DataFrame({name: table.features.column(at) for at, name in enumerate(table.schema.names)})
    frame["kind"] = frame["kind"].map(dict(enumerate("abcde")))
    return frame.assign(y=table.y, w=table.weights)


def pieces_of(frame, seed, n_pieces=4):
    """Of random lengths. One is empty."""
    ends = np.sort(np.random.default_rng(seed).integers(len(frame), size=n_pieces - 1)).tolist()
    ends = [0, ends[0], *ends, len(frame)]
    return [frame.iloc[start:stop] for start, stop in zip(ends, ends[1:], strict=False)]


def dask_frame(pieces):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, pieces)), meta=pieces[0].iloc[:0], verify_meta=False)


def assert_same(found, expected):
    one, other = found._tree, expected._tree
    assert one.schema == other.schema
    assert structure(one) == structure(other)
    assert one.nodes["rows"].tolist() == other.nodes["rows"].tolist()
    np.testing.assert_allclose(one.summaries, other.summaries, rtol=1e-9, atol=1e-12)
    for name in ("weight", "impurity", "gain"):
        np.testing.assert_allclose(one.nodes[name], other.nodes[name], rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(one.values, other.values, rtol=1e-9, atol=1e-12)
    assert one.record.options == other.record.options
    assert found.notes == expected.notes
