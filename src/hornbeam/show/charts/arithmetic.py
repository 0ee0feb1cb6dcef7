"""Charts of how splits are scored."""

import numpy as np
from matplotlib.figure import Figure

from hornbeam.errors import DataError
from hornbeam.explain.candidates import batches_of
from hornbeam.explain.search import NodeSearch
from hornbeam.learn.plan import loss_of
from hornbeam.learn.scoring import impurities
from hornbeam.show.charts.frame import chart, name_ticks, short, value_ticks
from hornbeam.show.picture.palette import GREY, HUES, INK
from hornbeam.show.working import figure, impurity_name

_MOST_BARS = 15


def impurity_chart() -> Figure:
    shares = np.linspace(0, 1, 401)
    curves = ("entropy", "entropy (bits)", "-"), ("gini", "Gini", "--"), ("misclassification", "misclassification", ":")
    with chart(
        "Impurity of a node with two classes", "Each is 0 for a pure node, and greatest for an even mix."
    ) as axes:
        for (criterion, name, dashes), colour in zip(curves, HUES, strict=False):
            axes.plot(
                shares, impurities(np.c_[shares, 1 - shares], loss_of(criterion)), dashes, c=colour, lw=2.2, label=name
            )
        axes.set(xlabel="share of one class", ylabel="impurity", xlim=(0, 1), ylim=(0, 1.04))
        axes.grid(color=GREY, alpha=0.25)
        axes.legend(loc="lower center")
    return axes.figure


def gain_chart(search: NodeSearch, index: int | None = None) -> Figure:
    """By default the column is the one that the node splits on, or at a leaf the one that would gain most."""
    tree, node = search.search.tree, search.node
    if index is None and not tree.is_leaf[node]:
        index = tree.splits_of(node)[0].column
    if index is None:
        rivals = filter(None, map(search.best_of, search.varying_columns()))
        index = best.split.column if (best := max(rivals, key=lambda rival: rival.gain, default=None)) else 0
    column, batches = tree.schema.columns[index], list(batches_of(search, index))
    if not batches:
        raise DataError(f"Column {column.name!r} has only one value at node {node}, so it has no split to draw.")
    curves = [batch for batch in batches if batch.cuts is not None]
    title = f"Gain of each split of {column.name}"
    subtitle = f"The fall in {impurity_name(tree, search.search.plan.criterion)} at node #{node}."
    if not curves:
        splits = [
            (batch.text(i), batch.arithmetic.gains[i], permitted)
            for batch in batches
            for i, permitted in enumerate(search.permits(batch.arithmetic, batch.direction))
        ]
        texts, lengths, permits = zip(*sorted(splits, key=lambda split: -split[1])[:_MOST_BARS], strict=True)
        subtitle += " Grey ones are ruled out." * (not all(permits))
        subtitle += f" The best {len(texts)} of {len(splits):,}." * (len(texts) < len(splits))
        with chart(title, subtitle, (8.4, 1.3 + 0.3 * len(texts))) as axes:
            bars = axes.barh(range(len(texts)), lengths, 0.68, color=[HUES[0] if one else GREY for one in permits])
            axes.bar_label(bars, map(figure, lengths), padding=4, size=9)
            name_ticks(axes.yaxis, [text.removeprefix(f"{column.name} ") for text in texts], 380)
            axes.set(xticks=[], xlim=(0, 1.2 * lengths[0] or 1), ylim=(len(texts) - 0.5, -0.5))
            axes.spines["bottom"].set_visible(False)
        return axes.figure
    gains = np.array([batch.arithmetic.gains for batch in curves])
    permitted, cuts = np.array([search.permits(batch.arithmetic, batch.direction) for batch in curves]), curves[0].cuts
    assert cuts is not None
    with chart(title, subtitle) as axes:
        names = ["blanks go with the higher values", "blanks go with the lower values"] if len(curves) > 1 else [None]
        style = {"marker": "o" if len(cuts) <= 80 else "", "markersize": 3.5}
        if not permitted.all():
            cause = "by monotonic_cst" if curves[0].direction else "since a branch has only zeros"
            axes.plot(cuts, gains.T, c=GREY, **style)[0].set_label(f"ruled out {cause}")
        for own, colour, name in zip(np.where(permitted, gains, np.nan), HUES, names, strict=False):
            axes.plot(cuts, own, c=colour, label=name, **style)
        if permitted.any():
            side, at = divmod(int(np.where(permitted, gains, -1).argmax()), len(cuts))
            label = f"best: {short(curves[side].text(at), 400)}, gain {figure(gains[side, at])}"
            axes.plot(cuts[at], gains[side, at], "o", c=INK, markersize=9, fillstyle="none", label=label)
        value_ticks(axes.xaxis, column, float(np.ptp(cuts)))
        axes.set(ylabel="gain", ylim=(0, 1.08 * gains.max() or 1))
        axes.grid(axis="y", color=GREY, alpha=0.25)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return axes.figure
