"""hornbeam plot"""

import os
from typing import Annotated, Any, Literal

from hornbeam.cli.arguments import Member
from hornbeam.cli.flags import flag_of
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import emit, protect
from hornbeam.errors import OptionError

ChartName = Literal[
    "tree", "impurity", "gain", "plane", "size", "importances", "confusion", "contributions", "dependence"
]


def plot(
    model: Annotated[str | None, "A model file. The impurity chart needs none."] = None,
    data: Annotated[
        str | None, "A table: with the target for gain, plane and confusion; any for contributions and dependence."
    ] = None,
    *,
    chart: Annotated[ChartName | None, "What to draw: by default the tree, or an ensemble's importances."] = None,
    output: Annotated[str | None, "An .svg, .png or .pdf file. Without it, SVG goes to standard output."] = None,
    columns: Annotated[
        list[str] | None, "The column for gain, the two for plane, or any for contributions and dependence."
    ] = None,
    node: Annotated[int | None, "The node for gain; by default the root."] = None,
    max_leaves: Annotated[int | None, "Fold the tree's picture to this many leaves; by default 60."] = None,
    max_depth: Annotated[int | None, "Fold the tree's picture below this depth."] = None,
    tree: Member = None,
    **reading: Any,
) -> None:
    """Draw a saved tree, or a chart about a model."""
    from hornbeam.facade.decision_tree import DecisionTree
    from hornbeam.facade.pictures import OF_ANY_MODEL

    kind = "svg" if output in (None, "-") else os.path.splitext(output or "")[1][1:].lower()
    if kind not in ("svg", "png", "pdf"):
        raise OptionError(f"The output's name must end in .svg, .png or .pdf, unlike {output}.")
    if model is None and chart != "impurity":
        raise OptionError(f"The chart {chart or 'tree'!r} needs a model. See hornbeam plot --help.")
    protect(output, model, data)
    saved = None if model is None else loaded(model, tree)
    if isinstance(saved, DecisionTree) and chart in (None, "tree") and kind == "svg" and columns is None:
        emit(saved.to_svg(data, max_leaves=max_leaves, max_depth=max_depth, **reading), output)
        return

    from hornbeam.show.charts.arithmetic import impurity_chart
    from hornbeam.show.charts.frame import rendered

    if saved is None:
        emit(rendered(impurity_chart(), kind), output)
        return
    of_a_tree: dict[str, Any] = {"node": node, "max_leaves": max_leaves, "max_depth": max_depth}
    given = {name: value for name, value in of_a_tree.items() if value is not None}
    for what in [f"The chart {chart!r}"] * (chart not in (None, *OF_ANY_MODEL)) + [*map(flag_of, given)]:
        lone(saved, what)
    usual = "tree" if isinstance(saved, DecisionTree) else "importances"
    emit(rendered(saved.plot(chart or usual, data, columns=columns, **given, **reading), kind), output)
