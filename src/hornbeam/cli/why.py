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
    """Explain one prediction, and what would change it."""
    import numpy as np

    from hornbeam.api import load
    from hornbeam.show.reason_text import explained

    if (data is None) == (values is None) or data is None and row is not None:
        raise OptionError("Give a table and --row N, or else --values NAME=VALUE,...")
    tree = load(model)
    if values is not None:
        known = {
            name.casefold() for name in (*tree.features, *(outcome.name for outcome in tree._tree.schema.outcomes))
        }
        for name in values:
            if name.casefold() not in known:
                raise OptionError(f"The tree has no column {name!r}.{hint(name, tree.features)}")
        emit(str(tree.why(values, **reading)))
        return
    table = tree._table(data, **reading)
    if not (table.n_rows == 1 if row is None else 1 <= row <= table.n_rows):
        raise OptionError(f"The table has {table.n_rows:,} rows. Choose one with --row, counting from 1.")
    emit(str(explained(tree._tree, table.features.take(np.array([(row or 1) - 1])))))
