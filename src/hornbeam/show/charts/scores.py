"""Charts of how well a tree does, and of what it relies on."""

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from hornbeam.data.table import Table
from hornbeam.errors import ModelError
from hornbeam.explain.evaluation import evaluate
from hornbeam.explain.importances import importances
from hornbeam.explain.reach import Reach
from hornbeam.explain.sizes import scores_by_size, size_curve
from hornbeam.show.charts.frame import chart, name_ticks
from hornbeam.show.outcomes import fitted_score_name, subject_text, weight_text
from hornbeam.show.picture.palette import GREY, HUES, MUTED, PAPER, confusion_colour
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, share_text

_MOST_BARS, _MOST_CLASSES = 20, 40


def importance_chart(model: Model) -> Figure:
    tree, shares = baseline_of(model), importances(model)
    used = np.count_nonzero(shares)
    order = np.argsort(-shares, kind="stable")[: min(used, _MOST_BARS)]
    subtitle = f"Each column’s share of the gain. {used:,} of the {counted(len(shares), 'column')} earn any."
    with chart(f"What predicts {subject_text(tree, str)}", subtitle, (7.2, 1.1 + 0.3 * max(len(order), 1))) as axes:
        bars = axes.barh(range(len(order)), shares[order], 0.68, color=HUES[0])
        axes.bar_label(bars, [share_text(share, 1) for share in shares[order]], padding=4, size=9)
        name_ticks(axes.yaxis, [tree.schema.columns[index].name for index in order])
        axes.set(xticks=[], xlim=(0, 1.12 * shares.max(initial=0) or 1), ylim=(max(len(order), 1) - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)
    return axes.figure


def size_chart(tree: Tree, table: Table | None) -> Figure:
    curve, measure = size_curve(tree), "cost per row" if tree.policy.costs else fitted_score_name(tree)
    subtitle = "The pruning sequence." + (" The band is one standard error." if curve.validated is not None else "")
    training = "training rows" + ", before monotonic bounds" * (
        bool(tree.policy.directions) and not tree.loss.is_additive
    )
    with chart(f"{measure[0].upper()}{measure[1:]} against size", subtitle) as axes:
        style = {"marker": "o" if len(curve.leaves) <= 40 else "", "markersize": 4}
        axes.plot(curve.leaves, curve.training, color=HUES[1], label=training, **style)
        if curve.validated is not None and curve.margins is not None:
            axes.plot(curve.leaves, curve.validated, color=HUES[0], label="validation rows", **style)
            band = curve.validated - curve.margins, curve.validated + curve.margins
            axes.fill_between(curve.leaves, *band, color=HUES[0], alpha=0.15, linewidth=0)
        if table is not None and not tree.policy.costs and not Reach(tree, table).is_training():
            label = f"the {counted(table.n_rows, 'row')} given"
            axes.plot(*scores_by_size(tree, table), color=HUES[2], linestyle="--", label=label, **style)
        axes.axvline(
            tree.n_leaves, color=MUTED, linestyle=":", label=f"this tree: {counted(tree.n_leaves, 'leaf', 'leaves')}"
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if (largest := curve.leaves.max()) > 30:
            axes.set_xscale("log")
            axes.xaxis.set(
                major_locator=LogLocator(subs=(1, 2, 5) if largest < 3000 else (1,)), minor_formatter=NullFormatter()
            )
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        if measure == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel="leaves", ylabel=measure)
        axes.grid(axis="y", color=GREY, alpha=0.25)
        axes.legend(loc="lower right", frameon=True, edgecolor=PAPER)
    return axes.figure


def confusion_chart(model: Model, table: Table) -> Figure:
    evaluation = evaluate(model, table)
    if (confusion := evaluation.confusion) is None:
        others = "'size' or 'plane'" if isinstance(model, Tree) else "'dependence'"
        raise ModelError(f"A regression model has no confusion matrix. Try the chart {others}.")
    totals = confusion.sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CLASSES])
    confusion, size = confusion[np.ix_(kept, kept)], len(kept)
    shares = confusion / np.maximum(totals[kept, None], 1e-300)
    is_training = isinstance(model, Tree) and Reach(model, table).is_training()
    rows = counted(table.n_rows, "training row" if is_training else "row")
    subtitle = f"Accuracy {share_text(evaluation.score, 1)} on {rows}."
    subtitle += f" The {size} commonest classes." * (size < len(totals))
    side = max(4.8, 1.8 + 0.33 * size)
    with chart(f"Predicted against true {model.schema.target.name}", subtitle, (side + 0.6, side)) as axes:
        colours = [confusion_colour(share, i == j) for (i, j), share in np.ndenumerate(shares)]
        edges = np.arange(size + 1) - 0.5
        axes.pcolormesh(edges, edges, to_rgba_array(colours).reshape(size, size, 4), edgecolors=PAPER, linewidth=1)
        for (i, j), weight in np.ndenumerate(confusion):
            if weight or size <= 8:
                axes.text(
                    j, i, weight_text(weight), ha="center", va="center", size=10 if size <= 6 else 7, in_layout=False
                )
        for axis in axes.xaxis, axes.yaxis:
            name_ticks(axis, [evaluation.classes[index] for index in kept])
        axes.set(xlabel="predicted", ylabel="true", ylim=edges[[-1, 0]], frame_on=False)
    return axes.figure
