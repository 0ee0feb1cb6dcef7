"""hornbeam steps"""

from typing import Annotated, Any, Literal

from hornbeam.cli.arguments import Model, Output
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import emit, protect


def steps(
    model: Model,
    data: Annotated[str, "The table that the tree was fitted on."],
    *,
    output: Output = None,
    format: Annotated[Literal["text", "markdown"] | None, "By default text, unless the output ends in .md."] = None,
    node: Annotated[int, "Start at this node."] = 0,
    max_nodes: Annotated[int, "Tell at most this many nodes, the nearest first."] = 100,
    sample_weight: Annotated[str | None, "The column of weights that the tree was fitted with."] = None,
    **reading: Any,
) -> None:
    """Tell how a saved tree grew, with each split's arithmetic."""
    protect(output, model, data, formats=("txt",) if format == "text" else ("md", "txt"))
    format = format or ("markdown" if output and output.lower().endswith((".md", ".markdown")) else "text")
    tree = lone(loaded(model), "hornbeam steps", can_pick=False)
    emit(
        tree.steps(data, format=format, node=node, max_nodes=max_nodes, sample_weight=sample_weight, **reading), output
    )
