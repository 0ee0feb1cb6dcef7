"""What a tree tells of itself, as frames and text: its sizes, importances, working, stability and so on."""

from typing import TYPE_CHECKING, Any

from hornbeam.data.table import Table
from hornbeam.errors import DataError, OptionError, hint
from hornbeam.explain.importances import importances as shares_of_gain
from hornbeam.facade.arguments import check_whole, with_impurities
from hornbeam.learn.pruning.cost_complexity import size_table
from hornbeam.tree.ensemble import Model
from hornbeam.tree.record import SizePoint
from hornbeam.tree.tree import Tree

if TYPE_CHECKING:
    import polars as pl

    from hornbeam.show.reason_text import Why

_FORMATS = ("text", "markdown")


def sizes(tree: Tree) -> "pl.DataFrame":
    import polars as pl

    points = tree.record.sizes or size_table(with_impurities(tree))
    is_scored = any(point.score is not None for point in points)
    names = [name for name in SizePoint.__struct_fields__ if is_scored or name != "score"]
    schema = {name: int if name == "leaves" else float for name in names}
    return pl.DataFrame([[getattr(point, name) for name in names] for point in points], schema, orient="row")


def importances(model: Model) -> "pl.DataFrame":
    import polars as pl

    frame = pl.DataFrame({"feature": model.schema.names, "importance": shares_of_gain(model)})
    return frame.sort("importance", descending=True, maintain_order=True)


def candidates(tree: Tree, node: int, table: Table) -> "pl.DataFrame":
    from hornbeam.explain.candidates import candidates
    from hornbeam.explain.reach import Reach
    from hornbeam.explain.search import NodeSearch, Search

    return candidates(NodeSearch(Search(Reach(tree, table)), node))


def steps(tree: Tree, node: int, table: Table, format: str, max_nodes: int) -> str:
    from hornbeam.explain.reach import Reach
    from hornbeam.explain.steps import training_search
    from hornbeam.show.steps_text import steps_text

    if format not in _FORMATS:
        raise OptionError(f"format cannot be {format!r}.{hint(format, _FORMATS)}")
    check_whole("max_nodes", max_nodes, 1)
    return steps_text(training_search(Reach(tree, table)), node, max_nodes, format == "markdown")


def stability(tree: Tree, table: Table, resamples: int, depth: int) -> "pl.DataFrame":
    import polars as pl

    from hornbeam.explain.stability import Recurrence, stability

    check_whole("resamples", resamples, 1)
    check_whole("depth", depth, 1)
    schema = zip(Recurrence._fields, (int, str, float, float, str, float), strict=True)
    return pl.DataFrame(stability(tree, table, resamples, depth), dict(schema), orient="row")


def why(tree: Tree, table: Table, row: Any = None) -> "Why":
    from hornbeam.show.reason_text import explained

    if table.n_rows != 1:
        raise DataError(f"why explains one row, and this table has {table.n_rows:,}.")
    return explained(tree, table.features, row)
