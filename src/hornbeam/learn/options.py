"""The options of a fit, declared once for `hb.fit`, the estimators and the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

ENSEMBLES = ("forest", "boosting")
ALGORITHMS = ("auto", "greedy", "cart", "c4.5", "id3", *ENSEMBLES)
CRITERIA = ("gini", "entropy", "gain_ratio", "misclassification", "squared_error", "poisson", "absolute_error")
ALIASES = {"log_loss": "entropy", "friedman_mse": "squared_error"}  # scikit-learn's other names for criteria
SEARCHES = ("greedy", "lookahead", "optimal")
SPLITS = ("binary", "multiway", "oblique")
MISSING = ("learn", "surrogate", "fractional", "branch", "impute", "drop")
PRUNERS = ("none", "cv", "cv-1se", "cost-complexity", "pessimistic", "reduced-error", "early-stopping")


_TREE = ("tree",)
_EVERY_MODEL = (*_TREE, *ENSEMBLES)


def _option(
    group: str, text: str, choices: tuple[str, ...] = (), default: Any = None, of: tuple[str, ...] = _EVERY_MODEL
) -> Any:
    """`of` has the kinds of model that take it."""
    return field(default=default, metadata={"group": group, "help": text, "choices": choices, "of": of})


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """An option left at None takes the value that `algorithm` presets."""

    algorithm: str = _option("Method", "A preset of the other options.", ALGORITHMS, "auto")
    task: str | None = _option("Method", "By default it follows from the target.", ("classification", "regression"))
    criterion: str | None = _option("Method", "How a split is scored.", CRITERIA)
    search: str | None = _option(
        "Method", "Take each best split, look further, or find the least error.", SEARCHES, of=_TREE
    )
    splits: str | None = _option(
        "Method", "Two branches, a branch per level, or two that may test a weighted sum of columns.", SPLITS, of=_TREE
    )
    leaf_model: str | None = _option(
        "Method", "One value in each leaf, or a short formula.", ("constant", "linear"), of=_TREE
    )
    intervals: int | Mapping[str, Sequence[float]] | None = _option(
        "Method", "Split numbers into this many equally full intervals, or at given edges per column.", of=_TREE
    )
    missing: str | None = _option("Method", "What becomes of blanks.", MISSING)
    max_features: int | float | str | None = _option(
        "Method", "Columns drawn at each node: a count, a share, sqrt or log2."
    )
    monotonic_cst: Mapping[str, int] | Sequence[int] | None = _option(
        "Method", "By column: 1 where the prediction may only rise with it, and -1 where it may only fall."
    )
    start: Any = _option(
        "Method", "A tree, its text or a file of either, whose splits are kept and grown further.", of=_TREE
    )

    max_depth: int | None = _option("Size", "The most splits between the root and a leaf.")
    max_leaf_nodes: int | None = _option("Size", "The most leaves; the best splits come first.")
    max_terms: int | None = _option("Size", "With linear leaves, the most splits and coefficients together.", of=_TREE)
    min_samples_split: int | float | None = _option("Size", "The rows, or share of rows, that a node needs to split.")
    min_samples_leaf: int | float | None = _option("Size", "The rows, or share of rows, that a leaf needs.")
    min_weight_fraction_leaf: float | None = _option(
        "Size", "The share of all the weight that a leaf needs.", of=(*_TREE, "forest")
    )
    min_impurity_decrease: float | None = _option("Size", "The gain, times the node's share, that a split needs.")
    significance: float | None = _option("Size", "The corrected p-value that a split must be below.", of=_TREE)
    prune: str | None = _option("Size", "How the grown tree is cut back.", PRUNERS, of=_TREE)
    cp: float | None = _option("Size", "The price of a leaf, as a share of the lone leaf's errors.", of=_TREE)
    ccp_alpha: float | None = _option("Size", "The price of a leaf, in impurity.", of=_TREE)
    confidence: float | None = _option("Size", "Pessimistic pruning's confidence; less prunes more.", of=_TREE)
    cv: Any = _option(
        "Size", "The number of folds; from Python also a splitter, (train, test) pairs or a fold per row."
    )

    n_estimators: int | None = _option(
        "Ensembles", "A forest's trees, or boosting's rounds, which validation chooses by default.", of=ENSEMBLES
    )
    learning_rate: float | None = _option("Ensembles", "The share of each step that boosting takes.", of=("boosting",))
    subsample: float | None = _option("Ensembles", "The share of the rows drawn for each round.", of=("boosting",))
    l2_regularization: float | None = _option(
        "Ensembles", "Imagined weight that pulls each boosted leaf toward 0.", of=("boosting",)
    )
    splitter: str | None = _option(
        "Ensembles", "Try every cut of a column, or a few at random.", ("best", "random"), of=("boosting",)
    )
    max_bins: int | None = _option("Ensembles", "The most bins that a column of numbers is cut into.", of=ENSEMBLES)
    bootstrap: bool | None = _option("Ensembles", "Whether each tree of a forest draws its rows.", of=("forest",))
    max_samples: int | float | None = _option(
        "Ensembles", "The rows, or share of rows, that each tree of a forest draws.", of=("forest",)
    )

    scoring: str | None = _option(
        "Classes",
        "What the default tree is for: good probabilities, or the smallest tree for labels alone.",
        ("log_loss", "accuracy"),
        of=_TREE,
    )
    positive: str | bool | int | float | None = _option(
        "Classes", "The class of interest; by default the rarer of two."
    )
    class_weight: Mapping[Any, float] | str | None = _option("Classes", "A weight per class, or balanced.")
    priors: Mapping[Any, float] | None = _option("Classes", "Each class's share among the rows to be predicted.")
    costs: Mapping[Any, Any] | None = _option(
        "Classes", "The cost of missing each class, or of each mistake as {true: {predicted: cost}}."
    )
    shrink: float | None = _option(
        "Classes", "Imagined rows that pull a leaf's estimate toward its parent's.", of=_TREE
    )

    ignore: Sequence[str] | None = _option("Columns", "Columns to leave out.")
    categorical: Sequence[str] | None = _option("Columns", "Columns whose numbers are codes, not amounts.")
    ordered: Mapping[str, Sequence[str]] | None = _option("Columns", "Columns' levels, from least to greatest.")

    n_jobs: int | None = _option("Running", "Threads to use; by default every core. The tree does not depend on it.")
    random_state: Any = _option("Running", "The seed of folds and drawn columns; by default 0.")
