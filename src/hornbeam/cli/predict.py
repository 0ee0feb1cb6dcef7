"""hornbeam predict"""

import sys
from contextlib import nullcontext
from typing import Annotated, Any

from hornbeam.cli.arguments import Data, Model, Output
from hornbeam.cli.terminal import protect
from hornbeam.files import replacing
from hornbeam.forks import working_polars


def predict(
    model: Model,
    data: Data,
    *,
    output: Output = None,
    probabilities: Annotated[bool, "Add a column with each class's probability."] = False,
    why: Annotated[bool, "Add a column with the rule that each row meets, or an ensemble's main reasons."] = False,
    contributions: Annotated[bool, "Add each column's SHAP value, and the base value."] = False,
    **reading: Any,
) -> None:
    """Write a table's rows, each with its prediction.

    The output is CSV, unless its name ends in .tsv, .parquet or .xlsx.
    """
    working_polars()

    from hornbeam.api import load
    from hornbeam.cli.added_columns import AddedColumns
    from hornbeam.data.inputs import matching_batches
    from hornbeam.errors import OptionError
    from hornbeam.export.predictions import write_rows
    from hornbeam.facade.arguments import refuse_partitions
    from hornbeam.tree.ensemble import TreeEnsemble

    protect(output, model, data, formats=("csv", "tsv", "tab", "gz", "parquet", "xlsx"))
    fitted = load(model)._model
    if isinstance(fitted, TreeEnsemble):
        refuse_partitions(fitted.method, data, None)
    if probabilities and not fitted.is_classifier:
        raise OptionError("--probabilities is for classes, and this model predicts amounts.")
    added = AddedColumns(fitted, probabilities=probabilities, contributions=contributions, why=why)
    batches = matching_batches(data, fitted.schema, columns=fitted.used_columns, **reading)
    results = ((source, added.of(table)) for source, table in batches)
    with nullcontext(sys.stdout.buffer) if output is None or output == "-" else replacing(output) as stream:
        write_rows(results, stream, output or "")
