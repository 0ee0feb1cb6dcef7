import numpy as np
import pytest
from partitions import assert_same, dask_frame, pieces_of, random_frame

import hornbeam as hb
from hornbeam.cluster import auto

pytestmark = pytest.mark.usefixtures("in_levels")

CASES = {
    "poisson": ("count", {"criterion": "poisson", "exposure": "w"}),
    "several": (["y", "count"], {}),
    "monotonic": ("y", {"monotonic_cst": {"rank": -1}, "sample_weight": "w"}),
}


def frame_of(seed, n_rows):
    frame, rng = random_frame(seed, 0, n_rows), np.random.default_rng(seed)
    rank = frame["y"].rank(pct=True)
    return frame.assign(count=rng.poisson(frame["w"] * rank), rank=np.sin(5 * rank) + rng.normal(size=n_rows))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(2))
def test_the_tree_is_that_in_memory(case, seed):
    frame, (target, options) = frame_of(seed, 3000), CASES[case]
    options = options | {"algorithm": "greedy", "max_depth": 5}
    assert_same(hb.fit(dask_frame(pieces_of(frame, seed)), target, **options), hb.fit(frame, target, **options))


@pytest.mark.parametrize("case", CASES)
def test_the_default_has_the_statistics_of_all_rows(case, monkeypatch):
    monkeypatch.setattr(auto, "SAMPLE_ROWS", 1000)
    frame, (target, options) = frame_of(0, 4000), CASES[case]
    tree, root = (
        hb.fit(dask_frame(pieces_of(frame, 0)), target, **options),
        hb.fit(frame, target, max_depth=0, **options),
    )
    assert tree.n_leaves > 1 and tree.estimate.score > 0
    assert tree._tree.summaries[0] == pytest.approx(root._tree.summaries[0])
    assert tree.nodes[0].impurity == pytest.approx(root.nodes[0].impurity, rel=0.2 if case == "several" else 1e-9)


def test_medians_are_refused_by_name():
    with pytest.raises(hb.OptionError, match="criterion='absolute_error' is not available on Dask"):
        hb.fit(dask_frame(pieces_of(frame_of(0, 100), 0)), "y", criterion="absolute_error")
