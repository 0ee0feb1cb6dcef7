"""hornbeam report"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Model
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import protect


def report(
    model: Model,
    data: Annotated[str | None, "The training table, for distributions, rivals and training errors."] = None,
    *,
    output: Annotated[str, "The HTML file to write."],
    test: Annotated[str | None, "A table of held-out rows, for their errors."] = None,
    sample_weight: Annotated[str | None, "The column of weights that the tree was fitted with."] = None,
    **reading: Any,
) -> None:
    """Write a report on a saved tree: one HTML file that works offline."""
    protect(output, model, data, test, formats=("html", "htm"))
    tree = lone(loaded(model), "hornbeam report", can_pick=False)
    tree.report(output, data, test=test, sample_weight=sample_weight, **reading)
