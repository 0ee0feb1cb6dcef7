"""The public tables that quality is judged on, in two halves, with their folds and the peers' published scores.

Constants are chosen on the "tuning" half alone. Row i is in fold i mod 5. A score is the accuracy, or R², of the pooled
held-out predictions, and AUC is the mean over the folds.
"""

import csv
from collections import defaultdict
from functools import cache, cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import SHARED, shared_index

import hornbeam as hb


@cache
def published():
    """By peer and table: its score and AUC in points, and its leaves."""
    figures = defaultdict(dict)
    with open(SHARED / "suite.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            numbers = {name: float(row[name] or "nan") for name in ("score", "auc", "leaves")}
            figures[row["peer"]][row["name"]] = numbers | {name: 100 * numbers[name] for name in ("score", "auc")}
    return figures


def halves():
    """The tables are dealt in turn, in the order of their kind and size."""
    index, ours = shared_index((".", "more")), published()["hornbeam_2477180"]
    names = sorted(
        ours, key=lambda name: (index[name]["task"], np.isnan(ours[name]["auc"]), int(index[name]["rows"]), name)
    )
    return {"tuning": names[::2], "held out": names[1::2]}


class Public:
    def __init__(self, name):
        entry = shared_index((".", "more"))[name]
        frame = pd.read_csv(SHARED / entry["file"], keep_default_na=False, na_values=[""], low_memory=False)
        self.name, self.task, self.y, self.frame = name, entry["task"], frame.pop(entry["target"]).to_numpy(), frame
        self.classes = np.unique(self.y) if self.task == "classification" else None
        self.folds = [np.arange(len(frame)) % 5 == fold for fold in range(5)]

    @cached_property
    def one_hot(self):
        return pd.get_dummies(self.frame).to_numpy(float)

    def fit(self, held_out, **options):
        return hb.fit(self.frame[~held_out], self.y[~held_out], task=self.task, **options)

    def sklearn(self, **options):
        return (DecisionTreeRegressor if self.classes is None else DecisionTreeClassifier)(random_state=0, **options)

    def merits(self, predictions, rows):
        """For each row, a number whose mean over all rows is the score, in points."""
        if self.classes is None:
            return 100 * (1 - (predictions - self.y[rows]) ** 2 / self.y.var())
        return 100.0 * (predictions == self.y[rows])

    def scores(self, models):
        """Of a model for each fold."""
        merits, areas = [], []
        for model, rows in zip(models, self.folds, strict=True):
            merits.extend(self.merits(model.predict(self.frame[rows]), rows))
            if self.classes is not None and len(self.classes) == 2:
                areas.append(
                    100 * roc_auc_score(self.y[rows] == self.classes[1], model.predict_proba(self.frame[rows])[:, 1])
                )
        return {"score": np.mean(merits), "auc": np.mean(areas) if areas else np.nan}


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))
