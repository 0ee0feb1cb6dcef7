"""Made-up tables whose rows belong together, or hold something of one person."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd


def signal(seed, n_rows):
    """The best tree has two leaves, and is right three times in four."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 4)).round(3), columns=list("abcd"))
    return frame.assign(y=np.where((frame["a"] > 0) ^ (rng.random(n_rows) < 0.25), "yes", "no"))


def noise(seed, n_rows):
    frame = signal(seed, n_rows)
    return frame.assign(y=np.random.default_rng(seed + 1).permutation(frame["y"]))


def visits(seed, n_people, name="patient_id", as_text=False, times=6):
    """Each person's rows are nearly alike, and no more than 75% of new people can be labelled."""
    rng, people = np.random.default_rng(seed), signal(seed, n_people)
    frame = people.iloc[rng.permutation(np.repeat(np.arange(n_people), times))].reset_index(names=name)
    frame[list("abcd")] += rng.normal(0, 0.001, (len(frame), 4))
    return frame.assign(**{name: "P-" + frame[name].astype(str)}) if as_text else frame


def seasons(seed, n_rows, period=60):
    rng, day = np.random.default_rng(seed), np.arange(n_rows) * 1500 // n_rows
    x = rng.normal(size=n_rows)
    y = x + 3 * np.sin(day / period) + rng.normal(size=n_rows)
    return pd.DataFrame({"day": np.datetime64("2020-01-01") + day, "x": x, "y": y})


def with_notes(frame, seed=0):
    """A tenth of the notes say "ok". Each of the others is unique, and holds the word "secret"."""
    common = np.random.default_rng(seed).random(len(frame)) < 0.1
    return frame.assign(note=np.where(common, "ok", [f"secret of {row}" for row in range(len(frame))]))


def amounts(seed, n_rows):
    frame = signal(seed, n_rows)
    return frame.assign(y=20 + 4 * (frame["a"] > 0) + np.random.default_rng(seed + 1).normal(size=n_rows))


def saved(tree):
    with TemporaryDirectory() as folder:
        tree.save(path := Path(folder) / "model.json")
        return path.read_text(encoding="utf-8")
