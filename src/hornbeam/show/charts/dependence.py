"""Charts of partial dependence, above the distribution of each column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hornbeam.data.schema import Column
from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.explain.attributions import by_influence, main_outputs, sample_of
from hornbeam.explain.contributions import explainer_of
from hornbeam.explain.dependence import Dependence, dependence_of
from hornbeam.explain.importances import importances
from hornbeam.kernels.records import Array
from hornbeam.show.charts.frame import level_caption, name_ticks, panels, share_ticks, short
from hornbeam.show.contribution_text import Scale
from hornbeam.show.outcomes import subject_text
from hornbeam.show.picture.captions import axis_caption
from hornbeam.show.picture.palette import GREY, HUES, RULE, Palette
from hornbeam.tree.ensemble import Model, baseline_of

_MOST_ROWS, _ROWS_TO_RANK, _USUAL_COLUMNS, _MOST_TARGETS = 1000, 200, 4, 4
_BARS = 0.16  # of a panel's height


def _most_influential(model: Model, table: Table) -> list[int]:
    if baseline_of(model).is_oblique:  # it has no contributions
        ranked = sorted(model.used_columns, key=(-importances(model)).__getitem__)
    else:
        explainer, sample = explainer_of(model), sample_of(table, _ROWS_TO_RANK)
        ranked = explainer.columns[by_influence(explainer.of(sample.features), sample.weights, model)].tolist()
    filled = (index for index in ranked if np.isfinite(table.features.column(index)).any())
    if not (columns := [index for _, index in zip(range(_USUAL_COLUMNS), filled, strict=False)]):
        raise ModelError("The model splits on no column that has values here, so there is no dependence to draw.")
    return columns


def _bars(axes: Any, places: Array, widths: Any, shares: Array) -> None:
    heights = _BARS * shares / shares.max()
    axes.bar(places, heights, widths, color=RULE, linewidth=0, transform=axes.get_xaxis_transform())


def _draw_levels(axes: Any, column: Column, dependence: Dependence, colours: dict[int, str]) -> None:
    """Levels that have no order of their own come in that of their means."""
    grid, places = dependence.grid, np.arange(len(dependence.grid))
    ranks = dependence.means[:, next(iter(colours))] if column.kind == "category" else places
    order = np.lexsort((ranks, ~(grid >= 0)))
    for at, (output, colour) in enumerate(colours.items()):
        aside = 0.08 * (at - (len(colours) - 1) / 2)
        axes.plot(places + aside, dependence.means[order, output], "o", color=colour)
    _bars(axes, places, 0.7, dependence.shares[order])
    name_ticks(axes.xaxis, [level_caption(column, level) for level in grid[order]], 140, 36)
    axes.set_xlim(-0.6, len(grid) - 0.4)


def _draw_numbers(axes: Any, column: Column, dependence: Dependence, colours: dict[int, str]) -> None:
    """Blanks have a place of their own, to the right."""
    _, grid, means, edges, shares = dependence
    known, span, width = ~np.isnan(grid), edges[-1] - edges[0], edges[1] - edges[0]
    apart = np.full(np.count_nonzero(~known), edges[-1] + 0.18 * span)
    for output, colour in colours.items():
        axes.plot(grid[known], means[known, output], color=colour, linewidth=2, marker="o" * int(known.sum() == 1))
        axes.plot(apart, means[~known, output], "o", color=colour)
    widths = np.r_[np.diff(edges), np.full(len(apart), min(width, span / 10))]
    _bars(axes, np.r_[edges[:-1] + width / 2, apart], 0.9 * widths, shares)
    if column.kind == "number":
        locator = MaxNLocator(6, integer=edges[0] % 1 == 0.5, steps=[1, 2, 5, 10], min_n_ticks=1)
        last = edges[-1] - 0.04 * span * len(apart)
        ticks = [tick for tick in locator.tick_values(edges[0], edges[-1]) if edges[0] <= tick <= last]
    else:  # these are long, and no rounder for being a round number of days
        ticks = np.unique(np.round(edges[0] + span * np.array([0.06, 0.46, 0.86]))).tolist()
    axes.set_xticks(
        [*ticks, *apart], [axis_caption(column, tick, span / 10) for tick in ticks] + ["missing"] * len(apart)
    )
    axes.set_xlim(edges[0] - 0.03 * span, max([edges[-1], *(apart + 0.05 * span)]) + 0.03 * span)


def _fit_height(axes: Any, means: Array, scale: Scale) -> None:
    """Leave room for the bars, and put no ticks beside them."""
    low, high = means.min(), means.max()
    if high - low <= 1e-9 * abs(high):  # the column changes nothing
        low, high = np.array([-1, 1]) * (abs(high) / 10 or 1) + high
    span = high - low
    ticks = MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]).tick_values(low - 0.05 * span, high + 0.05 * span)
    axes.set_yticks(ticks[ticks >= low - 0.1 * span])
    axes.set_ylim(low - 2 * _BARS * span, high + 0.08 * span)
    if scale.is_probability:
        share_ticks(axes.yaxis)
    axes.grid(axis="y", color=GREY, alpha=0.25)


def dependence_chart(model: Model, table: Table, columns: Sequence[int]) -> Figure:
    """By default the columns are the few whose contributions are largest. Each target has a row of panels."""
    tree, sample, scale = baseline_of(model), sample_of(table, _MOST_ROWS), Scale(model, of_margins=False)
    dependences = [dependence_of(model, table, sample, index) for index in columns or _most_influential(model, table)]
    has_legend = model.schema.n_classes > 2
    if has_legend:
        palette = Palette(tree)
        groups = [{output: palette.classes[output] for output in main_outputs(model, len(HUES))}]
    else:
        groups = [{output: HUES[0]} for output in main_outputs(model, _MOST_TARGETS)]
    across = len(dependences) if len(groups) > 1 else 2 if len(dependences) == 4 else min(len(dependences), 3)
    down = -(-len(dependences) * len(groups) // across)
    size = max(7.6, 0.6 + 3.8 * across) + 1.2 * has_legend, max(4.4, 0.8 + 3.2 * down)
    rows = f"{sample.n_rows:,} of the rows" if sample.n_rows < table.n_rows else "the rows"
    subtitle = f"The mean prediction for {rows}, were each given this value. Bars show where the rows lie."
    with panels(f"Partial dependence of {subject_text(tree, str)}", subtitle, size, down, across) as grid:
        pairs = [(colours, dependence) for colours in groups for dependence in dependences]
        for at, (axes, (colours, dependence)) in enumerate(zip(grid, pairs, strict=False)):
            column, outputs = model.schema.columns[dependence.column], list(colours)
            (_draw_levels if column.has_levels else _draw_numbers)(axes, column, dependence, colours)
            _fit_height(axes, np.vstack([one.means[:, outputs] for one in dependences]), scale)
            is_partial = column.has_levels and dependence.shares.sum() < 1 - 1e-9
            axes.set_xlabel(short(column.name, 220) + " (the commonest levels)" * bool(is_partial))
            if len(groups) > 1 and at % across == 0:
                axes.set_ylabel(short(scale.name(outputs[0], str), 250))
        if len(groups) == 1:
            grid[0].figure.supylabel("probability" if has_legend else short(scale.name(outputs[0], str), 330), size=10)
        for axes in grid[len(pairs) :]:
            axes.remove()
        if has_legend:
            keys = [Line2D([], [], color=colour, marker="o") for colour in groups[0].values()]
            legend = grid[across - 1].legend(keys, ["class"] * len(keys), loc="upper left", bbox_to_anchor=(1, 1))
            for text, output in zip(legend.get_texts(), groups[0], strict=True):  # it would drop a label such as _a
                text.set_text(short(model.schema.target.classes[output], 130))
    return grid[0].figure
