"""A step's formulas with their numbers filled in, and its verdict in words. `steps` and the report share them."""

import numpy as np

from hornbeam.explain.arithmetic import Arithmetic
from hornbeam.explain.steps import Step
from hornbeam.kernels.records import Array, Stop
from hornbeam.learn.plan import Plan, loss_of
from hornbeam.learn.search.state import AMOUNTS, WEIGHT
from hornbeam.losses.classes import MISCLASSIFICATION
from hornbeam.show.outcomes import by_target, constrained_text, count_parts
from hornbeam.show.picture.captions import amount_caption
from hornbeam.show.stops import STOP_REASONS
from hornbeam.tree.monotonic import Bounds
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, label_text, quoted, share_text

MOST_TERMS = 6  # of a sum; the rest are "…"

_PASSED_OVER = {
    "searched": "the search judges a split by the subtree that it leads to, on a teacher’s answers if it has one",
    "optimal": "the search judges a split by the errors of the best subtrees below it",
    "average": "only columns with at least the average gain may win",
    "drawn": "only some columns, drawn at random, were tried here",
    "part": "the tree was grown on a part of these rows",
    "raised": "pruning can raise a split from further down, where it won on fewer rows",
    "passed": "the tree was edited or imported",
}


def impurity_name(tree: Tree, criterion: str) -> str:
    loss = loss_of(criterion)
    if tree.schema.more_targets:
        return f"{'scaled' if tree.policy.target_weights else 'mean'} {loss.impurity_name}"
    return "error" if loss is MISCLASSIFICATION else loss.impurity_name


def figure(number: float) -> str:
    """Four decimals, or three digits of a small number."""
    if 1e3 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:z.4f}".rstrip("0").rstrip(".") if 1e-2 <= abs(number) < 1e3 else f"{number:z.3g}"


def amount(weight: float) -> str:
    return f"{weight:,.2f}".rstrip("0").rstrip(".") if weight >= 0.1 else f"{weight:.2g}"


def _sum(terms: list[str], sign: str = " + ") -> str:
    return sign.join(terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 2], "…", terms[-1]])


def _entropy_terms(weights: Array) -> str:
    shares = [f"{amount(weight)}/{amount(weights.sum())}" for weight in weights if weight]
    return "−" + _sum([f"{share}·log₂({share})" for share in shares], " − ")


def contents(tree: Tree, arithmetic: Arithmetic, sums: Array) -> str:
    """Such as `5 no, 9 yes`."""
    if not sums[WEIGHT]:
        return "no rows"
    if not tree.is_classifier:
        centres, loss = arithmetic.values(sums).tolist(), tree.loss
        parts = [] if tree.schema.exposure else [counted(sums[WEIGHT], "row")]
        parts += count_parts(tree, sums[WEIGHT], centres[0]) if loss.of_counts else []
        values = by_target(tree, (amount_caption(tree, centre, target) for target, centre in enumerate(centres)))
        return ", ".join([*parts, f"{loss.centre_name} {values}"])
    counts = sums[AMOUNTS:]
    shown = np.arange(len(counts)) if len(counts) <= 3 else np.flatnonzero(counts)
    rest = ""
    if len(shown) > MOST_TERMS:
        shown = np.argsort(-counts, kind="stable")[: MOST_TERMS - 2]
        rest = f", {amount(counts.sum() - counts[shown].sum())} others"
    return ", ".join(f"{amount(counts[i])} {label_text(tree.schema.target.classes[i])}" for i in shown) + rest


def _row_loss(tree: Tree) -> str:
    """What is summed over the rows."""
    targets, formula = tree.schema.targets, tree.loss.formula
    if len(targets) == 1:
        return " exposure·" * bool(tree.schema.exposure) + formula.format(y="y")
    pairs = zip(tree.policy.weights_of(len(targets)), targets, strict=True)
    return f"[{_sum([f'{weight:.4g}·{formula.format(y=quoted(target.name))}' for weight, target in pairs])}]"


def impurity_formula(arithmetic: Arithmetic, sums: Array) -> str:
    tree, counts = arithmetic.tree, sums[AMOUNTS:]
    name, value, total = (
        impurity_name(tree, arithmetic.criterion),
        float(arithmetic.impurity(sums)),
        amount(sums[WEIGHT]),
    )
    if not value:
        return f"{name} = 0"
    if not tree.is_classifier:
        terms = f"Σ{_row_loss(tree)} / {total} = {figure(value * sums[WEIGHT])} / {total}"
    elif name == "entropy":
        terms = _entropy_terms(counts)
    elif name == "Gini":
        terms = "1 − " + _sum([f"({amount(count)}/{total})²" for count in counts if count], " − ")
    else:
        terms = f"1 − {amount(counts.max())}/{total}"
    return f"{name} = {terms} = {figure(value)}"


def gain_formulas(step: Step) -> list[str]:
    """From the branches' impurities to what the split is ranked by."""
    arithmetic, name = step.arithmetic, impurity_name(step.arithmetic.tree, step.arithmetic.criterion)
    known, weights, gain = arithmetic.known, arithmetic.weights[0], float(arithmetic.gains[0])
    total, remaining = amount(known[WEIGHT]), figure(arithmetic.remaining[0])
    pairs = zip(weights, arithmetic.impurity(arithmetic.sums[0]), strict=True)
    terms = [f"{amount(weight)}/{total} × {figure(impurity)}" for weight, impurity in pairs if weight]
    lines = [f"weighted {name} = {_sum(terms)} = {remaining}"]
    fall = f"{figure(float(arithmetic.impurity(known)))} − {remaining}"
    if arithmetic.known_share < 1:
        lines.append(f"without the blanks, the node’s {impurity_formula(arithmetic, known)}")
        fall = f"{total}/{amount(arithmetic.node[WEIGHT])} known × ({fall})"
        weights = np.append(weights, arithmetic.node[WEIGHT] - known[WEIGHT])
    lines.append(f"gain = {fall} = {figure(gain)}")
    if step.own and (price := step.own.price):
        cuts = f"log₂({2 ** (price * arithmetic.node[WEIGHT]):,.0f} cuts)/{amount(arithmetic.node[WEIGHT])}"
        lines.append(
            f"gain after the price of choosing a cut = {figure(gain)} − {cuts} = {figure(gain := gain - price)}"
        )
    if arithmetic.criterion == "gain_ratio" and (information := arithmetic.informations[0]):
        lines.append(f"split information = {_entropy_terms(weights)} = {figure(information)}")
        lines.append(f"gain ratio = {figure(gain)} / {figure(information)} = {figure(gain / information)}")
    return lines


def merit_name(plan: Plan) -> str:
    return "gain ratio" if plan.criterion == "gain_ratio" else "gain"


def limit_remarks(tree: Tree, bounds: Bounds | None, node: int, unbounded: dict[int, float]) -> list[str]:
    """What monotonic constraints ask of a node."""
    if not tree.policy.directions:
        return []

    def written(value: float) -> str:
        return share_text(1 - value if is_reversed else value) if tree.is_classifier else amount_caption(tree, value)

    remarks, subject, is_reversed = [], constrained_text(tree), tree.policy.positive == 0
    sides = ("at most", "at least") if is_reversed else ("at least", "at most")
    ends = zip(sides, (bounds.lower[node], bounds.upper[node]) if bounds else (), strict=False)
    limits = [f"{side} {written(end)}" for side, end in ends if np.isfinite(end)]
    if limits and not tree.is_leaf[node]:
        remarks.append(f"A split on a monotonic column must keep {subject} {' and '.join(limits)} here.")
    if node in unbounded:
        moved = f"from {written(unbounded[node])} to {written(tree.values[node, -1])}"
        remarks.append(f"To keep the tree monotonic, {subject} here is bounded {moved}.")
    return remarks


def verdict(tree: Tree, step: Step, plan: Plan) -> str:
    """Why the node is a leaf, or why it has its split; empty where that is not known."""
    record, merit = tree.nodes[step.node], merit_name(plan)
    if tree.is_leaf[step.node]:
        removed = f", which led to {counted(record['removed'], 'leaf', 'leaves')}" if record["removed"] > 1 else ""
        return f"It is a leaf because {STOP_REASONS[Stop(record['stop'])]}{removed}."
    if step.reason in _PASSED_OVER:
        return (
            f"This passes over the best immediate {merit}, {figure(step.rivals[0].merit)}: {_PASSED_OVER[step.reason]}."
        )
    return {
        "given": "This split was written, edited or imported, not searched for.",
        "best": f"It has the highest {merit}.",
        "tied": f"It ties for the highest {merit}.",
        "first": f"It ties for the highest {merit}, and a tie goes to the first column.",
    }.get(step.reason, "")
