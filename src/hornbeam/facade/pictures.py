"""Pictures, charts and the report."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hornbeam.data.inputs import labelled_table
from hornbeam.data.table import Table
from hornbeam.errors import OptionError, hint
from hornbeam.facade import attributions
from hornbeam.facade.arguments import ROLES, for_refitting, with_impurities
from hornbeam.files import PathLike
from hornbeam.tree.ensemble import Model
from hornbeam.tree.tree import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hornbeam.show.picture.layout import Picture

OF_ANY_MODEL = ("importances", "confusion", *attributions.CHARTS)
CHARTS = ("tree", "impurity", "gain", "plane", "size", *OF_ANY_MODEL)
_WITH_COLUMNS = ("gain", "plane", *attributions.CHARTS)

Columns = str | Sequence[str] | None


def svg(tree: Tree, table: Table | None, max_leaves: int | None, max_depth: int | None) -> str:
    from hornbeam.show.picture.svg import svg_text

    return svg_text(_picture(tree, table, max_leaves, max_depth))


def check_chart(model: Model, chart: Any, columns: Columns) -> None:
    if not isinstance(chart, str):
        raise OptionError("Name the chart first, as in plot('contributions', data).")
    own = CHARTS if isinstance(model, Tree) else OF_ANY_MODEL
    if chart not in CHARTS:
        raise OptionError(f"There is no chart {chart!r}.{hint(chart, own)}")
    if chart not in own:
        raise OptionError(f"The chart {chart!r} is of a single tree. An ensemble has {', '.join(map(repr, own))}.")
    if columns is not None and chart not in _WITH_COLUMNS:
        takers = ", ".join(repr(name) for name in _WITH_COLUMNS if name in own)
        raise OptionError(f"columns go with the charts {takers}, not with {chart!r}.")


def model_figure(model: Model, chart: str, table: Table | None, columns: Columns) -> "Figure":
    """One of the charts that any model has."""
    from hornbeam.show.charts import scores

    if chart == "importances":
        return scores.importance_chart(model)
    if chart == "confusion":
        return scores.confusion_chart(model, _needed(table, chart))
    return attributions.figure_of(model, chart, table, columns)


def _needed(table: Table | None, chart: str) -> Table:
    if table is None:
        raise OptionError(f"The chart {chart!r} needs data.")
    return table


def figure(
    tree: Tree,
    chart: str,
    table: Table | None,
    columns: Columns,
    node: int,
    max_leaves: int | None,
    max_depth: int | None,
) -> "Figure":
    from hornbeam.explain.reach import Reach
    from hornbeam.explain.search import NodeSearch, Search
    from hornbeam.show.charts import arithmetic, drawing, plane, scores

    if chart == "tree":
        return drawing.tree_chart(_picture(tree, table, max_leaves, max_depth))
    if chart == "impurity":
        return arithmetic.impurity_chart()
    if chart in OF_ANY_MODEL:
        return model_figure(tree, chart, table, columns)
    if chart == "size":
        return scores.size_chart(with_impurities(tree), table)
    table = _needed(table, chart)
    if chart == "gain":
        return arithmetic.gain_chart(NodeSearch(Search(Reach(tree, table)), node), *_indices(tree, columns, 1))
    return plane.plane_chart(tree, table, *_indices(tree, columns, 2))


def report(tree: Tree, path: PathLike, data: Any, y: Any, test: Any, reading: dict[str, Any]) -> None:
    from hornbeam.show.report import write_report

    sources = [source for source in (data, test) if isinstance(source, str | os.PathLike)]
    if os.path.isfile(path) and any(os.path.isfile(s) and os.path.samefile(s, path) for s in sources):
        raise OptionError(f"The report would overwrite the table {os.fspath(path)}. Name another file.")
    table = None if data is None else for_refitting(tree, data, y, reading)
    held_out = None
    if test is not None:
        # Groups, and values that were given for the training rows, do not fit the test's.
        unfit = [name for name in ROLES if name == "groups" or not isinstance(reading.get(name), str)]
        keywords = {name: value for name, value in reading.items() if name not in unfit}
        test_data, *outcomes = test if isinstance(test, tuple) else (test,)
        keywords.update(zip(("y", "exposure"), outcomes, strict=False))
        held_out = labelled_table(test_data, tree.schema, columns=tree.used_columns, **keywords)
    write_report(path, tree, table, held_out, os.path.basename(data) if isinstance(data, str | os.PathLike) else "")


def _picture(tree: Tree, table: Table | None, max_leaves: int | None, max_depth: int | None) -> "Picture":
    from hornbeam.explain.reach import Reach
    from hornbeam.show.picture.layout import picture_of

    return picture_of(tree, Reach(tree, table) if table else None, max_leaves, max_depth)


def _indices(tree: Tree, names: Columns, count: int) -> list[int]:
    """Of `count` columns, or of none."""
    known = tree.schema.names
    names = [names] if isinstance(names, str) else list(names or ())
    if names and not len(names) == len(set(names)) == count:
        raise OptionError(f"This chart takes {'one column' if count == 1 else 'two different columns'}.")
    for name in names:
        if name not in known:
            raise OptionError(f"The tree has no column {name!r}.{hint(name, known)}")
    return [known.index(name) for name in names]
