"""A tree or an ensemble as one SQL expression."""

from functools import cache

from hornbeam.data.schema import Label
from hornbeam.errors import ModelError, OptionError, hint
from hornbeam.export.columns import inputs_of
from hornbeam.export.dialects import Dialect, dialect_named
from hornbeam.export.models import kind_text
from hornbeam.export.sql_cases import case_lines
from hornbeam.export.sql_conditions import ColumnTests, sum_tests
from hornbeam.export.sql_ensemble import ensemble_expressions
from hornbeam.export.sql_linear import LinearWriter
from hornbeam.show.outcomes import subject_text
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.tree import Tree


def sql_expression(
    model: Model, dialect_name: str, probability_of: Label | None = None, target: str | None = None
) -> str:
    """Several targets, of which none is chosen, get a named expression each, with commas between them."""
    dialect, inputs = dialect_named(dialect_name), inputs_of(model)
    if isinstance(model, Tree) and model.spreads:
        raise ModelError(
            "SQL cannot send a row down several branches, as this tree does with blanks. "
            'Refit with missing="learn" (--missing learn), or export to Python.'
        )
    if dialect.folds_names:
        _check_names(model, dialect)
    subject, outputs = _outputs(model, probability_of, target)
    tests = {index: ColumnTests(given, dialect) for index, given in inputs.items()}
    if isinstance(model, Tree):
        bodies = [_tree_expression(model, dialect, tests, output) for output in outputs]
    else:
        bodies = [_guarded(body, tests) for body in ensemble_expressions(model, dialect, tests, outputs)]
    header = [f"{subject}, by {kind_text(model)}, for {dialect.title}."]
    if len(bodies) > 1:
        names = (dialect.name(f"prediction_{each.name}") for each in model.schema.targets)
        bodies = [f"{body} AS {name}" for body, name in zip(bodies, names, strict=True)]
        header.append("It is a list for SELECT, with a named expression for each target.")
    if inputs:
        header.append("It expects these columns, with NULL for a blank:")
        header.extend(f"  {test.given.column.name!r}: {test.source.expected}" for test in tests.values())
    if _guards(tests):
        header.append("It first raises an error on any cell that it would misread.")
    return "\n".join([*map(dialect.comment, header), ",\n".join(bodies)])


def _check_names(model: Model, dialect: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for name in (model.schema.columns[index].name for index in model.used_columns):
        if (twin := seen.setdefault(name.encode().lower(), name)) != name:
            raise ModelError(f"{dialect.title} takes {twin!r} and {name!r} for one column. Rename one, and refit.")


def _outputs(model: Model, probability_of: Label | None, chosen: str | None) -> tuple[str, list[int | None]]:
    """What the expressions give, in words; and for each the index of a target or class, or None for the label."""
    target, names = model.schema.target, [each.name for each in model.schema.targets]
    noun = "tree" if isinstance(model, Tree) else "ensemble"
    if chosen is not None and chosen not in names:
        raise OptionError(f"The {noun} has no target {chosen!r}.{hint(chosen, names)}")
    if probability_of is None:
        if chosen is None or len(names) == 1:
            subject = f"The prediction of {subject_text(baseline_of(model), repr)}"
            return subject, [None] if model.is_classifier else [*range(len(names))]
        return f"The prediction of {chosen!r}", [names.index(chosen)]
    if not model.is_classifier:
        raise OptionError(f"probability_of needs classes, and this {noun} predicts the number {target.name!r}.")
    for classes in (target.classes, tuple(map(str, target.classes))):  # the command line has only text
        if probability_of in classes:
            index = classes.index(probability_of)
            return f"The probability that {target.name!r} is {target.classes[index]!r}", [index]
    raise OptionError(f"There is no class {probability_of!r}.{hint(probability_of, target.classes)}")


def _guards(tests: dict[int, ColumnTests]) -> list[str]:
    return [f"  {guard}" for test in tests.values() for guard in test.guards()]


def _guarded(body: str, tests: dict[int, ColumnTests]) -> str:
    return "\n".join(["CASE", *guards, f"  ELSE {body}", "END"]) if (guards := _guards(tests)) else body


def _tree_expression(tree: Tree, dialect: Dialect, tests: dict[int, ColumnTests], output: int | None) -> str:
    columns = tree.schema.columns
    every = tests | {at: sum_tests(columns[at], tests, dialect) for at in tree.split_columns if columns[at].parts}
    if tree.formulas:
        return _guarded(LinearWriter(tree, dialect, every).expression(output), tests)
    by_node, write = (tree.predictions if output is None else tree.values[:, output]).tolist(), cache(dialect.value)
    lines = list(case_lines(tree, lambda each: every[each.column].passing(each), lambda node: write(by_node[node])))
    body = "\n".join(["CASE", *_guards(tests), *lines]) if tests else write(by_node[0])
    needs_cast = isinstance(by_node[0], float) and dialect.sqlglot == "postgres"
    return f"CAST({body} AS DOUBLE PRECISION)" if needs_cast else body
