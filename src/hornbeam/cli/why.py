"""hornbeam why"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Model
from hornbeam.cli.terminal import emit
from hornbeam.errors import OptionError, hint


def why(
    model: Model,
    data: Annotated[str | None, "A table that holds the row."] = None,
    *,
    row: Annotated[int | None, "Which row of the table, counted from 1 below the header."] = None,
    values: Annotated[dict[str, str] | None, "The row itself, as age=41,sex=female. Write age= for a blank."] = None,
    **reading: Any,
) -> None:
    """Explain one prediction, by its path or by each column's part."""
    import numpy as np

    from hornbeam.api import load
    from hornbeam.facade import accounts, attributions
    from hornbeam.tree.tree import Tree

    if (data is None) == (values is None) or data is None and row is not None:
        raise OptionError("Give a table and --row N, or else --values NAME=VALUE,...")
    saved = load(model)
    if values is not None:
        known = {
            name.casefold() for name in (*saved.features, *(outcome.name for outcome in saved._model.schema.outcomes))
        }
        for name in values:
            if name.casefold() not in known:
                raise OptionError(f"The model has no column {name!r}.{hint(name, saved.features)}")
        emit(str(saved.why(values, **reading)))
        return
    table = saved._table(data, **reading)
    if not (table.n_rows == 1 if row is None else 1 <= row <= table.n_rows):
        raise OptionError(f"The table has {table.n_rows:,} rows. Choose one with --row, counting from 1.")
    fitted, chosen = saved._model, table.take(np.array([(row or 1) - 1]))
    emit(str(accounts.why(fitted, chosen) if isinstance(fitted, Tree) else attributions.why_of(fitted, chosen)))
