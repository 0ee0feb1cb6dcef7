"""Pictures, charts and the report."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hornbeam.data.table import Table
from hornbeam.errors import OptionError, hint
from hornbeam.facade.base import Base
from hornbeam.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hornbeam.show.picture.layout import Picture

CHARTS = ("tree", "impurity", "gain", "plane", "size", "importances", "confusion")


class Pictures(Base):
    def to_svg(
        self,
        data: Any = None,
        y: Any = None,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        **reading: Any,
    ) -> str:
        """The tree as a picture. With data, each split shows its column's distribution.

        What does not fit in `max_leaves` and `max_depth` is folded, lightest first: by default 60 leaves and depth 10.
        """
        from hornbeam.show.picture.svg import svg_text

        return svg_text(self._picture(self._given(data, y, False, reading), max_leaves, max_depth))

    def _repr_svg_(self) -> str:
        return self.to_svg(max_leaves=32, max_depth=7)  # a notebook shrinks a picture to the width of its cell

    def plot(
        self,
        chart: str = "tree",
        data: Any = None,
        y: Any = None,
        *,
        columns: str | Sequence[str] | None = None,
        node: int = 0,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        **reading: Any,
    ) -> "Figure":
        """A matplotlib figure: "tree", "impurity", "gain", "plane", "size", "importances" or "confusion".

        "gain" takes one of `columns` and a `node`, and "plane" two columns. They and "confusion" need data.
        """
        from hornbeam.explain.reach import Reach
        from hornbeam.explain.search import NodeSearch, Search
        from hornbeam.show.charts import arithmetic, drawing, plane, scores

        if not isinstance(chart, str):
            raise OptionError("Name the chart first, as in tree.plot('tree', data).")
        if chart not in CHARTS:
            raise OptionError(f"There is no chart {chart!r}.{hint(chart, CHARTS)}")
        if columns is not None and chart not in ("gain", "plane"):
            raise OptionError(f"columns go with the charts 'gain' and 'plane', not with {chart!r}.")
        tree, table = self._tree, self._given(data, y, chart in ("gain", "plane"), reading)
        if chart == "tree":
            return drawing.tree_chart(self._picture(table, max_leaves, max_depth))
        if chart == "impurity":
            return arithmetic.impurity_chart()
        if chart == "importances":
            return scores.importance_chart(tree)
        if chart == "size":
            return scores.size_chart(tree, table)
        if table is None:
            raise OptionError(f"The chart {chart!r} needs data.")
        if chart == "confusion":
            return scores.confusion_chart(tree, table)
        if chart == "gain":
            return arithmetic.gain_chart(
                NodeSearch(Search(Reach(tree, table)), self._node(node)), *self._columns(columns, 1)
            )
        return plane.plane_chart(tree, table, *self._columns(columns, 2))

    def report(self, path: PathLike, data: Any = None, y: Any = None, *, test: Any = None, **reading: Any) -> None:
        """Write one HTML file that works offline. `data` is the training table, and `test` holds held-out rows.

        `test` is a table with the target among its columns, or a pair (X, y).
        """
        from hornbeam.show.report import write_report

        sources = [source for source in (data, test) if isinstance(source, str | os.PathLike)]
        if os.path.isfile(path) and any(os.path.isfile(s) and os.path.samefile(s, path) for s in sources):
            raise OptionError(f"The report would overwrite the table {os.fspath(path)}. Name another file.")
        table = None if data is None else self._for_refitting(data, y, reading)
        reading.pop("groups", None)
        if not isinstance(reading.get("sample_weight"), str):
            reading.pop("sample_weight", None)  # values for the training rows do not fit the test's
        test_data, test_y = test if isinstance(test, tuple) else (test, None)
        name = os.path.basename(data) if isinstance(data, str | os.PathLike) else ""
        write_report(path, self._tree, table, self._given(test_data, test_y, False, reading), name)

    def _given(self, data: Any, y: Any, every_column: bool, reading: dict[str, Any]) -> Table | None:
        return None if data is None else self._labelled(data, y, every_column=every_column, **reading)

    def _picture(self, table: Table | None, max_leaves: int | None, max_depth: int | None) -> "Picture":
        from hornbeam.explain.reach import Reach
        from hornbeam.show.picture.layout import picture_of

        return picture_of(self._tree, Reach(self._tree, table) if table else None, max_leaves, max_depth)

    def _columns(self, names: str | Sequence[str] | None, count: int) -> list[int]:
        """The indices of `count` columns, or of none."""
        known = self._tree.schema.names
        names = [names] if isinstance(names, str) else list(names or ())
        if names and not len(names) == len(set(names)) == count:
            raise OptionError(f"This chart takes {'one column' if count == 1 else 'two different columns'}.")
        for name in names:
            if name not in known:
                raise OptionError(f"The tree has no column {name!r}.{hint(name, known)}")
        return [known.index(name) for name in names]
