"""A tree as one SQL expression."""

from collections.abc import Iterator
from functools import cache

from hornbeam.data.schema import Label
from hornbeam.errors import ModelError, OptionError, hint
from hornbeam.export.columns import inputs_of
from hornbeam.export.dialects import Dialect, dialect_named
from hornbeam.export.layout import Step, steps
from hornbeam.export.sql_conditions import ColumnTests
from hornbeam.show.outcomes import subject_text
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree

# SQL Server allows ten nested CASEs. This leaves one each for surrogates, blank markers and the query around ours.
_MOST_NESTED = 7


def sql_expression(
    tree: Tree, dialect_name: str, probability_of: Label | None = None, target: str | None = None
) -> str:
    """Several targets, of which none is chosen, get a named expression each, with commas between them."""
    dialect, inputs = dialect_named(dialect_name), inputs_of(tree)
    if tree.spreads:
        raise ModelError(
            "SQL cannot send a row down several branches, as this tree does with blanks. "
            'Refit with missing="learn" (--missing learn), or export to Python.'
        )
    if dialect.folds_names:
        _check_names(tree, dialect)
    subject, results = _results(tree, probability_of, target)
    tests = {index: ColumnTests(given, dialect) for index, given in inputs.items()}
    write, bodies = cache(dialect.value), []
    for by_node in results:
        leaves = {leaf: write(by_node[leaf]) for leaf in tree.is_leaf.nonzero()[0].tolist()}
        lines = list(_case_lines(tree, tests, leaves))
        guards = [f"  {guard}" for test in tests.values() for guard in test.guards()]
        body = "\n".join(["CASE", *guards, *lines]) if tests else leaves[0]
        needs_cast = isinstance(by_node[0], float) and dialect.sqlglot == "postgres"
        bodies.append(f"CAST({body} AS DOUBLE PRECISION)" if needs_cast else body)
    header = [f"{subject}, by a decision tree, for {dialect.title}."]
    if len(bodies) > 1:
        names = (dialect.name(f"prediction_{each.name}") for each in tree.schema.targets)
        bodies = [f"{body} AS {name}" for body, name in zip(bodies, names, strict=True)]
        header.append("It is a list for SELECT, with a named expression for each target.")
    if inputs:
        header.append("It expects these columns, with NULL for a blank:")
        header.extend(f"  {test.given.column.name!r}: {test.source.expected}" for test in tests.values())
    if guards:
        header.append("It first raises an error on any cell that it would misread.")
    return "\n".join([*map(dialect.comment, header), ",\n".join(bodies)])


def _check_names(tree: Tree, dialect: Dialect) -> None:
    seen: dict[bytes, str] = {}
    for name in (tree.schema.columns[index].name for index in tree.used_columns):
        if (twin := seen.setdefault(name.encode().lower(), name)) != name:
            raise ModelError(f"{dialect.title} takes {twin!r} and {name!r} for one column. Rename one, and refit.")


def _results(tree: Tree, probability_of: Label | None, chosen: str | None) -> tuple[str, list[list[Label]]]:
    """What the expressions give, in words; and for each of them, by node."""
    target, names = tree.schema.target, [each.name for each in tree.schema.targets]
    if chosen is not None and chosen not in names:
        raise OptionError(f"The tree has no target {chosen!r}.{hint(chosen, names)}")
    if probability_of is None:
        by_target = tree.predictions.reshape(len(tree.nodes), -1).T.tolist()
        if chosen is None or len(names) == 1:
            return f"The prediction of {subject_text(tree, repr)}", by_target
        return f"The prediction of {chosen!r}", [by_target[names.index(chosen)]]
    if not tree.is_classifier:
        raise OptionError(f"probability_of needs classes, and this tree predicts the number {target.name!r}.")
    for classes in (target.classes, tuple(map(str, target.classes))):  # the command line has only text
        if probability_of in classes:
            index = classes.index(probability_of)
            return f"The probability that {target.name!r} is {target.classes[index]!r}", [
                tree.values[:, index].tolist()
            ]
    raise OptionError(f"There is no class {probability_of!r}.{hint(probability_of, target.classes)}")


def _case_lines(tree: Tree, tests: dict[int, ColumnTests], leaves: dict[int, str]) -> Iterator[str]:
    """A subtree that would nest too deep gets no CASE: each of its WHENs repeats the tests that lead to it."""
    blocks: list[tuple[str, list[str]]] = [("  ", [])]  # the indent and repeated tests of each unfinished subtree
    for step in steps(tree):
        indent, repeated = blocks[-1]
        if step.last and step.nesting:
            continue
        parts = repeated if step.last else [*repeated, _branch_test(step, tests, indent)]
        when = " AND ".join(f"({part})" for part in parts) if len(parts) > 1 else "".join(parts)
        if step.nesting >= _MOST_NESTED:
            blocks.append((indent, parts))
        elif step.nesting:
            yield f"{indent}WHEN {when} THEN CASE"
            blocks.append((indent + "  ", []))
        elif parts:
            yield f"{indent}WHEN {when} THEN {leaves[step.node]}"
        else:
            yield f"{indent}ELSE {leaves[step.node]}\n{indent[2:]}END"
        if step.last:
            blocks.pop()


def _branch_test(step: Step, tests: dict[int, ColumnTests], indent: str) -> str:
    """True for the rows that take a branch, and false or NULL for the others."""

    def passing(condition: Condition) -> str:
        return tests[condition.column].passing(condition)

    *earlier, last = step.fork.conditions
    if not earlier:
        return passing(last[step.branch])
    lines = ["CASE"]
    for split, placed in zip(earlier, step.fork.placed, strict=True):
        elsewhere = split[1 - step.branch] if len(split) == 2 else placed
        lines.append(f"WHEN {passing(split[step.branch])} THEN 1 WHEN {passing(elsewhere)} THEN 0")
    lines.append(f"WHEN {passing(last[step.branch])} THEN 1 ELSE 0")
    return f"\n{indent}    ".join(lines) + f"\n{indent}  END = 1"
