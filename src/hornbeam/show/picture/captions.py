"""The short texts that pictures carry."""

import math
import re

from msgspec import structs

from hornbeam.data.schema import Column, Schema
from hornbeam.show.formula_text import centre_text, figure_texts, formula_parts, formula_text
from hornbeam.show.outcomes import amount_text, per_unit, spread_texts
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import condition_text, counted, quoted, share_text, value_text

_MOST_TARGETS = 5
_NAME = "\ue000"  # a character for private use, which stands in for the column's name
_LIST = re.compile(rf"{_NAME} (not )?in \{{(.*?)(?:, \.\.\. ([\d,]+) more)?\}}( or missing)?")
_MEMBER = re.compile(r'"(?:\\.|[^"\\])*"|[^, ][^,]*')
_LONG_NUMBER = re.compile(r"(\b(?:0\.0*[1-9]|[1-9]\d*\.\d)\d\d)\d{9,}\b")  # as a cut in single precision gives
_SHORTENINGS = {"<= ": "≤\xa0", ">= ": "≥\xa0", "> ": ">\xa0", "< ": "<\xa0", "!= ": "not ", "= ": "", "is ": ""}


def branch_captions(condition: Condition, schema: Schema) -> list[str]:
    """A condition without its column's name, which the split shows: `≤ 2.45`, `sunny`. Lists come ever shorter."""
    nameless = Schema((structs.replace(schema.columns[condition.column], name=_NAME, parts=()),), schema.target)
    text = condition_text(structs.replace(condition, column=0), nameless)
    if match := _LIST.fullmatch(text):
        members, blanks = _MEMBER.findall(match[2]), match[4] or ""
        if match[1] or not members:
            return [("any other" if members else "none") + blanks]
        total = len(members) + int((match[3] or "0").replace(",", ""))
        return [
            ", ".join(members[:kept]) + (f" +{total - kept:,}\xa0more" if kept < total else "") + blanks
            for kept in range(len(members), 0, -1)
        ]
    if not nameless.columns[0].has_levels:
        text = _LONG_NUMBER.sub(r"\1…", text)
    text = text.replace(f" <= {_NAME} <= ", " to ").replace(f" {_NAME} <= ", " x ≤ ").replace(f" {_NAME} < ", " x < ")
    for sign, short in (_SHORTENINGS | ({"= ": "=\xa0"} if nameless.columns[0].is_whole else {})).items():
        text = re.sub(f"(^|(?<= or )){_NAME} {sign}", short, text)
    return [re.sub("^(not .*) or missing$", r"\1, or missing", text.replace(" <= x ", " ≤ x "))]


def axis_caption(column: Column, value: float, span: float) -> str:
    """A value at the end of an axis of this length, to a twentieth of it or finer."""
    if column.kind == "number":
        value = round(value, -math.floor(math.log10(span / 20))) if 1e-300 < span < math.inf else value
        return f"{value:z,.12g}" if abs(value) >= 10_000 else f"{value:z.12g}"  # a year takes no comma
    text = value_text(column, value)
    if column.kind == "datetime":
        return text[:10] if span > 2 * 86_400e6 else text[11:16]
    return text[:5] if column.kind == "time" else text


def amount_caption(tree: Tree, amount: float, target: int = 0) -> str:
    return re.sub(r"^-?\d{5,}", lambda whole: f"{int(whole[0]):,}", amount_text(tree, amount, target))


def decision_captions(tree: Tree, node: int) -> list[str]:
    """The class or the value; or the first few targets' names and values; or the parts of a leaf's own formula."""
    if tree.formulas:
        return formula_parts(tree, node) if tree.is_leaf[node] else [centre_text(tree, node)]
    if tree.is_classifier:
        return [str(tree.schema.target.classes[tree.decisions[node]])]
    values = [amount_caption(tree, value, target) for target, value in enumerate(tree.values[node].tolist())]
    if len(values) == 1:
        return values
    named = [f"{quoted(target.name)} {value}" for target, value in zip(tree.schema.targets, values, strict=True)]
    kept = _MOST_TARGETS - 1
    return named if len(named) <= _MOST_TARGETS else [*named[:kept], f"+{len(named) - kept:,}\xa0more"]


def decision_caption(tree: Tree, node: int) -> str:
    """On one line, and with every term that holds for a linear leaf."""
    if tree.formulas and tree.is_leaf[node]:
        return formula_text(tree, node, whole=True)
    return ", ".join(decision_captions(tree, node))


def scale_caption(tree: Tree) -> str:
    """What the colours stand for."""
    return tree.schema.target.name + per_unit(tree, str)


def rows_caption(rows: float) -> str:
    return counted(round(rows) if rows >= 100 else rows, "row")


def support_caption(tree: Tree, node: int, rows: float) -> str:
    """The rows behind a prediction, and its probability or their spread."""
    if not tree.nodes["weight"][node]:
        return "no rows"
    if tree.formulas:
        return " · ".join([rows_caption(rows), *figure_texts(tree, node) * bool(tree.is_leaf[node])])
    if tree.is_classifier:
        return f"{rows_caption(rows)} · {share_text(tree.values[node, tree.decisions[node]])}"
    return " · ".join(filter(None, [rows_caption(rows), *spread_texts(tree, [node], amount_caption, " · ")]))


def score_caption(tree: Tree, score: float) -> str:
    """An accuracy, an R² or a D²."""
    return share_text(score, 1) if tree.is_classifier else f"{score:z.3f}"
