"""What a model should score on new rows, and what a larger or a smaller one would, in words."""

from hornbeam.show.outcomes import fitted_score_name
from hornbeam.tree.record import Estimate
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, quoted

CEILING, SMALLER = "An ensemble of boosted trees", "Smaller trees"  # the subjects of the head's lines

_MANY_LEAVES, _LEAF_LIMITS = 50, (16, 32)


def measure_text(tree: Tree, estimate: Estimate) -> str:
    """What the estimate's scores are."""
    if estimate.fidelity_to is None:
        return fitted_score_name(tree)
    model = quoted(estimate.fidelity_to)
    return f"agreement with {model}" if tree.is_classifier else f"{fitted_score_name(tree)} against {model}"


def _figure(tree: Tree, score: float) -> str:
    return f"{score:{'.1%' if tree.is_classifier else 'z.3f'}}"


def auc_text(auc: float | None) -> str:
    """What follows a score."""
    return "" if auc is None else f" (AUC {auc:.3f})"


def estimate_text(tree: Tree, estimate: Estimate, nothing: str = "no tree") -> str:
    score = f"{_figure(tree, estimate.score)} ± {_figure(tree, estimate.standard_error)}{auc_text(estimate.auc)}"
    baseline = f"{_figure(tree, estimate.baseline)} with {nothing}"
    return f"Expected {measure_text(tree, estimate)} on new rows: {score}, against {baseline} ({estimate.method})"


def ceiling_lines(tree: Tree, estimate: Estimate) -> list[str]:
    if estimate.ceiling is None:
        return []
    return [f"{CEILING}: {_figure(tree, estimate.ceiling)}{auc_text(estimate.ceiling_auc)} on the same rows"]


def smaller_lines(tree: Tree) -> list[str]:
    """For a tree that is too large to read, what a readable one scores."""
    if tree.n_leaves <= _MANY_LEAVES:
        return []
    scores = {size.leaves: size.score for size in tree.record.sizes if size.score is not None}
    limits: dict[int, int] = {}  # by size, the least limit that gives it
    for limit in _LEAF_LIMITS:
        if fitting := [leaves for leaves in scores if leaves <= limit]:
            limits.setdefault(max(fitting), limit)
    if not limits:
        return []
    listed = ", ".join(f"{_figure(tree, scores[leaves])} at {counted(leaves, 'leaf', 'leaves')}" for leaves in limits)
    limit = min(limits.values())
    return [f"{SMALLER}: {listed}. Ask with max_leaf_nodes={limit} or --max-leaf-nodes {limit}"]
