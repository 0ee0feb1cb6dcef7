import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb


@pytest.fixture(scope="session")
def birds():
    return pl.read_csv(EXAMPLES / "penguins.csv")


@pytest.fixture(scope="session", params=["forest", "boosting"])
def ensemble(request, birds):
    """Of three classes, on a table with text and blanks."""
    return hb.fit(birds, "species", algorithm=request.param, n_estimators=6, max_depth=3, cv=2)
