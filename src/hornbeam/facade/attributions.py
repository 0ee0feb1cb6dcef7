"""What a model's contributions tell: an ensemble's reasons, and the charts of contributions and dependence."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hornbeam.data.table import Table
from hornbeam.errors import DataError, OptionError, hint
from hornbeam.tree.ensemble import Model, TreeEnsemble

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hornbeam.show.contribution_text import EnsembleWhy

CHARTS = ("contributions", "dependence")

_MOST_COLUMNS = {"contributions": 40, "dependence": 12}


def why_of(ensemble: TreeEnsemble, table: Table, row: Any = None) -> "EnsembleWhy":
    """`row` is the table's one row as the user passed it. If that is a dict, it tells what an unseen level was."""
    from hornbeam.show.contribution_text import explained

    if table.n_rows != 1:
        raise DataError(f"why explains one row, and this table has {table.n_rows:,}.")
    return explained(ensemble, table.features, row if isinstance(row, Mapping) else {})


def reasons_of(ensemble: TreeEnsemble, table: Table) -> list[str]:
    """For each row, the few columns that push most toward its answer."""
    from hornbeam.show.contribution_text import reason_lines

    return reason_lines(ensemble, table.features)


def figure_of(model: Model, chart: str, table: Table | None, columns: str | Sequence[str] | None = None) -> "Figure":
    """The table needs no target, but must hold any of `columns` that the model does not use."""
    from hornbeam.show.charts.contributions import summary_chart, waterfall_chart
    from hornbeam.show.charts.dependence import dependence_chart

    if chart not in CHARTS:
        raise OptionError(f"There is no chart {chart!r}.{hint(chart, CHARTS)}")
    if table is None or not table.n_rows:
        raise OptionError(f"The chart {chart!r} needs data.")
    indices = _indices(model, columns)
    if len(indices) > _MOST_COLUMNS[chart]:
        raise OptionError(f"The chart {chart!r} takes at most {_MOST_COLUMNS[chart]} columns.")
    if chart == "dependence":
        return dependence_chart(model, table, indices)
    if table.n_rows > 1:
        return summary_chart(model, table, indices)
    if indices:
        raise OptionError("The chart of one row's contributions sums over every column, so it takes no columns.")
    return waterfall_chart(model, table)


def _indices(model: Model, columns: str | Sequence[str] | None) -> list[int]:
    known = model.schema.names
    names = [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)
    for name in names:
        if name not in known:
            raise OptionError(f"The model has no column {name!r}.{hint(str(name), known)}")
    return [known.index(name) for name in dict.fromkeys(names)]
