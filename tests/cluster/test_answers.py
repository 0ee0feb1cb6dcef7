import dask
import dask.dataframe as dd
import numpy as np
import pytest
from partitions import assert_same, dask_frame, pieces_of, random_frame

import hornbeam as hb
from hornbeam.cluster.sampling import lots

GREEDY = {"algorithm": "greedy", "max_depth": 3, "sample_weight": "w"}


def test_predictions_are_lazy_and_keep_the_index(tmp_path):
    frame, calls = random_frame(0, 3, 500), []
    frame = frame.assign(y=frame["y"].map({0: "a", 1: "b", 2: "c"})).set_axis(range(1000, 1500))
    tree = hb.fit(frame, "y", **GREEDY)
    rows = dask_frame(pieces_of(frame, 0)).map_partitions(lambda piece: calls.append(1) or piece, meta=frame.iloc[:0])
    lazy = tree.predict(rows), tree.apply(rows), tree.predict_proba(rows)
    assert not calls
    labels, leaves, probabilities = dask.compute(*lazy)
    assert labels.tolist() == tree.predict(frame).tolist() and labels.index.equals(frame.index)
    assert leaves.tolist() == tree.apply(frame).tolist()
    assert np.array_equal(probabilities, tree.predict_proba(frame)) and list(probabilities) == tree.classes
    lazy[0].to_frame().to_parquet(tmp_path)
    assert dd.read_parquet(tmp_path)["prediction"].compute().tolist() == labels.tolist()
    with pytest.raises(hb.DataError, match="lacks"):
        tree.predict(rows[["w"]])


@pytest.mark.parametrize("n_classes", [0, 3])
def test_evaluation_adds_up(n_classes):
    frame = random_frame(1, n_classes, 800).sort_values("y")
    tree = hb.fit(frame, "y", **GREEDY)
    rows = dask_frame([*pieces_of(frame, 1), frame.assign(y=np.nan), frame.assign(w=0.0)])
    found, expected = (tree.evaluate(data, sample_weight="w") for data in (rows, frame))
    assert found.rows == expected.rows
    for name in ("accuracy", "auc", "log_loss", "rmse", "mae", "r2"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name))
        assert getattr(found.baseline, name) == pytest.approx(getattr(expected.baseline, name), abs=1e-8)
    assert tree.score(rows, sample_weight="w") == pytest.approx(expected.score)


def test_the_target_and_the_weights_may_be_series():
    frame = random_frame(2, 2, 500)
    rows, predictors = dd.from_pandas(frame, 3), list(frame.columns[:5])
    tree = hb.fit(rows[predictors], rows["y"], **GREEDY | {"sample_weight": rows["w"]})
    assert_same(tree, hb.fit(frame, "y", **GREEDY))
    assert tree.score(rows[predictors], rows["y"]) == pytest.approx(tree.score(frame))
    with pytest.raises(hb.DataError, match="a column's name or a Dask series"):
        hb.fit(rows[predictors], frame["y"])


def test_cross_validation_of_a_small_table_is_that_in_memory():
    frame = random_frame(3, 2, 900)
    found = hb.cross_validate(dask_frame(pieces_of(frame, 3)), "y", cv=3, **GREEDY)
    assert found.fold_scores == hb.cross_validate(frame, "y", cv=3, **GREEDY).fold_scores


def test_cross_validation_is_that_of_its_folds_in_memory(monkeypatch):
    monkeypatch.setattr("hornbeam.cluster.auto.SAMPLE_ROWS", 100)
    frame = random_frame(3, 2, 900)
    found = hb.cross_validate(dask_frame(pieces_of(frame, 3)), "y", cv=3, **GREEDY)
    expected = hb.cross_validate(frame, "y", cv=lots(0, 900, 3, 0), **GREEDY)
    assert found.fold_scores == pytest.approx(expected.fold_scores) and found.rows == 900


def test_lots_are_even_and_do_not_depend_on_where_a_block_begins():
    whole = lots(0, 1000, 5, 7)
    assert np.bincount(whole).tolist() == [200] * 5 and len(set(whole[::5])) == 5
    assert np.array_equal(lots(333, 100, 5, 7), whole[333:433])


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "cart"},
        {"missing": "surrogate"},
        {"splits": "multiway"},
        {"search": "lookahead", "algorithm": "greedy"},
        {"search": "optimal"},
        {"prune": "pessimistic"},
        {"intervals": 4},
        {"max_features": 1},
        {"significance": 0.05},
        {"cv": 3},
        {"groups": "kind"},
        {"start": "x0 <= 1"},
    ],
    ids=str,
)
def test_options_that_cannot_be_honoured_are_refused_by_name(options):
    with pytest.raises(hb.OptionError, match=f"^{next(iter(options))}.* is not available on Dask"):
        hb.fit(dask_frame([random_frame(0, 2, 10)]), "y", **options)
