"""hornbeam plot"""

import os
from typing import Annotated, Any, Literal

from hornbeam.cli.terminal import emit, protect
from hornbeam.errors import OptionError

ChartName = Literal["tree", "impurity", "gain", "plane", "size", "importances", "confusion"]


def plot(
    model: Annotated[str | None, "A model file. The impurity chart needs none."] = None,
    data: Annotated[str | None, "A table with the target: needed for gain, plane and confusion."] = None,
    *,
    chart: Annotated[ChartName, "What to draw."] = "tree",
    output: Annotated[str | None, "An .svg, .png or .pdf file. Without it, SVG goes to standard output."] = None,
    columns: Annotated[list[str] | None, "The column for gain, or the two for plane."] = None,
    node: Annotated[int, "The node for gain."] = 0,
    max_leaves: Annotated[int | None, "Fold the tree's picture to this many leaves; by default 60."] = None,
    max_depth: Annotated[int | None, "Fold the tree's picture below this depth."] = None,
    **reading: Any,
) -> None:
    """Draw a saved tree, or a chart about it."""
    from hornbeam.api import load

    kind = "svg" if output in (None, "-") else os.path.splitext(output or "")[1][1:].lower()
    if kind not in ("svg", "png", "pdf"):
        raise OptionError(f"The output's name must end in .svg, .png or .pdf, unlike {output}.")
    if model is None and chart != "impurity":
        raise OptionError(f"The chart {chart!r} needs a model. See hornbeam plot --help.")
    protect(output, model, data)
    tree, limits = model and load(model), {"max_leaves": max_leaves, "max_depth": max_depth}
    if tree and chart == "tree" and kind == "svg" and columns is None:
        emit(tree.to_svg(data, **limits, **reading), output)
        return

    from hornbeam.show.charts.arithmetic import impurity_chart
    from hornbeam.show.charts.frame import rendered

    figure = tree.plot(chart, data, columns=columns, node=node, **limits, **reading) if tree else impurity_chart()
    emit(rendered(figure, kind), output)
