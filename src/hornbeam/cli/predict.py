"""hornbeam predict"""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

from hornbeam.cli.arguments import Data, Model, Output
from hornbeam.cli.terminal import protect
from hornbeam.files import replacing
from hornbeam.forks import working_polars

if TYPE_CHECKING:
    from hornbeam.data.table import Features
    from hornbeam.tree.tree import Tree


def predict(
    model: Model,
    data: Data,
    *,
    output: Output = None,
    probabilities: Annotated[bool, "Add a column with each class's probability."] = False,
    why: Annotated[bool, "Add a column with the rule that each row meets."] = False,
    **reading: Any,
) -> None:
    """Write a table's rows, each with its prediction.

    The output is CSV, unless its name ends in .tsv, .parquet or .xlsx.
    """
    working_polars()

    from hornbeam.api import load
    from hornbeam.data.inputs import matching_batches
    from hornbeam.errors import OptionError
    from hornbeam.export.predictions import write_rows
    from hornbeam.show.rule_text import leaf_rules

    protect(output, model, data, formats=("csv", "tsv", "tab", "gz", "parquet", "xlsx"))
    tree = load(model)._tree
    if probabilities and not tree.is_classifier:
        raise OptionError("--probabilities is for classes, and this tree predicts amounts.")
    rules = leaf_rules(tree) if why else None
    batches = matching_batches(data, tree.schema, columns=tree.used_columns, **reading)
    results = ((source, _answers(tree, table.features, probabilities, rules)) for source, table in batches)
    with nullcontext(sys.stdout.buffer) if output is None or output == "-" else replacing(output) as stream:
        write_rows(results, stream, output or "")


def _answers(tree: "Tree", features: "Features", probabilities: bool, rules: dict[int, str] | None) -> dict[str, Any]:
    import polars as pl

    from hornbeam.data.values import text_of
    from hornbeam.tree.routing import decisions_of, leaves_of, values_of

    target = tree.schema.target
    labels = [repr(label) if isinstance(label, float) else text_of(label) for label in target.classes]
    decisions = decisions_of(tree, features)
    if tree.schema.more_targets:
        answers = {f"prediction_{one.name}": pl.Series(decisions[:, at]) for at, one in enumerate(tree.schema.targets)}
    elif labels:
        answers = {"prediction": pl.Series(target.class_array().tolist()).gather(decisions)}
    else:
        answers = {"prediction": pl.Series(decisions)}
    if probabilities:
        for label, shares in zip(labels, values_of(tree, features).T, strict=True):
            answers[f"probability_{label}"] = pl.Series(shares)
    if rules is not None:
        answers["why"] = pl.Series([rules.get(at, "") for at in range(len(tree.nodes))]).gather(
            leaves_of(tree, features)
        )
    return answers
