import numpy as np
import pytest

import hornbeam as hb

ROWS = np.arange(120)
KEPT = ROWS % 7 > 0
FOLDS = ROWS // 30


@pytest.mark.parametrize("options", [{}, {"algorithm": "forest", "n_estimators": 3}], ids=str)
@pytest.mark.parametrize("reason", ["no weight", "no target"])
@pytest.mark.parametrize("form", ["pairs", "masks", "by row", "by row in use"])
def test_given_folds_name_the_same_rows_when_some_are_left_out(form, reason, options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(len(ROWS), 2))
    y = X[:, 0] + rng.normal(size=len(ROWS))

    def pairs(folds):
        return [(np.flatnonzero(folds == 0), np.flatnonzero(folds == 1))]  # all in range, even of the rows in use

    given, meant = {
        "pairs": (iter(pairs(FOLDS)), pairs(FOLDS[KEPT])),
        "masks": ([(FOLDS == 0, FOLDS == 1)], pairs(FOLDS[KEPT])),
        "by row": (FOLDS, FOLDS[KEPT]),
        "by row in use": (FOLDS[KEPT], FOLDS[KEPT]),
    }[form]
    target, weights = (y, KEPT * 1.0) if reason == "no weight" else (np.where(KEPT, y, np.nan), None)
    found = hb.fit(X, target, sample_weight=weights, cv=given, **options).estimate
    assert found.score == pytest.approx(hb.fit(X[KEPT], y[KEPT], cv=meant, **options).estimate.score)
