"""hornbeam show"""

from typing import TYPE_CHECKING, Annotated

from hornbeam.cli.arguments import Member, Model
from hornbeam.cli.models import loaded, lone
from hornbeam.cli.terminal import emit
from hornbeam.notices import log

if TYPE_CHECKING:
    from hornbeam.facade.decision_tree import DecisionTree
    from hornbeam.facade.ensemble import Ensemble

_SCREENFUL = 60  # nodes


def show(
    model: Model,
    *,
    full: Annotated[bool, "Print every node, and every level of long lists."] = False,
    depth: Annotated[int | None, "Print down to this depth."] = None,
    tree: Member = None,
) -> None:
    """Print a saved tree, or the summary of an ensemble."""
    saved = loaded(model, tree)
    if full or depth is not None:
        print_tree(lone(saved, "--full" if full else "--depth"), "add --full", full=full, depth=depth)
    else:
        print_model(saved, "add --full")


def print_model(model: "DecisionTree | Ensemble", advice: str, *, full: bool = False) -> None:
    from hornbeam.facade.ensemble import Ensemble

    if isinstance(model, Ensemble):
        emit(str(model))
    else:
        print_tree(model, advice, full=full)


def print_tree(tree: "DecisionTree", advice: str, *, full: bool = False, depth: int | None = None) -> None:
    """A big tree is folded to its top levels, and `advice` then says how to see the rest."""
    if depth is None and not full:
        depth = max(1, sum(level.stop <= _SCREENFUL for level in tree._tree.by_depth) - 1)
    emit(tree.to_text(full=full, max_depth=depth))
    if depth is not None and depth < tree.depth:
        log.info(f"The tree is folded below depth {depth}. To see it all: {advice}")
