"""Two columns' plane, with the rows and the regions that the tree cuts it into."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hornbeam.data.table import Dense, Table
from hornbeam.errors import DataError, ModelError
from hornbeam.explain.importances import importances
from hornbeam.explain.reach import splits_by_column
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.show.charts.frame import chart, name_ticks, short, value_ticks
from hornbeam.show.picture.captions import scale_caption
from hornbeam.show.picture.palette import MUTED, PAPER, Palette, ramp
from hornbeam.tree.routing import decisions_of
from hornbeam.tree.tree import Tree

_MOST_POINTS, _MOST_LEVELS, _MOST_CUTS = 3000, 30, 300
_MOST_VISITS = 2e7  # of cells to leaves, where cells are blended
_MARKERS = "os^Dv"


class _Axis(NamedTuple):
    edges: Array  # of the cells, within each of which the tree answers alike
    values: Array  # a stored value in each cell
    places: Array  # of the rows; NaN for those that are not drawn


def _axis(tree: Tree, table: Table, index: int, axis: Any, most_cuts: int) -> _Axis:
    jitter = np.random.default_rng(index + 1).uniform(-0.33, 0.33, table.n_rows)
    column, cells = tree.schema.columns[index], table.features.column(index).astype(float)
    known = np.isfinite(cells) & (not column.has_levels or cells >= 0)
    if not known.any():
        raise DataError(f"Column {column.name!r} has no values to draw.")
    if column.has_levels:
        sizes = np.bincount(cells[known].astype(np.intp))
        levels = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_LEVELS)])
        places = np.searchsorted(levels, cells) + jitter
        name_ticks(axis, [column.levels[level] for level in levels])
        axis.set_label_text(short(column.name, 380))
        return _Axis(
            np.arange(len(levels) + 1) - 0.5, levels.astype(float), np.where(np.isin(cells, levels), places, np.nan)
        )
    low, high = cells[known].min(), cells[known].max()
    margin = 0.04 * (high - low) or 0.5
    of_column = tree.point_columns == index
    cuts = np.unique(tree.points[of_column & (tree.points >= low) & (tree.points < high)])
    if len(cuts) > most_cuts:
        cuts = np.linspace(low, high, most_cuts, endpoint=False)
    if index in tree.sloping_columns:  # a slanting edge is drawn in small steps, out to the margins
        cuts = np.union1d(cuts, np.linspace(low - margin, high + margin, most_cuts + 2)[1:-1])
    places = np.where(known, cells, np.nan)
    value_ticks(axis, column, high - low)
    if high - low <= _MOST_LEVELS and (cells[known] % 1 == 0).all():  # few whole numbers, which would hide each other
        cuts = np.unique(np.floor(cuts[(cuts >= low) & (cuts < high)]))
        return _Axis(np.r_[low - 1, cuts, high] + 0.5, np.r_[cuts, high], places + jitter)
    last = high + margin * (index in tree.sloping_columns)
    return _Axis(np.r_[low - margin, cuts, high + margin], np.r_[cuts, last], places)


def _projected(tree: Tree, columns: tuple[int, ...]) -> Tree:
    """A tree that blends the branches of each split on another column, in their shares of the training rows."""
    nodes, splits, parents = tree.nodes.copy(), tree.splits.copy(), tree.nodes["parent"][1:]
    inner = np.flatnonzero(~tree.is_leaf)
    drawn = [index for index in tree.split_columns if set(tree.schema.sources(index)) <= set(columns)]
    others = inner[~np.isin(splits["column"][nodes["split"][inner]], drawn)]
    nodes["fallback"][others], nodes["n_splits"][others], splits["blank"][nodes["split"][others]] = SPREAD, 1, PASS
    above = nodes["weight"][parents]
    nodes["share"][1:] = np.divide(nodes["weight"][1:], above, out=1 / nodes["n_children"][parents], where=above > 0)
    return replace(tree, nodes=nodes, splits=splits)


def _regions(tree: Tree, columns: tuple[int, ...], x: _Axis, y: _Axis) -> Array:
    size = len(x.values) * len(y.values)
    grid = [np.full(size, np.nan)] * len(tree.schema.columns)
    grid[columns[0]], grid[columns[1]] = (values.ravel() for values in np.meshgrid(x.values, y.values))
    return decisions_of(_projected(tree, columns), Dense(grid, size)).reshape(len(y.values), len(x.values), -1)[..., 0]


def plane_chart(tree: Tree, table: Table, *columns: int) -> Figure:
    """By default the columns are the two that matter most."""
    tree.refuse_linear("The chart 'plane'", "Try the chart 'dependence'.")
    if len(tree.schema.names) < 2:
        raise ModelError("A plane needs two columns, and the tree has only one.")
    asked = splits_by_column(tree)
    columns = columns or tuple(np.lexsort((-importances(tree), asked == 0))[:2].tolist())
    palette, random = Palette(tree), np.random.default_rng(0)
    remarks = [f"A sample of {_MOST_POINTS:,} rows."] * (table.n_rows > _MOST_POINTS)
    most_cuts = _MOST_CUTS
    if set(np.flatnonzero(asked).tolist()) - set(columns):
        remarks.append("The regions average over the tree’s splits on other columns.")
        most_cuts = min(most_cuts, int((_MOST_VISITS / tree.n_leaves) ** 0.5))
    with chart(f"The rows, and the predicted {scale_caption(tree)}", " ".join(remarks), (7.8, 5.4)) as axes:
        x, y = (_axis(tree, table, columns[i], axis, most_cuts) for i, axis in enumerate([axes.xaxis, axes.yaxis]))
        regions = _regions(tree, columns, x, y)
        decisions, places = np.unique(regions, return_inverse=True)
        tints = 1 - 0.2 * (1 - to_rgba_array([palette.of_decision(decision) for decision in decisions]))
        axes.pcolormesh(x.edges, y.edges, tints[places.reshape(regions.shape)], rasterized=True)
        across, along = np.nonzero(np.diff(regions, axis=1))
        axes.vlines(x.edges[along + 1], y.edges[across], y.edges[across + 1], MUTED, linewidth=0.7)
        across, along = np.nonzero(np.diff(regions, axis=0))
        axes.hlines(y.edges[across + 1], x.edges[along], x.edges[along + 1], MUTED, linewidth=0.7)
        rows = random.permutation(table.n_rows)[:_MOST_POINTS]
        dots = {"s": 30 if len(rows) < 500 else 11, "edgecolors": PAPER, "linewidths": 0.4, "zorder": 3}
        if tree.is_classifier:
            _class_points(axes, palette, x.places[rows], y.places[rows], table.target[rows], dots)
        else:
            values = table.target.reshape(table.n_rows, -1)[rows, 0]
            axes.scatter(x.places[rows], y.places[rows], c=list(map(palette.of_value, values)), **dots)
            colours = ListedColormap([ramp(step / 63) for step in range(64)])
            scale = ScalarMappable(Normalize(palette.low, palette.high), colours)
            axes.figure.colorbar(scale, ax=axes, extend="both", shrink=0.7).outline.set_visible(False)
        axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]])
    return axes.figure


def _class_points(axes: Any, palette: Palette, x: Array, y: Array, classes: Array, dots: dict[str, Any]) -> None:
    """Classes differ in shape too."""
    for index in sorted(set(classes[classes >= 0].tolist()), key=lambda index: -np.sum(classes == index)):
        mine = classes == index
        axes.scatter(x[mine], y[mine], c=palette.classes[index], marker=_MARKERS[index % len(_MARKERS)], **dots)
    keys = [Line2D([], [], ls="", c=palette.classes[i], marker=_MARKERS[i % len(_MARKERS)]) for i in palette.named]
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + (len(keys) > 18), "handletextpad": 0.1}
    legend = axes.legend(keys, ["class"] * len(keys), **place)
    for text, index in zip(legend.get_texts(), palette.named, strict=True):  # it would drop a label that starts with _
        text.set_text(short(palette.tree.schema.target.classes[index], 130))
