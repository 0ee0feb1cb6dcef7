"""Rules in words."""

from collections.abc import Iterable

from hornbeam.data.schema import Schema
from hornbeam.explain.rules import Clause, Detour, leaf_clauses
from hornbeam.show.formula_text import formula_text
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import condition_parts


def _either(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"


def _exact_text(condition: Condition, schema: Schema) -> str:
    return _either(condition_parts(condition, schema, full=True, blanks=True))


def _detour_text(detour: Detour, schema: Schema) -> str:
    text = ""
    for sent, unplaced in zip(detour.passing[::-1], detour.unplaced[::-1], strict=True):
        parts = [_exact_text(sent, schema)]
        if text or detour.fallback:
            parts.append(_exact_text(unplaced, schema) + (text and f" and {text}"))
        text = _either(parts)
    return text


def _may_detour(clause: Clause, schema: Schema) -> bool:
    """Whether rows like the training rows can pass by way of a surrogate."""
    has_blanks = schema.columns[clause.sure.column].has_blanks
    return has_blanks and not clause.sure.blank and (clause.direct is None or clause.direct.blank)


def clause_text(clause: Clause, schema: Schema, *, full: bool = False) -> str:
    """In full, it spells out every level, blank and surrogate."""
    if full:
        detours = [_detour_text(detour, schema) for detour in clause.detours()]
        return " and ".join([_exact_text(clause.direct, schema), *detours] if clause.direct else detours)
    parts = condition_parts(clause.sure, schema)
    if clause.detour and _may_detour(clause, schema):
        parts.append("by surrogate")
    return _either(parts)


class RuleWriter:
    """Words each clause once, however many rules share it."""

    def __init__(self, schema: Schema, full: bool = False) -> None:
        self.schema, self.full = schema, full
        self.texts: dict[int, tuple[str, Clause]] = {}  # holding the clause keeps its id from being used again

    def conditions(self, clauses: Iterable[Clause]) -> list[str]:
        texts = []
        for clause in clauses:
            if id(clause) not in self.texts:
                self.texts[id(clause)] = clause_text(clause, self.schema, full=self.full), clause
            texts.append(self.texts[id(clause)][0])
        return texts

    def premise(self, clauses: Iterable[Clause]) -> str:
        texts = self.conditions(clauses)
        if len(texts) == 1 and texts[0].startswith("(") and not self.full:
            return texts[0][1:-1]
        return " and ".join(texts) or "always"


def leaf_rules(tree: Tree) -> dict[int, str]:
    """What a row meets to reach each leaf, such as `30 < age <= 45 and sex = female`; and any formula there."""
    writer = RuleWriter(tree.schema)
    rules = {leaf: writer.premise(clauses) for leaf, clauses in leaf_clauses(tree)}
    if not tree.formulas:
        return rules
    return {leaf: f"{premise} → {formula_text(tree, leaf, whole=True)}" for leaf, premise in rules.items()}
