"""What the exports say of a model, and how large a one they take."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from hornbeam.errors import ModelError
from hornbeam.tree.ensemble import Model, TreeEnsemble
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

MOST_TABULATED = 5_000_000  # splits, in the tables of a Python module or an ONNX model


def kind_text(model: Model) -> str:
    """Such as `a decision tree` or `a forest of 100 trees`."""
    if isinstance(model, Tree):
        return "a decision tree" + " with linear leaves" * bool(model.formulas)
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


def leaf_formulas(tree: Tree, most: int, language: str) -> Iterator[tuple[int, float, list[tuple[int, float]]]]:
    """Each linear leaf, its intercept, and each column and coefficient that holds for it, in the order of adding."""
    formulas = tree.linear
    size = int(tree.summed_up(np.ones(len(tree.nodes), int))[formulas.terms["node"]].sum())
    if size > most:
        raise ModelError(f"In {language}, the leaves' formulas would take {size:,} terms, and the most is {most:,}.")
    for leaf in np.flatnonzero(tree.is_leaf).tolist():
        terms = formulas.terms[formulas.along(tree.path(leaf))]
        yield leaf, float(formulas.intercepts[leaf]), terms[["column", "coefficient"]].tolist()


def signed(terms: Iterable[tuple[str, float]], number: Callable[[float], str]) -> str:
    """Such as ` - 2.5 * width + 2 * height`, which is to follow a first operand."""
    return "".join(f" {'-' if weight < 0 else '+'} {number(abs(weight))} * {factor}" for factor, weight in terms)
