"""hornbeam fit"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Data
from hornbeam.cli.show import print_tree


def fit(
    data: Data,
    *,
    target: Annotated[str, "The column to predict."],
    output: Annotated[str | None, "Save the model to this file."] = None,
    report: Annotated[str | None, "Write a report to this HTML file."] = None,
    full: Annotated[bool, "Print the whole tree, however big."] = False,
    sample_weight: Annotated[str | None, "A column that holds each row's weight."] = None,
    groups: Annotated[str | None, "A column whose equal values stay in one fold, such as a customer's id."] = None,
    **options: Any,
) -> None:
    """Learn a tree from a table, and print it."""
    from hornbeam import api

    tree = api.fit(data, target, sample_weight=sample_weight, groups=groups, **options)
    if output is not None:
        tree.save(output)
    print_tree(tree, "Add --full to see it all.", full=full)
