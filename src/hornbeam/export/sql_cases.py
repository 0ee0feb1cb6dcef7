"""A tree's branches as the WHENs of nested CASEs."""

from collections.abc import Callable, Iterator

from hornbeam.export.layout import Step, steps
from hornbeam.kernels.records import Array
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree

Passing = Callable[[Condition], str]

# SQL Server allows ten nested CASEs. This leaves one each for surrogates, blank markers and the query around ours.
_MOST_NESTED = 7


def case_lines(tree: Tree, passing: Passing, result: Callable[[int], str], ends: Array | None = None) -> Iterator[str]:
    """A subtree that would nest too deep gets no CASE: each of its WHENs repeats the tests that lead to it."""
    blocks: list[tuple[str, list[str]]] = [("  ", [])]  # the indent and repeated tests of each unfinished subtree
    for step in steps(tree, ends):
        indent, repeated = blocks[-1]
        if step.last and step.nesting:
            continue
        parts = repeated if step.last else [*repeated, _branch_test(step, passing, indent)]
        when = " AND ".join(f"({part})" for part in parts) if len(parts) > 1 else "".join(parts)
        if step.nesting >= _MOST_NESTED:
            blocks.append((indent, parts))
        elif step.nesting:
            yield f"{indent}WHEN {when} THEN CASE"
            blocks.append((indent + "  ", []))
        elif parts:
            yield f"{indent}WHEN {when} THEN {result(step.node)}"
        else:
            yield f"{indent}ELSE {result(step.node)}\n{indent[2:]}END"
        if step.last:
            blocks.pop()


def _branch_test(step: Step, passing: Passing, indent: str) -> str:
    """True for the rows that take a branch, and false or NULL for the others."""
    *earlier, last = step.fork.conditions
    if not earlier:
        return passing(last[step.branch])
    lines = ["CASE"]
    for split, placed in zip(earlier, step.fork.placed, strict=True):
        elsewhere = split[1 - step.branch] if len(split) == 2 else placed
        lines.append(f"WHEN {passing(split[step.branch])} THEN 1 WHEN {passing(elsewhere)} THEN 0")
    lines.append(f"WHEN {passing(last[step.branch])} THEN 1 ELSE 0")
    return f"\n{indent}    ".join(lines) + f"\n{indent}  END = 1"
