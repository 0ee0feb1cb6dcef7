"""How large a model is."""

from hornbeam.tree.ensemble import Model, TreeEnsemble
from hornbeam.tree.tree import Tree


def trees_of(model: Model) -> tuple[Tree, ...]:
    return (model,) if isinstance(model, Tree) else model.trees


def n_leaves(model: Model) -> int:
    return sum(tree.n_leaves for tree in trees_of(model))


def n_rounds(ensemble: TreeEnsemble) -> int:
    """Of boosting; or a forest's trees."""
    return len(ensemble.trees) // (1 if ensemble.method == "forest" else len(ensemble.base))
