"""A small table for each loss beyond the usual two, and for monotonic constraints."""

from functools import cache

import numpy as np
import polars as pl

import hornbeam as hb

RNG, N = np.random.default_rng(0), 400
AGE, INCOME, AREA = RNG.integers(18, 60, N), RNG.normal(50, 10, N).round(), RNG.integers(0, 4, N)
YEARS = RNG.integers(1, 9, N) / 4
MERIT = np.sin(AGE / 5) + (INCOME - 50) / 15 + (AREA == 1) + RNG.normal(size=N) / 2
X = pl.DataFrame(
    {
        "age": AGE,
        "income": pl.Series(np.where(RNG.random(N) < 0.1, np.nan, INCOME), nan_to_null=True),
        "area": np.array(list("abcd"))[AREA],
        "shop": [f"s{code}" for code in RNG.integers(0, 13, N)],
        "member": MERIT + RNG.normal(size=N) > 0,
    }
)
CLAIMS = RNG.poisson(YEARS * np.exp(MERIT - 1) * (AGE > 21))
RISING = {"age": 1, "income": 1, "member": 1}
PROBLEMS = {  # the table, the target and the options
    "counts": (X.with_columns(claims=CLAIMS), "claims", {"criterion": "poisson"}),
    "rates": (X.with_columns(claims=CLAIMS, years=YEARS), "claims", {"exposure": "years"}),
    "medians": (
        X.with_columns(price=(MERIT + RNG.standard_t(2, N)).round(1)),
        "price",
        {"criterion": "absolute_error"},
    ),
    "several": (X.with_columns(height=MERIT, **{"mass, in g": 90.0 * AGE + INCOME}), ["height", "mass, in g"], {}),
    "rising": (X.with_columns(price=MERIT), "price", {"monotonic_cst": RISING}),
    "rising class": (
        X.with_columns(grade=np.where(MERIT > 0.3, "class 1", "class 2")),
        "grade",
        {"monotonic_cst": RISING, "positive": "class 1"},
    ),
}
GREEDY = {"algorithm": "greedy", "max_depth": 4, "min_samples_leaf": 5}
WAYS = {"default": {}, "greedy": GREEDY, "fractional": GREEDY | {"missing": "fractional"}}


@cache
def fitted(name, way="greedy"):
    data, target, options = PROBLEMS[name]
    return hb.fit(data, target, **options, **WAYS[way]), data
