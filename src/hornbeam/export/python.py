"""A tree or an ensemble as a Python module that needs only the standard library."""

import math
import textwrap
from collections.abc import Iterator

from hornbeam.data.schema import Column
from hornbeam.export.layout import Step, number_bound, steps
from hornbeam.export.models import kind_text, signed
from hornbeam.export.python_ensemble import MODULES, ensemble_code
from hornbeam.export.python_linear import linear_code
from hornbeam.export.python_reading import Variable, reading_code, variables_of
from hornbeam.show.outcomes import subject_text
from hornbeam.tree.conditions import Condition
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.tree import TIE, Tree
from hornbeam.tree.wording import value_text

_LOOK_UP = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    return LEAVES[apply(row)]{}
'''

_LOOK_UP_PROBABILITIES = '''
def predict_proba(row):
    """The probability of each of CLASSES."""
    return list(LEAVES[apply(row)][1])
'''

_BLEND_VALUES = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    return sum(share * LEAVES[leaf] for leaf, share in _shares(row))
'''

_BLEND_TARGETS = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    parts = [[share * value for value in LEAVES[leaf]] for leaf, share in _shares(row)]
    return tuple(sum(part) for part in zip(*parts))
'''

_BLEND_CLASSES = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    shares = list(_shares(row))
    leaf, share = shares[0]
    if isinstance(share, int):  # the row was never divided
        return LEAVES[leaf][0]
    {}


def predict_proba(row):
    """The probability of each of CLASSES."""
    return _blend(_shares(row))


def _blend(shares):
    parts = [[share * probability for probability in LEAVES[leaf][1]] for leaf, share in shares]
    return [sum(part) for part in zip(*parts)]
'''

_DECIDING = """merits = {}
    best = max(merits)
    return next(label for label, merit in zip(CLASSES, merits) if merit >= best - {} * abs(best))"""

_LEAST_COST = "[-sum(p * cost for p, cost in zip({}, costs)) for costs in zip(*COSTS)]"

_FROM_VALUES = '''
def predict(row):
    """The prediction for a row, which is a dict from column names to values."""
    {}
'''

_VALUES_AS_PROBABILITIES = '''
def predict_proba(row):
    """The probability of each of CLASSES."""
    return _values(row)
'''

_LARGEST_SHARE = '''
def apply(row):
    """The id of the leaf that holds the largest share of a row."""
    return min(_shares(row), key=lambda found: (-found[1], found[0]))[0]
'''


def python_module(model: Model) -> str:
    """Users' text appears only as literals, in code and in comments alike."""
    is_tree = isinstance(model, Tree)
    variables = variables_of({index: model.schema.columns[index] for index in model.used_columns}, not is_tree)
    imports, readers = reading_code(
        variables.values(), ("math",) * bool(baseline_of(model).formulas) if is_tree else MODULES
    )
    if isinstance(model, Tree):
        functions, leaves = (
            linear_code(model, variables) if model.formulas else (_predictors(model), _leaf_table(model))
        )
        lines = _walker(model, variables), [*_names(model, with_costs=model.spreads), *leaves]
        code = [*functions, *("\n" + "\n".join(part) for part in lines)]
        tables = ""
    else:
        functions, tables = ensemble_code(model, variables)
        names = "\n".join(_names(model.baseline, with_costs=True))
        code = [*_ensemble_predictors(model.baseline), *functions, names and "\n" + names]
    parts = [
        f'"""{kind_text(model).capitalize()}, exported by hornbeam. Call predict(row), where row is a dict."""',
        "\n".join(_expectations(baseline_of(model), variables)),
        imports,
        *code,
        readers and "\n" + readers,
        tables,
    ]
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def _expectations(tree: Tree, variables: dict[int, Variable]) -> Iterator[str]:
    yield f"# It predicts {subject_text(tree, repr)}{', as a tuple' * bool(tree.schema.more_targets)}."
    if variables:
        yield "# It expects these columns, as values or as their text, with None or NaN for a blank:"
    for variable in variables.values():
        yield f"#   {variable.column.name!r}: {_expected(variable.column)}"


def _expected(column: Column) -> str:
    if column.has_levels:
        return column.stored_as
    if column.unit == "%":
        return f"number, with 12% as {0.12 if column.shares else 12}"
    return f"number, in {column.unit!r}" if column.unit else column.kind


def _predictors(tree: Tree) -> list[str]:
    if not tree.spreads:
        return [_LOOK_UP.format("[0]"), _LOOK_UP_PROBABILITIES] if tree.is_classifier else [_LOOK_UP.format("")]
    values = _BLEND_TARGETS if tree.schema.more_targets else _BLEND_VALUES
    return [_BLEND_CLASSES.format(_deciding(tree, "_blend(shares)")) if tree.is_classifier else values, _LARGEST_SHARE]


def _ensemble_predictors(baseline: Tree) -> list[str]:
    if baseline.is_classifier:
        body = f"probabilities = _values(row)\n    {_deciding(baseline, 'probabilities')}"
        return [_FROM_VALUES.format(body), _VALUES_AS_PROBABILITIES]
    return [
        _FROM_VALUES.format("return tuple(_values(row))" if baseline.schema.more_targets else "return _values(row)[0]")
    ]


def _deciding(tree: Tree, probabilities: str) -> str:
    return _DECIDING.format(_LEAST_COST.format(probabilities) if tree.policy.costs else probabilities, TIE)


def _names(tree: Tree, with_costs: bool) -> Iterator[str]:
    if tree.schema.more_targets:
        yield f"TARGETS = {[target.name for target in tree.schema.targets]!r}"
    if tree.is_classifier:
        yield f"CLASSES = {tree.schema.target.class_array().tolist()!r}"
    if tree.policy.costs and with_costs:
        yield f"COSTS = {tree.policy.costs!r}  # by true class, then by predicted class"


def _leaf_table(tree: Tree) -> Iterator[str]:
    leaves = tree.is_leaf.nonzero()[0]
    entries = tree.predictions[leaves].tolist()
    if tree.schema.more_targets:
        entries = map(tuple, entries)
    if tree.is_classifier:
        entries = zip(entries, tree.values[leaves].tolist(), strict=True)
    yield f"LEAVES = {{  # each leaf's {'prediction and probabilities' if tree.is_classifier else 'prediction'}"
    yield from (f"    {leaf}: {entry!r}," for leaf, entry in zip(leaves.tolist(), entries, strict=True))
    yield "}"


def _walker(tree: Tree, variables: dict[int, Variable]) -> Iterator[str]:
    if tree.spreads:
        yield 'def _shares(row):\n    """The leaves that a row reaches, and its share in each: blanks divide it."""'
    else:
        yield 'def apply(row):\n    """The id of the leaf that a row reaches."""'
    tested = {source for index in tree.split_columns for source in tree.schema.sources(index)}
    yield from (f"    {variable.name} = {variable.reading}" for index, variable in variables.items() if index in tested)
    for index in tree.split_columns:
        if (column := tree.schema.columns[index]).parts:
            first, *others = [(variables[source].name, weight) for source, weight in column.parts]
            variables = variables | {index: Variable(f"sum{index - len(tree.schema.names) + 1}", column)}
            yield f"    {variables[index].name} = {first[0]}{signed(others, repr)}"
    predictions = [] if tree.formulas else tree.predictions.tolist()
    if not tested:
        yield "    return 0"
    elif tree.spreads:
        yield "    share0 = 1"
    shares = tree.nodes["share"].tolist() if tree.spreads else []
    for step in steps(tree):
        lines = _sharing(step, variables, shares[step.node]) if shares else _choosing(step, variables)
        if predictions and not step.nesting:
            lines[-1] += f"  # {predictions[step.node]!r}"
        yield from ("    " * (step.depth + 1) + line for line in lines)


def _choosing(step: Step, variables: dict[int, Variable]) -> list[str]:
    if step.last:
        return [] if step.nesting else [f"return {step.node}"]
    lines, test = _branch_test(step, variables)
    return [*lines, f"if {test}:"] + ([] if step.nesting else [f"    return {step.node}"])


def _sharing(step: Step, variables: dict[int, Variable], spread_share: float) -> list[str]:
    lines, test = _branch_test(step, variables, spread_share)
    share, part = f"share{step.depth}", f"share{step.depth + 1}"
    if step.last and step.nesting:
        return [*lines, f"{share} *= {test}"]
    return [*lines, f"if {part} := {share} * ({test}):"] + ([] if step.nesting else [f"    yield {step.node}, {part}"])


def _branch_test(step: Step, variables: dict[int, Variable], spread_share: float = 0) -> tuple[list[str], str]:
    """The lines that prepare for it, and an expression for the part of a row that takes a branch."""
    fork, lines, choices = step.fork, [], []
    for rank, condition in enumerate(fork.placed):
        if len(fork.conditions[0]) == 2 and not fork.spreads:
            placed = _passing(condition, variables)
        else:  # several branches ask, and it may list thousands of levels
            placed = f"placed{step.depth}" + (f"_{rank}" if rank else "")
            lines += [f"{placed} = {_passing(condition, variables)}"] if step.first else []
        choices.append(f"{_passing(fork.conditions[rank][step.branch], variables)} if {placed} else ")
    rest = repr(spread_share) if fork.spreads else _passing(fork.conditions[-1][step.branch], variables)
    if len(choices) < 2:
        return lines, "".join([*choices, rest])
    indent = "    " * (step.depth + 1)
    return lines, "(\n{}\n{})".format(
        textwrap.indent("\n".join([*map(str.rstrip, choices), rest]), indent + "    "), indent
    )


def _passing(condition: Condition, variables: dict[int, Variable]) -> str:
    """A blank is NaN among numbers, and None elsewhere."""
    name, column, _ = variables[condition.column]
    if column.has_levels:
        listed = [repr(column.levels[level]) for level in sorted(condition.levels)]
        if condition.blank != condition.inverted:
            listed.append("None")
        if len(listed) > 1:
            return f"{name} {'not in' if condition.inverted else 'in'} {{{', '.join(listed)}}}"
        if listed == ["None"]:
            return f"{name} is {'not ' * condition.inverted}None"
        return f"{name} {'!=' if condition.inverted else '=='} {listed[0]}" if listed else str(condition.inverted)
    is_number = column.kind == "number"
    is_blank, is_known = (
        (f"isnan({name})", f"not isnan({name})") if is_number else (f"{name} is None", f"{name} is not None")
    )
    options = []
    for low, high in condition.ranges:
        test = name
        if high != math.inf:
            literal, strict = _bound(variables[condition.column], high)
            test = f"{test} {'<' if strict else '<='} {literal}"
        if low is not None:
            literal, strict = _bound(variables[condition.column], low)
            alone = f"{name} {'>=' if strict else '>'} {literal}"
            test = alone if test == name else f"{literal} {'<=' if strict else '<'} {test}"
        options.append(is_known if test == name else test if is_number or condition.blank else f"{is_known} and {test}")
    return " or ".join([is_blank] * condition.blank + options) or "False"


def _bound(variable: Variable, cut: float) -> tuple[str, bool]:
    column = variable.column
    if column.kind == "number":
        number, strict = number_bound(column, cut)
        return repr(number).removesuffix(".0"), strict
    fields = value_text(column, cut).translate(str.maketrans("-:.", "   ")).split()
    return f"{column.kind}({', '.join(str(int(field)) for field in fields)})", False
