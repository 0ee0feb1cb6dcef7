"""hornbeam rules"""

from typing import Annotated, Any

from hornbeam.cli.arguments import Member, Model, Output
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import emit, protect


def rules(
    model: Model,
    data: Annotated[str | None, "A table with the target, on which the rules are measured or simplified."] = None,
    *,
    simplify: Annotated[bool, "Make a short ordered list from the training table."] = False,
    full: Annotated[bool, "Spell out every level, blank and surrogate."] = False,
    tree: Member = None,
    output: Output = None,
    **reading: Any,
) -> None:
    """Print a tree as if-then rules."""
    protect(output, model, data, formats=("txt",))
    chosen = lone(loaded(model, tree), "hornbeam rules")
    emit(chosen.rules(data, simplify=simplify, **reading).to_text(full=full), output)
