"""The code that works out a linear leaf's formula, in a tree's Python module."""

from collections.abc import Iterator

from hornbeam.export.models import MOST_TABULATED, leaf_formulas
from hornbeam.export.python_ensemble import EXP
from hornbeam.export.python_reading import Variable
from hornbeam.tree.linear import label_cut
from hornbeam.tree.tree import Tree

_PREDICT = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    return {}
'''

_PROBABILITIES = '''
def predict_proba(row):
    """The probability of each of CLASSES."""
    log_odds = {}_margin(row)
    return [1 / (1 + _exp(log_odds)), 1 / (1 + _exp(-log_odds))]
'''

_MARGIN = '''
def _margin(row):
    """The value of the formula of a row's leaf."""
    cells = {{{}}}
    margin, terms = FORMULAS[apply(row)]
    for name, coefficient in terms:
        cell, (low, high, blank) = cells[name], INPUTS[name]
        margin += coefficient * (blank if math.isnan(cell) else min(max(cell, low), high))
    return margin
'''


def linear_code(tree: Tree, variables: dict[int, Variable]) -> tuple[list[str], list[str]]:
    """The functions, and the lines of their tables. They need the module `math`."""
    own, read = tree.linear.of_class, [variables[index] for index in tree.linear.inputs["column"].tolist()]
    if tree.is_classifier:
        label = f"CLASSES[{own} if _margin(row) > {label_cut(tree)!r} else {1 - own}]"
        functions = [_PREDICT.format(label), _PROBABILITIES.format("-" * (not own))]
    else:
        functions = [_PREDICT.format("_exp(_margin(row))" if tree.link == "log" else "_margin(row)")]
    cells = "".join(f"\n        {variable.column.name!r}: {variable.reading}," for variable in read)
    functions.append(_MARGIN.format(cells and cells + "\n    "))
    return functions + [EXP[1:]] * (tree.link != "identity"), list(_tables(tree))


def _tables(tree: Tree) -> Iterator[str]:
    names = tree.schema.names
    yield "INPUTS = {  # the least and the most that a formula reads in each column, and what it reads for a blank"
    yield from (f"    {names[column]!r}: {tuple(numbers)!r}," for column, *numbers in tree.linear.inputs.tolist())
    yield "}\nFORMULAS = {  # each leaf's intercept, and its columns and coefficients"
    for leaf, intercept, terms in leaf_formulas(tree, MOST_TABULATED, "Python"):
        yield f"    {leaf}: ({intercept!r}, {[(names[column], weight) for column, weight in terms]!r}),"
    yield "}"
