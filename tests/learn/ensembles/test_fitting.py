"""What both kinds of ensemble promise."""

import os
import signal
import threading
import time

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

import hornbeam as hb
from hornbeam.notices import watched

both = pytest.mark.parametrize("algorithm", ["forest", "boosting"])


def logistic(seed, n_rows, offset=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    return X, rng.random(n_rows) < 1 / (1 + np.exp(-(offset + X[:, 0] + 0.7 * X[:, 1])))


@both
def test_the_model_is_the_same_on_any_number_of_threads(algorithm, tmp_path):
    X, y = logistic(0, 5000)
    for n_jobs in (1, 3):
        hb.fit(X, y, algorithm=algorithm, n_jobs=n_jobs, max_leaf_nodes=8).save(tmp_path / str(n_jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@both
@pytest.mark.parametrize("options", [{}, {"class_weight": {True: 4.0}}], ids=str)
def test_the_estimate_is_near_the_score_on_new_rows(algorithm, options):
    new, gaps = logistic(99, 10_000), []
    for seed in range(8):
        model = hb.fit(*logistic(seed, 500), algorithm=algorithm, **options)
        gaps.append(model.estimate.score - model.score(*new))
        assert abs(gaps[-1]) < 3.5 * model.estimate.standard_error
    assert abs(np.mean(gaps)) < 0.02


@both
@pytest.mark.parametrize("relation", ["copies", "groups", "an identifier"])
def test_related_rows_do_not_flatter_the_estimate(algorithm, relation):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    X, y = rng.normal(size=(150, 5))[people], (rng.random(150) < 0.5)[people]
    frame = pl.DataFrame(X + (relation != "copies") * rng.normal(scale=0.01, size=X.shape))
    frame = frame.with_columns(patient_id=people) if relation == "an identifier" else frame
    estimate = hb.fit(frame, y, algorithm=algorithm, groups=people if relation == "groups" else None).estimate
    assert estimate.score < 0.62 and "in one fold" in estimate.method


@both
def test_dated_rows_are_scored_on_later_ones(algorithm):
    rng = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + np.arange(600)
    frame = pl.DataFrame({"day": days, "x": rng.normal(size=600)})
    y = np.repeat(rng.normal(size=40), 15) + rng.normal(size=600) / 4
    assert hb.fit(frame, y, algorithm=algorithm, cv=5).estimate.score > 0.5
    estimate = hb.fit(frame, y, algorithm=algorithm).estimate
    assert estimate.score < 0.1 and "later rows" in estimate.method


@both
def test_many_levels_of_noise_cost_little_and_telling_ones_are_used(algorithm):
    (X, y), shops = logistic(0, 12_000), np.random.default_rng(1).integers(300, size=12_000)
    plain = pl.DataFrame(X)
    frame = plain.with_columns(shop=pl.Series([f"s{shop}" for shop in shops]))
    without, noisy = (
        log_loss(y[4000:], hb.fit(own[:4000], y[:4000], algorithm=algorithm).predict_proba(own[4000:]))
        for own in (plain, frame)
    )
    assert noisy < 1.015 * without
    assert (
        hb.fit(frame[:4000], (shops % 3 == 0)[:4000], algorithm=algorithm).score(frame[4000:], (shops % 3 == 0)[4000:])
        > 0.98
    )


@both
def test_identifiers_and_rare_levels_stay_out_of_the_model(algorithm, tmp_path):
    X, y = logistic(0, 400)
    jobs = [f"secret {at}" if y[at] and at % 2 else f"job {at % 15}" for at in range(400)]
    frame = pl.DataFrame({"name": [f"person {at}" for at in range(400)], "job": jobs, "x": X[:, 0]})
    (model := hb.fit(frame, y, algorithm=algorithm, n_estimators=20)).save(tmp_path / "model")
    assert "secret" not in (text := (tmp_path / "model").read_text()) and "person 1" not in text
    assert hb.load(tmp_path / "model").predict({"job": "astronaut", "x": 0.0}).tolist() == [True]
    assert np.array_equal(hb.load(tmp_path / "model").predict_proba(frame), model.predict_proba(frame))


@both
@pytest.mark.parametrize("criterion", ["entropy", "squared_error", "poisson", "absolute_error"])
def test_monotonic_constraints_hold(algorithm, criterion):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.exp((np.sin(3 * X[:, 0]) + X[:, 0] - np.cos(3 * X[:, 1]) - X[:, 1] + rng.normal(size=600)) / 3)
    X[rng.random(X.shape) < 0.1] = np.nan
    options = {"criterion": criterion, "monotonic_cst": [1, -1, 0], "n_estimators": 25}
    model = hb.fit(X, y > 1 if criterion == "entropy" else y, algorithm=algorithm, **options)
    for column, way in (0, 1), (1, -1):
        grid = np.repeat(X[:40, None], 50, axis=1)
        grid[:, :, column] = np.linspace(-3, 3, 50)
        rows = grid.reshape(-1, 3)
        steps = way * np.diff(
            (model.predict_proba(rows)[:, 1] if model.classes else model.predict(rows)).reshape(40, 50)
        )
        assert steps.min() > -1e-12 and steps.sum(axis=1).mean() > 0.2


@both
def test_costs_move_labels_and_priors_move_probabilities(algorithm):
    (X, y), new = logistic(0, 2000, -1), logistic(1, 4000, -1)[0]
    options = {"algorithm": algorithm, "n_estimators": 30, "min_samples_leaf": 40}
    plain, costly, even = (
        hb.fit(X, y, **options, **own) for own in ({}, {"costs": {True: 5}}, {"priors": {True: 0.8}})
    )
    assert costly.predict(new).mean() > plain.predict(new).mean() + 0.3
    assert costly.predict_proba(new)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)
    assert even.predict_proba(new)[:, 1].mean() > y.mean() + 0.3


@both
def test_counts_with_an_exposure_give_rates(algorithm):
    rng = np.random.default_rng(0)
    X, years = rng.integers(2, size=(6000, 2)) * 1.0, rng.uniform(0.1, 3, 6000)
    model = hb.fit(X, rng.poisson(years * (0.1 + 0.4 * X[:, 0])), exposure=years, algorithm=algorithm)
    np.testing.assert_allclose(model.predict(np.array([[0.0, 0], [1, 1]])), [0.1, 0.5], rtol=0.15)


@both
@pytest.mark.parametrize("n_events", [1, 4])
def test_a_fold_without_events_does_not_decide_the_estimate(algorithm, n_events):
    """Its rate of 0 is all but infinitely wrong, whether it is the model's or that of no model."""
    X, y = logistic(0, 100)[0], 1.0 * (np.arange(100) < n_events)
    groups = np.arange(100) // 4 if n_events > 1 else None
    model = hb.fit(X, y, algorithm=algorithm, criterion="poisson", groups=groups)
    assert -1.5 < model.estimate.score < 0.1


@both
@pytest.mark.parametrize(
    "y", [[0] * 40, [0] * 39 + [1], [2.5] * 40, list("abcdefghij") * 4, [1.5], ["a", "b"]], ids=lambda y: str(y[-2:])
)
@pytest.mark.parametrize("blank", [False, True])
def test_tables_with_nothing_to_learn(algorithm, y, blank):
    X = np.random.default_rng(0).normal(size=(len(y), 3)) * (np.nan if blank else 1)
    model = hb.fit(X, y, algorithm=algorithm)
    assert len(model.predict(X)) == len(y) and str(model)
    assert np.isfinite(model.predict_proba(X) if model.classes else model.predict(X)).all()
    assert (model.estimate is None) == (len(y) < 25)


def test_validation_takes_more_rounds_where_there_is_more_to_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 4))
    noise, signal = (hb.fit(X, y, algorithm="boosting") for y in (rng.normal(size=1000), np.sin(2 * X).sum(axis=1)))
    assert noise.n_estimators < 15 and signal.n_estimators > 200 and signal.estimate.score > 0.95
    assert hb.fit(X, X[:, 0], algorithm="boosting", n_estimators=7).estimate is None
    assert 0.5 < hb.fit(X, X[:, 0], algorithm="boosting", n_estimators=7, cv=3).estimate.score < 0.8


@both
def test_a_long_fit_shows_progress_and_stops_at_ctrl_c(algorithm):
    X, y = logistic(0, 30_000)
    hb.fit(X[:100], y[:100], algorithm=algorithm, n_estimators=1)
    shares, began = [], threading.Event()

    def watcher(stage, share):
        shares.append(share)
        if not began.is_set():
            began.set()
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()

    with pytest.raises(KeyboardInterrupt), watched(watcher):
        hb.fit(X, y, algorithm=algorithm, n_estimators=100_000, n_jobs=2)
    assert 0 <= shares[-1] < 0.05
    before = time.process_time()
    time.sleep(1.0)
    assert time.process_time() - before < 0.7  # no helper is left spinning


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"algorithm": "forest", "learning_rate": 0.1}, "learning_rate is an option of algorithm='boosting'"),
        ({"algorithm": "boosting", "prune": "cv"}, "prune is an option of a single tree"),
        ({"n_estimators": 5}, "n_estimators is an option of algorithm='forest' or"),
        ({"algorithm": "forest", "missing": "surrogate"}, "does not go with missing='surrogate'"),
        ({"algorithm": "boosting", "criterion": "gini"}, "does not go with criterion='gini'"),
        ({"algorithm": "boosting", "subsample": 0}, "subsample must be"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options, words):
    with pytest.raises(hb.OptionError, match=words):
        hb.fit(*logistic(0, 50), **options)


@both
@pytest.mark.parametrize("usual", [0.0, np.nan])
def test_a_column_that_is_seldom_set_is_used_though_the_sample_for_bins_misses_it(algorithm, usual):
    X = np.full((200_000, 1), usual)
    sampled = np.random.default_rng(0).integers(len(X), size=1 << 15)
    rare = np.setdiff1d(np.arange(60), sampled)
    X[rare, 0] = np.resize([-1.0, 1.0], len(rare))
    model = hb.fit(X, X[:, 0] > 0, algorithm=algorithm, n_estimators=3, min_samples_leaf=1)
    low, high = model.predict_proba(np.array([[-1.0], [1.0]]))[:, 1]
    assert high > 2 * low and model.predict_proba(X[-1:])[0, 1] < high


@both
@pytest.mark.parametrize("positive", [False, True])
def test_a_named_constraint_is_of_the_positive_class(algorithm, positive):
    X, y = logistic(0, 500)
    frame = pl.DataFrame({"a": X[:, 0], "flag": X[:, 1] > 0})
    ways = dict.fromkeys(frame.columns, 1 if positive else -1)
    model = hb.fit(frame, y, algorithm=algorithm, n_estimators=10, positive=positive, monotonic_cst=ways)
    chances = model.predict_proba(pl.DataFrame({"a": [-1.0, 1.0, 1.0], "flag": [False, False, True]}))[:, 1]
    assert (np.diff(chances) > 0.02).all()
