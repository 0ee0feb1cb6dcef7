"""The model that a command is about: a file's own, or one tree of its ensemble."""

from typing import TYPE_CHECKING

from hornbeam.errors import OptionError

if TYPE_CHECKING:
    from hornbeam.facade.decision_tree import DecisionTree
    from hornbeam.facade.ensemble import Ensemble


def loaded(path: str, member: int | None = None) -> "DecisionTree | Ensemble":
    """`member` is the value of --tree."""
    from hornbeam.api import load
    from hornbeam.facade.ensemble import Ensemble

    model = load(path)
    if member is None:
        return model
    if not isinstance(model, Ensemble):
        raise OptionError(f"--tree picks one tree of an ensemble, and {path} holds a single tree.")
    if not 0 <= member < len(model.trees):
        raise OptionError(f"There is no tree {member}. Those of {path} are numbered from 0 to {len(model.trees) - 1}.")
    return model.trees[member]


def lone(model: "DecisionTree | Ensemble", what: str, *, can_pick: bool = True) -> "DecisionTree":
    """The model, for a command or flag that needs a single tree. `can_pick` says whether the command has --tree."""
    from hornbeam.facade.ensemble import Ensemble

    if isinstance(model, Ensemble):
        remedy = " Pick one of its trees with --tree N." * can_pick
        raise OptionError(f"{what} needs a single tree, and this model is an ensemble ({model.algorithm}).{remedy}")
    return model
