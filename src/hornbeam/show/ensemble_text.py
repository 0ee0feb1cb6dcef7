"""An ensemble as text: a summary, since no one reads its trees in turn."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from hornbeam.explain.extent import n_leaves, n_rounds
from hornbeam.explain.importances import importances
from hornbeam.learn.options import Options
from hornbeam.show.estimate_text import estimate_text
from hornbeam.show.outcomes import caveats, targets_text
from hornbeam.tree.ensemble import TreeEnsemble
from hornbeam.tree.wording import counted, quoted, share_text

_MOST_COLUMNS = 5
_GROUPS = ("Ensembles", "Size")  # the head's other lines tell of the options in other groups
_SETTINGS = [*(one.name for one in fields(Options) if one.metadata["group"] in _GROUPS), "max_features"]


def ensemble_text(ensemble: TreeEnsemble) -> str:
    return "\n".join(_lines(ensemble))


def _lines(ensemble: TreeEnsemble) -> Iterator[str]:
    baseline, record, task = ensemble.baseline, ensemble.record, ensemble.schema.target.task
    kind = f"{task.capitalize()} forest" if ensemble.method == "forest" else f"Boosted {task} trees"
    rows, leaves = counted(baseline.nodes["rows"][0], "row"), counted(n_leaves(ensemble), "leaf", "leaves")
    yield f"{kind} for {targets_text(baseline)}: {rows}, {_trees_text(ensemble)}, {leaves}"
    if record.estimate:
        yield estimate_text(baseline, record.estimate, "no model")
    yield from caveats(baseline, "The model")
    given = {name: value for name, value in record.options.items() if name in _SETTINGS}
    chosen = {name: value for name, value in record.settings.items() if name not in given}
    for title, settings in ("given", given), ("chosen", chosen):
        if settings:
            yield f"Settings {title}: {_settings_text(settings)}"
    yield _columns_text(ensemble)


def _trees_text(ensemble: TreeEnsemble) -> str:
    if ensemble.method == "forest":
        return counted(len(ensemble.trees), "tree")
    return f"{counted(n_rounds(ensemble), 'round')} of {counted(len(ensemble.base), 'tree')}"


def _settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value:{'.3g' if isinstance(value, float) else ''}}" for name, value in settings.items())


def _columns_text(ensemble: TreeEnsemble) -> str:
    shares, names = importances(ensemble), ensemble.schema.names
    if not (used := np.count_nonzero(shares)):
        return "No column earns any gain."
    first = np.argsort(-shares, kind="stable")[: min(used, _MOST_COLUMNS)]
    listed = ", ".join(f"{quoted(names[at])} {share_text(shares[at])}" for at in first)
    return f"Most important columns: {listed}" + f", and {used - len(first):,} more" * bool(used > len(first))
