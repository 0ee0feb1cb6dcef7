"""What the exports say of a model, and how large a one they take."""

from hornbeam.errors import ModelError
from hornbeam.tree.ensemble import Model, TreeEnsemble
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

MOST_TABULATED = 5_000_000  # splits, in the tables of a Python module or an ONNX model


def kind_text(model: Model) -> str:
    """Such as `a decision tree` or `a forest of 100 trees`."""
    if isinstance(model, Tree):
        return "a decision tree"
    if model.method == "forest":
        return f"a forest of {counted(len(model.trees), 'tree')}"
    return counted(len(model.trees), "boosted tree")


def check_size(ensemble: TreeEnsemble, size: int, most: int, language: str, unit: str = "splits") -> None:
    if size > most:
        others = ", or export to Python or ONNX" * (most < MOST_TABULATED)
        raise ModelError(
            f"In {language}, {kind_text(ensemble)} would take at least {size:,} {unit}, and the most is {most:,}. "
            "Refit with fewer trees (n_estimators, --n-estimators) or smaller ones "
            f"(max_leaf_nodes, --max-leaf-nodes){others}."
        )
