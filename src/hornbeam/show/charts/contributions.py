"""Charts of contributions: a waterfall for one row, and a summary by column for many."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hornbeam.data.schema import Column
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.explain.attributions import account_of, by_influence, main_outputs, sample_of
from hornbeam.explain.contributions import explained_outputs, explainer_of
from hornbeam.kernels.records import Array
from hornbeam.show.charts.frame import level_caption, name_ticks, panels, share_ticks, short
from hornbeam.show.contribution_text import Scale, answer_text, entries_of
from hornbeam.show.picture.captions import axis_caption
from hornbeam.show.picture.palette import GREY, HUES, INK, MUTED, ramp
from hornbeam.tree.ensemble import Model
from hornbeam.tree.wording import counted, value_text

_MOST_ROWS, _MOST_COLUMNS, _MOST_PANELS = 1000, 12, 6
_UP, _DOWN = HUES[5], HUES[0]
_LEVEL_HUES = HUES[5], HUES[0], HUES[2]
_SWARM_BINS = 60


def _label_amounts(axes: Any, scale: Scale, output: int, width: float, lead: str = "") -> None:
    """`width` is the panel's, in inches."""
    axes.set_xlabel(short(lead + scale.name(output, str), 95 * width), size=10 if width > 3 else 8.5)
    axes.xaxis.set_major_locator(MaxNLocator(round(width) + 2, steps=[1, 2, 5, 10]))
    if scale.is_probability:
        share_ticks(axes.xaxis)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)


def waterfall_chart(model: Model, table: Table) -> Figure:
    account, scale = account_of(model, table.features), Scale(model)
    (facts, amounts), outputs = entries_of(model, account, {}), account.outputs[:_MOST_PANELS]
    width, places = 5.2 if len(outputs) == 1 else 3.6, range(1, len(facts) + 1)
    size = 2.6 + width * len(outputs), 1.4 + 0.32 * (len(facts) + 2)
    subtitle = "What each column adds to the base value, which is the mean over the training rows."
    with panels(answer_text(model, account), subtitle, size, 1, len(outputs), sharey=True) as row:
        for axes, output, base, own in zip(row, outputs, account.base, amounts.T, strict=False):
            totals = np.cumsum(np.r_[base, own])
            axes.barh(places, own, 0.68, totals[:-1], color=[_DOWN if amount < 0 else _UP for amount in own])
            axes.vlines(totals, np.r_[0, places], np.r_[places, len(facts) + 1], MUTED, linewidth=0.7, zorder=0)
            ends = [(0, base), (len(facts) + 1, totals[-1])]
            axes.plot(*np.transpose(ends)[::-1], "o", color=INK)
            texts = [(place, total, scale.level(total, output), "bold") for place, total in ends]
            rights = np.maximum(totals[:-1], totals[1:])
            texts += [(y, x, scale.change(a, output), "normal") for y, x, a in zip(places, rights, own, strict=True)]
            for y, x, text, weight in texts:
                axes.annotate(text, (x, y), (6, 0), textcoords="offset points", va="center", size=9, weight=weight)
            span = float(np.ptp(totals)) or abs(base) or 1
            axes.set(xlim=(totals.min() - 0.05 * span, totals.max() + 0.18 * span), ylim=(len(facts) + 1.6, -0.6))
            _label_amounts(axes, scale, output, width)
        name_ticks(row[0].yaxis, ["base value", *facts, "this row"], 260)
    return row[0].figure


def _swarm(amounts: Array, span: float) -> Array:
    """Offsets across a strip, so that it is thickest where most dots lie."""
    bins = np.round(amounts / (span or 1) * _SWARM_BINS)
    _, codes, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    ranks = np.empty(len(amounts))
    ranks[np.argsort(codes, kind="stable")] = np.arange(len(amounts)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (ranks - (sizes[codes] - 1) / 2) * 0.74 / max(sizes.max(), 8) ** 0.5 / np.maximum(sizes[codes], 8) ** 0.5


def _colours(column: Column, cells: Array, amounts: Array) -> tuple[Array, list[tuple[str, str]]]:
    """Each row's colour, and a key of colours and values. The levels that push most each way have their own."""
    colours, known = np.full(len(cells), GREY), ~np.isnan(cells)
    values, codes, sizes = np.unique(cells[known], return_inverse=True, return_counts=True)
    if not len(values):
        return colours, []
    if column.has_levels and (column.kind != "ordered" or values[0] < 0):
        pushes = np.array([np.bincount(codes, own[known]) for own in amounts.T])
        ranked = [pushes[0].argmax(), pushes[0].argmin(), *np.argsort(-np.abs(pushes).sum(axis=0), kind="stable")]
        keyed = np.array(list(dict.fromkeys(ranked))[: len(_LEVEL_HUES)])
        keyed = keyed[np.argsort(-pushes[0, keyed] / sizes[keyed], kind="stable")]
        hues = np.full(len(values), GREY)
        hues[keyed] = _LEVEL_HUES[: len(keyed)]
    else:  # by rank, so that a few far values do not use up the scale
        ranks = np.cumsum(sizes) - sizes / 2
        ranks = (ranks - ranks[0]) / (np.ptp(ranks) or 1)
        hues = np.array([ramp(rank) for rank in ranks])
        keyed = np.unique([0, np.abs(ranks - 0.5).argmin(), len(values) - 1])[::-1]
    colours[known] = hues[codes]
    key = [(hues[at], _key_caption(column, values[at], float(values[-1] - values[0]))) for at in keyed]
    return colours, key + [(GREY, "any other")] * (GREY in hues)


def _key_caption(column: Column, value: float, span: float) -> str:
    if column.kind == "number":
        return axis_caption(column, value, abs(value) / 20) if math.isfinite(value) else value_text(column, value)
    return level_caption(column, value) if column.has_levels else axis_caption(column, value, span)


def _draw_key(axes: Any, place: int, key: list[tuple[str, str]]) -> None:
    for line, (colour, caption) in enumerate(key):
        at = {"xy": (1, place), "xycoords": axes.get_yaxis_transform(), "textcoords": "offset points", "va": "center"}
        rise = 8.5 * ((len(key) - 1) / 2 - line)
        axes.annotate("●", xytext=(6, rise), color=colour, size=8, **at)
        axes.annotate(short(caption, 170), xytext=(16, rise), color=MUTED, size=8, **at)


def summary_chart(model: Model, table: Table, columns: Sequence[int]) -> Figure:
    """By default the columns are those whose contributions are largest."""
    explainer, sample, scale = explainer_of(model), sample_of(table, _MOST_ROWS), Scale(model)
    if not len(explainer.columns):
        raise ModelError("The model has no splits, so no column contributes anything.")
    every, outputs = explained_outputs(model), main_outputs(model, _MOST_PANELS)
    amounts = explainer.of(sample.features)[:, :, [every.index(output) for output in outputs]]
    columns = columns or explainer.columns[by_influence(amounts, sample.weights, model)[:_MOST_COLUMNS]].tolist()
    by_column = dict(zip(explainer.columns.tolist(), amounts.transpose(1, 0, 2), strict=True))
    shown = np.array([by_column.get(index, np.zeros_like(amounts[:, 0])) for index in columns])
    cells = [sample.features.column(index).astype(float) for index in columns]

    rows = f"{sample.n_rows:,} of the {table.n_rows:,} rows" if sample.n_rows < table.n_rows else "the rows"
    remarks = [
        f"A dot for each of {rows}, coloured by its value" + "; × is a blank" * bool(np.isnan(cells).any()) + "."
    ]
    if len(columns) < len(explainer.columns):
        remarks.append(f"{len(columns)} of {counted(len(model.schema.names), 'column')}.")
    if len(outputs) < len(every):
        remarks.append(f"{len(outputs)} of {len(every)} {'classes' if model.is_classifier else 'targets'}.")
    width = 5.2 if len(outputs) == 1 else 2.6
    size = 3 + width * len(outputs), 1.5 + 0.54 * len(columns)
    sharing = {"sharey": True, "sharex": model.is_classifier}
    with panels("What each column adds to a prediction", " ".join(remarks), size, 1, len(outputs), **sharing) as row:
        spans = np.ptp(shown, axis=(0, 1))
        spans = np.full(len(spans), np.ptp(shown)) if model.is_classifier else spans
        for place, (index, own, by_row) in enumerate(zip(columns, cells, shown, strict=True)):
            (colours, key), blank = _colours(model.schema.columns[index], own, by_row), np.isnan(own)
            for axes, x, span in zip(row, by_row.T, spans, strict=True):
                y = place + _swarm(x, span)
                axes.scatter(x[~blank], y[~blank], 9, colours[~blank].tolist(), linewidths=0)
                axes.scatter(x[blank], y[blank], 9, MUTED, marker="x", linewidths=0.5, zorder=0.9)
            _draw_key(row[-1], place, key)
        for axes, output in zip(row, outputs, strict=True):
            axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
            axes.grid(axis="y", color=GREY, alpha=0.25)
            axes.set(ylim=(len(columns) - 0.5, -0.5), axisbelow=True)
            _label_amounts(axes, scale, output, width, "added to the " * (len(outputs) == 1))
        name_ticks(row[0].yaxis, [model.schema.columns[index].name for index in columns])
    return row[0].figure
