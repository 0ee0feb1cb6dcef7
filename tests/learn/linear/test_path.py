"""A path's models and steps, against plain regressions on a matrix with a column for each term."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from hornbeam.data.inputs import training_table
from hornbeam.learn.linear import path as paths
from hornbeam.learn.linear import regression
from hornbeam.learn.linear.building import margins_of
from hornbeam.learn.linear.lessons import own_lesson
from hornbeam.learn.plan import Plan


@pytest.fixture(autouse=True)
def no_ridge(monkeypatch):
    monkeypatch.setattr(regression, "_RIDGE", 0.0)


def path_of(seed, link="identity", size=150):
    rng = np.random.default_rng(seed)
    a, b, c, kind = *rng.normal(size=(3, size)).round(2), rng.integers(3, size=size)
    margins = a / 2 + (kind == 1) * b + (c > 0.3) - 0.5
    y = {
        "identity": margins + rng.normal(size=size) / 3,
        "log": rng.poisson(np.exp(margins)),
        "logit": rng.random(size) < 1 / (1 + np.exp(-margins)),
    }[link]
    rows = {"a": np.where(rng.random(size) < 0.1, np.nan, a), "b": b, "c": c, "kind": np.array(list("pqr"))[kind]}
    table = training_table(rows, y.astype(float), task="regression", sample_weight=rng.uniform(0.5, 2, size))
    lesson = own_lesson(table, np.arange(size), 0)
    return paths.Path(lesson, link, Plan(criterion="squared_error", min_samples_leaf=10)), lesson


def column_of(path, node, place):
    column = np.zeros(len(path.x))
    column[path.splitter.rows[node]] = path.x[path.splitter.rows[node], place]
    return column


def matrix_of(path, model):
    return np.column_stack([column_of(path, *term) for term in zip(model.nodes, model.places, strict=True)])


def least_squares(matrix, lesson):
    """The fitted values, and their loss."""
    roots, y = np.sqrt(lesson.weights), lesson.table.target
    fitted = matrix @ np.linalg.lstsq(matrix * roots[:, None], y * roots)[0]
    return fitted, lesson.weights @ (y - fitted) ** 2


@pytest.mark.parametrize("seed", range(4))
def test_every_model_is_the_least_squares_fit_of_its_terms(seed):
    path, lesson = path_of(seed)
    models = path.models(16)
    assert [len(model.nodes) - 1 for model in models] == list(range(17))
    for model, margins in zip(models, margins_of(path, models, lesson.table.features), strict=True):
        np.testing.assert_allclose(margins, least_squares(matrix_of(path, model), lesson)[0], atol=1e-5)


@pytest.mark.parametrize("link", ["log", "logit"])
def test_a_model_is_the_likeliest_of_its_terms(link, monkeypatch):
    monkeypatch.setattr(paths, "_SLIGHT", 1e-6)
    path, lesson = path_of(0, link, 1500)
    model = path.models(5)[5]
    matrix = matrix_of(path, model)[:, 1:]
    peer = PoissonRegressor(alpha=0, tol=1e-8) if link == "log" else LogisticRegression(C=1e9, tol=1e-8)
    peer.fit(matrix, lesson.table.target, sample_weight=lesson.weights)
    expected = matrix @ peer.coef_.ravel() + peer.intercept_
    np.testing.assert_allclose(margins_of(path, [model], lesson.table.features)[0], expected, atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_coefficient_in_any_node_would_gain_more_than_the_step_that_is_taken(seed, monkeypatch):
    monkeypatch.setattr(paths, "_SPENT", 0.0)
    monkeypatch.setattr(paths, "_BEND_SEARCHES", 0)
    monkeypatch.setattr(paths, "ROWS_TO_A_TERM", 0)
    path, lesson = path_of(seed)
    models = path.models(9)
    for model, following in zip(models, models[1:], strict=False):
        matrix, taken = matrix_of(path, model), least_squares(matrix_of(path, following), lesson)[1]
        for node, place in np.ndindex(model.nodes[model.places == 0].max() + 1, 3):
            rival = np.column_stack([matrix, column_of(path, node, place + 1)])
            assert taken <= least_squares(rival, lesson)[1] * (1 + 1e-6)


def test_a_term_that_later_ones_make_idle_is_dropped():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 300))
    table = training_table({"a": a, "b": b, "both": a + b + noise / 2}, a + b)
    path = paths.Path(own_lesson(table, np.arange(300), 0), "identity", Plan(criterion="squared_error"))
    models = path.models(5)
    assert models[1].places.tolist() == [0, 3]
    assert sorted(models[2].places.tolist()) == [0, 1, 2]
