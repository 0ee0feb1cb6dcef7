"""What the default tree is searched on: the real and made-up rows, with their teacher's answers."""

import numpy as np

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array

_SLIGHT = 0.02  # of a row's weight: a second label with less is drawn by lot, to have this much or none


def _two_labels(values: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Each row's likeliest class; another, which is drawn by the remaining probabilities; and the share of that one."""
    everyone, first = np.arange(len(values)), values.argmax(axis=1)
    values[everyone, first] = 0
    passed, lots = np.cumsum(values, axis=1), rng.random((2, len(values)))
    rests = passed[:, -1]
    second = (passed <= (lots[0] * rests)[:, None]).sum(axis=1) % values.shape[1]
    return first, second, np.maximum(rests, _SLIGHT) * (lots[1] * _SLIGHT < rests)


def lesson_of(table: Table, values: Array, rows: Array, n_real: int, truth: float, seed: int) -> Table:
    """Some rows of a padded table, of which the real ones come first. It weighs what those do.

    `truth` is the part of a real row's answer that is its own target.
    A row of classes is there twice, with two labels that share its weight, so that any search for classes can take it.
    """
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    weights, values, y = weights * (weights[:n_real].sum() / weights.sum()), values[rows], table.target[rows[:n_real]]
    if not table.schema.n_classes:
        values[:n_real] += truth * (y.reshape(n_real, -1) - values[:n_real])
        return Table(table.schema, table.features.take(rows), values if y.ndim > 1 else values[:, 0], weights)
    values[:n_real] *= 1 - truth
    values[np.arange(n_real), y] += truth
    first, second, rests = _two_labels(values, np.random.default_rng(seed))
    again = np.flatnonzero(rests)
    labels, weights = np.append(first, second[again]), np.append(weights * (1 - rests), (weights * rests)[again])
    return Table(table.schema, table.features.take(np.append(rows, rows[again])), labels.astype(np.int32), weights)
