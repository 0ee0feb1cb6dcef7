"""Every export predicts what a forest or boosted trees predict."""

from functools import cache

import pytest
from export.ensembles import TARGETS, assert_agrees, random_ensemble, rows_for

CASES = [(kind, False) for kind in TARGETS] + [(kind, True) for kind in TARGETS if "classes" in kind]


@cache
def random_case(method, kind, costs):
    ensemble = random_ensemble(method, kind, CASES.index((kind, costs)) + 100 * (method == "forest"), costs)
    return ensemble, rows_for(ensemble)


@pytest.mark.parametrize("method", ["forest", "boosting"])
@pytest.mark.parametrize(("kind", "costs"), CASES)
def test_random_ensembles(engine, method, kind, costs):
    assert_agrees(*random_case(method, kind, costs), engine)
