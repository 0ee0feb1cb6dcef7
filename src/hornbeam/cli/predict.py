"""hornbeam predict"""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

from hornbeam.cli.arguments import Data, Model, Output
from hornbeam.cli.terminal import protect
from hornbeam.files import replacing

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
    """Write a table's rows as CSV, each with its prediction."""
    from hornbeam.api import load
    from hornbeam.data.inputs import matching_batches
    from hornbeam.data.writing import write_csv
    from hornbeam.errors import OptionError
    from hornbeam.show.rule_text import leaf_rules

    protect(output, model, data)
    tree = load(model)._tree
    if probabilities and not tree.is_classifier:
        raise OptionError("--probabilities is for classes, and this tree predicts amounts.")
    rules = leaf_rules(tree) if why else None
    batches = matching_batches(data, tree.schema, columns=tree.used_columns, **reading)
    results = ((source, _answers(tree, table.features, probabilities, rules)) for source, table in batches)
    with nullcontext(sys.stdout.buffer) if output is None or output == "-" else replacing(output) as stream:
        write_csv(results, stream)


def _answers(tree: "Tree", features: "Features", probabilities: bool, rules: dict[int, str] | None) -> dict[str, Any]:
    from hornbeam.data.cells import Cells
    from hornbeam.data.values import text_of
    from hornbeam.tree.routing import decisions_of, leaves_of, values_of

    target = tree.schema.target
    labels = [repr(label) if isinstance(label, float) else text_of(label) for label in target.classes]
    decisions = decisions_of(tree, features)
    answers = {"prediction": Cells("text", decisions, labels) if labels else Cells("number", decisions)}
    if probabilities:
        for label, shares in zip(labels, values_of(tree, features).T, strict=True):
            answers[f"probability_{label}"] = Cells("number", shares)
    if rules is not None:
        answers["why"] = Cells("text", leaves_of(tree, features), [rules.get(at, "") for at in range(len(tree.nodes))])
    return answers
