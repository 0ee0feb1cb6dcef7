"""The default's stated estimate against its score on fresh rows, for the public tables clean and spoilt.

    python benchmarks/estimates.py [WAY ...] [--tables NAME,...] [--seeds N] [--each]

Each table is shuffled and cut to 10,000 rows. Half are spoilt and fitted, and the other half are fresh. A dated table
is fitted on its first three quarters. Gaps are in points of accuracy or R².
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from suite import Public, published

import hornbeam as hb

ROWS = 10_000


def halves(frame):
    return frame.iloc[: len(frame) // 2], frame.iloc[len(frame) // 2 :]


def is_amount(column):
    return column.dtype.kind in "fi" and column.nunique() > 10


def clean(frame, task, rng):
    return *halves(frame), {}


def doubled(frame, task, rng):
    train, fresh = halves(frame)
    return pd.concat([train, train]), fresh, {}


def oversampled(frame, task, rng):
    """Each class is drawn again up to the size of the commonest. In regression, a random third is there thrice."""
    train, fresh = halves(frame)
    if task == "regression":
        extra = [train.sample(frac=1 / 3, random_state=rng)] * 2
    else:
        most = train["y"].value_counts().max()
        extra = [rows.sample(most - len(rows), replace=True, random_state=rng) for _, rows in train.groupby("y")]
    return pd.concat([train, *extra]), fresh, {}


def visits(frame, task, rng):
    """Each row is a patient who comes one to five times, and whose amounts vary by a twentieth of their spread."""

    def repeated(rows):
        rows = rows.iloc[np.repeat(np.arange(len(rows)), rng.integers(1, 6, len(rows)))].reset_index(names="patient_id")
        for name in filter(lambda name: is_amount(frame[name]), frame.columns.drop("y")):
            rows[name] = rows[name] + rng.normal(0, frame[name].std() / 20, len(rows))
        return rows

    return *map(repeated, halves(frame)), {}


def _by_date(frame, y, days):
    frame = frame.assign(y=y, recorded=np.datetime64("2020-01-01") + days)
    return frame.iloc[: len(frame) * 3 // 4], frame.iloc[len(frame) * 3 // 4 :], {}


def dated(frame, task, rng):
    """Rows over four years. A wave of 3 to 18 months moves the amounts, or gives a third of the rows its own class."""
    days = np.sort(rng.integers(0, 1461, len(frame)))
    phase = days / rng.uniform(90, 540) + rng.random()
    y = frame["y"].to_numpy()
    if task == "regression":
        y = y + y.std() * np.sin(2 * np.pi * phase)
    else:
        in_fashion = rng.choice(y, 100)[(2 * phase).astype(int)]
        y = np.where(rng.random(len(y)) < 1 / 3, in_fashion, y)
    return _by_date(frame, y, days)


def drifting(frame, task, rng):
    """As `dated`, but the amounts rise steadily by two standard deviations, or one class takes over a third."""
    time, y = np.sort(rng.random(len(frame))), frame["y"].to_numpy()
    y = y + 2 * y.std() * time if task == "regression" else np.where(rng.random(len(y)) < time / 3, rng.choice(y), y)
    return _by_date(frame, y, (1461 * time).astype(int))


def notes(frame, task, rng):
    texts = np.where(rng.random(len(frame)) < 0.1, "ok", [f"note {row}" for row in range(len(frame))])
    return *halves(frame.assign(remark=texts)), {}


def wild(frame, task, rng):
    """One amount of the upper half is a hundred times too large."""
    if task != "regression":
        return None
    train, fresh = halves(frame)
    y = train["y"].to_numpy(float, copy=True)
    y[rng.choice(np.flatnonzero(y >= np.median(y)))] *= 100
    return train.assign(y=y), fresh, {}


def balanced(frame, task, rng):
    return None if task == "regression" else (*halves(frame), {"class_weight": "balanced"})


WAYS = {way.__name__: way for way in (clean, doubled, oversampled, visits, dated, drifting, notes, wild, balanced)}


def trial(table, way, seed):
    """The estimate less the fresh score, the estimate's standard error, and the fresh score."""
    rng = np.random.default_rng(seed)
    frame = table.frame.rename(columns={"y": "y_"}).assign(y=table.y).sample(frac=1, random_state=rng).iloc[:ROWS]
    if (spoilt := way(frame.reset_index(drop=True), table.task, rng)) is None:
        return None
    train, fresh, options = spoilt
    tree = hb.fit(train, "y", task=table.task, random_state=seed, **options)
    score = tree.score(fresh)
    return 100 * (tree.estimate.score - score), 100 * tree.estimate.standard_error, 100 * score


def measure(way, tables, seeds, each):
    results = {table.name: np.array([trial(table, way, seed) for seed in range(seeds)]) for table in tables}
    results = {name: trials.T for name, trials in results.items() if trials.ndim == 2}
    for name, (gaps, errors, scores) in results.items() if each else ():
        print(f"  {name:26}{gaps.mean():+8.2f}{errors.mean():8.2f}{scores.mean():8.1f}  ", gaps.round(1))
    gaps, errors, scores = np.array(list(results.values())).transpose(1, 0, 2)
    tables_over, fits_over = np.sum(gaps.mean(axis=1) > 2 * errors.mean(axis=1)), np.mean(gaps > 2 * errors)
    print(
        f"{way.__name__:14}{len(results):7}{gaps.mean():+10.2f}{errors.mean():8.2f}{tables_over:14}{fits_over:12.1%}"
        f"{scores.mean():13.2f}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(WAYS), metavar="|".join(WAYS))
    parser.add_argument("--tables", default=",".join(published()["sklearn_cv"]))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--each", action="store_true", help="print each table's mean gap, error and score")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    chosen = [Public(name) for name in arguments.tables.split(",")]
    print(f"{'':14} tables  mean gap  mean ±  tables > 2 ±  fits > 2 ±  fresh score")
    for name in arguments.ways:
        measure(WAYS[name], chosen, arguments.seeds, arguments.each)
