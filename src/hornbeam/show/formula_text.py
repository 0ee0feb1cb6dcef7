"""Linear leaves in words, which `formula_parser.py` reads back. The numbers are the stored ones."""

from collections.abc import Iterable

from hornbeam.show.outcomes import class_text, decision_text, error_text
from hornbeam.tree.linear import even_odds
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import coefficient_text, factor_text, quoted, share_text, signed_text

ADDS, ABOVE = "every leaf below adds", "+ terms above"
LOG_RATE, LOG_ODDS = "log rate", "log-odds of"
ADDING = "The terms above a leaf are those that the nodes on its path add, from the nearest up."
LINKS = {
    "log": "The rate is exp(log rate).",
    "logit": "The odds are exp(log-odds), and the probability is odds / (1 + odds).",
}


def margin_name(tree: Tree) -> str:
    """What a formula gives: `price`, `log rate` or `log-odds of bad`."""
    if tree.is_classifier:
        return f"{LOG_ODDS} {decision_text(tree, tree.linear.of_class)}"
    return LOG_RATE if tree.link == "log" else quoted(tree.schema.target.name)


def term_texts(tree: Tree, terms: Iterable[int]) -> list[str]:
    """Each with its sign, such as `− 480 × age`."""
    records, columns = tree.linear.terms, tree.schema.columns
    return [signed_text(records["coefficient"][at], factor_text(columns[records["column"][at]].name)) for at in terms]


def formula_parts(tree: Tree, leaf: int, *, whole: bool = False) -> list[str]:
    """`price = 41,200`, the leaf's own terms and a reminder of any others; or if `whole`, all that hold for it."""
    formulas = tree.linear
    along = formulas.along(tree.path(leaf))
    terms = along if whole else formulas.at(leaf)
    parts = [f"{margin_name(tree)} = {coefficient_text(formulas.intercepts[leaf])}", *term_texts(tree, terms)]
    return parts + [ABOVE] * (len(terms) < len(along))


def formula_text(tree: Tree, leaf: int, *, whole: bool = False) -> str:
    return " ".join(formula_parts(tree, leaf, whole=whole))


def shared_terms(tree: Tree, node: int) -> list[str]:
    """Those of a split, if it has any."""
    return term_texts(tree, tree.formulas.at(node)) if tree.formulas and not tree.is_leaf[node] else []


def label_line(tree: Tree) -> str:
    own, costs = tree.linear.of_class, tree.policy.costs
    passing = "exceed" if own else "reach"  # a tie gives the first class
    test = f"log-odds {passing} 0"
    if costs:
        odds = " to ".join(map(coefficient_text, (costs[1 - own][own], costs[own][1 - own])))
        test = f"odds {passing} {odds} (log-odds of about {coefficient_text(round(even_odds(tree), 4))})"
    return (
        f"The prediction is {decision_text(tree, own)} where the {test}, and otherwise {decision_text(tree, 1 - own)}."
    )


def reading_lines(tree: Tree, *, whole: bool = False) -> list[str]:
    """All that a person needs besides the formulas, to apply them. `whole` ones leave nothing to add."""
    if not (formulas := tree.formulas):
        return []
    lines = [ADDING] if not whole and not tree.is_leaf[formulas.terms["node"]].all() else []
    lines += [LINKS[tree.link]] if tree.link in LINKS else []
    lines += [label_line(tree)] if tree.is_classifier else []
    for column, *numbers in formulas.inputs.tolist():
        name, (low, high, blank) = quoted(tree.schema.columns[column].name), map(coefficient_text, numbers)
        lines.append(f"In a formula, {name} is kept within {low} to {high}, and a blank counts as {blank}.")
    return lines


def centre_text(tree: Tree, node: int) -> str:
    """Of a node's training rows, such as `mean 3.2` or `31% bad`. It is no prediction."""
    if not tree.is_classifier:
        return f"{tree.loss.centre_name} {decision_text(tree, tree.centres[node, 0])}"
    own, counts = tree.linear.of_class, tree.counts[node]
    return f"{share_text(counts[own] / (counts.sum() or 1))} {class_text(tree, own)}"


def figure_texts(tree: Tree, node: int) -> list[str]:
    """`centre_text`, and at a leaf how well its formula fits those rows."""
    if not tree.is_leaf[node]:
        return [centre_text(tree, node)]
    error, loss = tree.linear.errors[node], tree.loss
    if tree.is_classifier:
        return [centre_text(tree, node), f"{share_text(1 - error)} right"]
    return [centre_text(tree, node), f"{loss.measure_name} {error_text(tree, float(loss.measure(error)))}"]
