"""The stability of a tree's top splits, as text."""

from hornbeam.explain.stability import Recurrence


def stability_text(recurrences: list[Recurrence]) -> str:
    if not recurrences:
        return "The tree has no split whose stability could be measured."
    lines = ["How often each top split recurs in fits on four fifths of the rows:"]
    for one in recurrences:
        lines.append(f"  node {one.node}, {one.split}: {one.recurs:.0%} (its column: {one.same_column:.0%})")
        if one.rival is not None:
            lines.append(f"    nearest rival, {one.rival}: {one.rival_share:.0%}")
    return "\n".join(lines)
