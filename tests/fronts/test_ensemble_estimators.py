import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb

X, y = make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)
ESTIMATORS = [
    hb.RandomForestClassifier,
    hb.RandomForestRegressor,
    hb.GradientBoostingClassifier,
    hb.GradientBoostingRegressor,
]


def excused(estimator):
    """As scikit-learn's own ensembles are: drawn rows make a weight differ from repeated rows."""
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return dict.fromkeys(names, "a weight is not the same as repeating a row")


@parametrize_with_checks([kind(n_estimators=5) for kind in ESTIMATORS], expected_failed_checks=excused)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_each_has_only_its_own_parameters():
    forest, forest_of_numbers, boosting, boosting_of_numbers = (kind().get_params() for kind in ESTIMATORS)
    assert forest.keys() - boosting.keys() == {"bootstrap", "max_samples", "min_weight_fraction_leaf"}
    assert boosting.keys() - forest.keys() == {"loss", "learning_rate", "subsample", "l2_regularization", "splitter"}
    for classes, numbers in (forest, forest_of_numbers), (boosting, boosting_of_numbers):
        assert classes.keys() - numbers.keys() == {"positive", "class_weight", "priors", "costs"}
        assert not classes.keys() & {"algorithm", "task", "prune", "start"}
    assert (forest["n_estimators"], boosting["n_estimators"]) == (100, None)
    assert repr(clone(hb.RandomForestRegressor(7))) == "RandomForestRegressor(n_estimators=7)"


def test_a_tree_estimator_stays_a_tree():
    assert not hasattr(hb.DecisionTreeClassifier(), "n_estimators")
    with pytest.raises(hb.OptionError, match="use GradientBoostingRegressor"):
        hb.DecisionTreeRegressor(algorithm="boosting").fit(X, y)


def test_a_forest_is_the_mean_of_its_estimators():
    forest = hb.RandomForestClassifier(4, max_depth=3, random_state=1).fit(X, y)
    same = hb.fit(X, y, algorithm="forest", n_estimators=4, max_depth=3, random_state=1)
    assert (forest.predict_proba(X) == same.predict_proba(X)).all()
    assert np.mean([one.predict_proba(X) for one in forest.estimators_], axis=0) == pytest.approx(same.predict_proba(X))
    assert (forest.n_estimators_, forest.apply(X).shape) == (4, (200, 4))
    assert sorted(forest.feature_importances_, reverse=True) == forest.ensemble_.importances()["importance"].to_list()


def test_the_decision_function_gives_the_probabilities():
    three, two = (hb.GradientBoostingClassifier(n_estimators=4, loss="log_loss").fit(X, own) for own in (y, y > 0))
    assert softmax(three.decision_function(X), axis=1) == pytest.approx(three.predict_proba(X))
    assert expit(two.decision_function(X)) == pytest.approx(two.predict_proba(X)[:, 1])
    assert (three.estimators_.shape, two.estimators_.shape) == ((4, 3), (4, 1))
    assert np.ptp(three.decision_function(X)[:, 1] - sum(one.predict(X) for one in three.estimators_[:, 1])) < 1e-9


def test_loss_is_the_criterion():
    rows, target = make_friedman1(100, random_state=0)
    by_loss, by_criterion, usual = (
        hb.GradientBoostingRegressor(n_estimators=3, **named).fit(rows, target).predict(rows).tolist()
        for named in ({"loss": "poisson"}, {"criterion": "poisson"}, {})
    )
    assert by_loss == by_criterion != usual
    for named, message in ({"loss": "huber"}, "loss cannot be"), ({"loss": "poisson", "criterion": "gini"}, "not go"):
        with pytest.raises(hb.OptionError, match=message):
            hb.GradientBoostingRegressor(**named).fit(rows, target)
