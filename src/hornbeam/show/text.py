"""A tree as text, which `tree_parser.py` reads back."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam.explain.rules import row_counts
from hornbeam.kernels.records import PASS, SPREAD
from hornbeam.show.outcomes import amount_text, class_text, count_texts, prediction_text
from hornbeam.tree.conditions import Condition, branch_conditions, split_conditions
from hornbeam.tree.routing import spreads
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import condition_text, counted, is_negated, quoted, share_text

SHARED_BLANKS = "A row with a blank is shared among the branches."
SURROGATE_BLANKS = "A row with a blank follows surrogate splits, which the full text lists."

_SECTION_DEPTH = 32  # a deeper part continues at the margin, so that a chain's text does not grow with its square
_REMARK_COLUMN = 76  # remarks line up, unless a line is wider than this

Line = tuple[str, str]  # what the parser reads, and a remark
Reach = dict[int, Condition]  # by column, the values that the branches above let through


def tree_text(tree: Tree, *, full: bool = False, max_depth: int | None = None) -> str:
    """With `full`, the text lists every level and surrogate. Parts below `max_depth` are folded."""
    lines = list(_Printer(tree, full, max_depth).lines())
    widths = [text_width(text) for text, _ in lines]
    margin = max(width for width in widths if width <= _REMARK_COLUMN or width == widths[0])
    body = [
        f"{text}{' ' * (margin - width)}   {remark}" if remark else text
        for (text, remark), width in zip(lines, widths, strict=True)
    ]
    return "\n".join([*_head(tree, full), "", *body])


def text_width(text: str) -> int:
    """The columns that text takes in a terminal."""
    if text.lstrip("│├└─ ").replace("→", "").isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text)


def _head(tree: Tree, full: bool) -> Iterator[str]:
    target = tree.schema.target
    size = f"{counted(tree.nodes['rows'][0], 'row')}, {counted(tree.n_leaves, 'leaf', 'leaves')}"
    yield f"{target.task.capitalize()} tree for {quoted(target.name)}: {size}, depth {len(tree.levels) - 1}"
    if estimate := tree.record.estimate:
        measure, form = ("accuracy", ".1%") if tree.is_classifier else ("R²", "z.3f")
        score = f"{estimate.score:{form}} ± {estimate.standard_error:{form}}"
        baseline = f"{estimate.baseline:{form}} with no tree"
        yield f"Expected {measure} on new rows: {score}, against {baseline} ({estimate.method})"
    columns = [tree.schema.columns[index] for index in tree.used_columns]
    has_blanks = any(column.has_blanks for column in columns)
    if spreads(tree) and (full or has_blanks):
        yield SHARED_BLANKS
    if has_blanks and not full and (tree.nodes["n_splits"] > 1).any():
        yield SURROGATE_BLANKS
    for column in columns if full else ():
        if column.kind == "ordered":
            yield f"Order of {quoted(column.name)}: {', '.join(map(quoted, column.levels))}"
        elif column.kind == "category" and 2 * sum(map(_looks_numeric, column.levels)) >= len(column.levels):
            yield f"Categorical: {quoted(column.name)}"


def _looks_numeric(level: str) -> bool:
    return level[-1:].isdigit() and level[0] in "-0123456789"


class _Printer:
    def __init__(self, tree: Tree, full: bool, max_depth: int | None) -> None:
        self.tree, self.full, self.max_depth = tree, full, max_depth
        self.rows = count_texts(row_counts(tree).tolist())
        self.spreads = spreads(tree)
        self.leaves_below = None if max_depth is None else tree.summed_up(np.ones(len(tree.nodes), int))
        self.id_width = len(str(len(tree.nodes) - 1))
        self.rows_width = len(self.rows[0])

    def lines(self) -> Iterator[Line]:
        tree, sections = self.tree, [0]
        for section in sections:  # the list grows as it is read
            if section:
                yield "", ""
            title = f"[subtree {section}]" if section else "all rows"
            stack: list[tuple[int, str, str, Reach]] = [(section, title, "", {})]
            while stack:
                node, text, indent, reach = stack.pop()
                depth = tree.depths[node]
                if tree.is_leaf[node]:
                    yield f"{text} → {prediction_text(tree, node, full=self.full)}", self._remark(node, True)
                elif self.leaves_below is not None and depth == self.max_depth:
                    yield f"{text} → ... {self.leaves_below[node]:,} leaves", self._remark(node, True)
                elif depth - tree.depths[section] == _SECTION_DEPTH:
                    sections.append(node)
                    yield f"{text} → [subtree {node}]", self._remark(node, False)
                else:
                    yield text, self._remark(node, False)
                    conditions = branch_conditions(tree, node)
                    if self.full:
                        branches, directions = self._in_full(node, conditions)
                        yield from ((f"{indent}│  {direction}", "") for direction in directions)
                        reaches = [reach] * len(branches)
                    else:
                        branches, reaches = self._in_brief(node, conditions, reach)
                    for at, child in reversed(list(enumerate(tree.children(node)))):
                        fork, trunk = ("└─", "   ") if at == len(branches) - 1 else ("├─", "│  ")
                        stack.append((child, f"{indent}{fork} {branches[at]}", indent + trunk, reaches[at]))

    def _remark(self, node: int, with_purity: bool) -> str:
        tree, record = self.tree, self.tree.nodes[node]
        rows = self.rows[node]
        remark = f"#{node:<{self.id_width}}  {rows:>{self.rows_width}} {'row' if rows == '1' else 'rows'}"
        if not with_purity or not record["weight"]:
            return remark
        decision = tree.decisions[node]
        if tree.is_classifier:
            purity = share_text(tree.counts[node, decision] / tree.counts[node].sum())
            return f"{remark}, {purity} {class_text(tree, decision)}"
        if not (tree.is_leaf[node] and np.isnan(record["verdict"])):
            remark += f", mean {amount_text(tree, record['mean'])}"
        return f"{remark}, sd {amount_text(tree, math.sqrt(max(record['impurity'], 0)))}"

    def _in_brief(self, node: int, conditions: list[Condition], reach: Reach) -> tuple[list[str], list[Reach]]:
        """Each branch's text, without the blanks and levels that cannot get this far, and what it lets through."""
        schema, record, index = self.tree.schema, self.tree.nodes[node], conditions[0].column
        children = self.tree.nodes[record["child"] : record["child"] + len(conditions)]
        lighter = (children["weight"] < children["weight"].max()) & (children["rows"] < children["rows"].max())
        texts, reaches = [], []
        for condition, blanks in zip(conditions, lighter.tolist(), strict=True):  # blanks go the heavier way unsaid
            within = condition & reach[index] if index in reach else condition
            shown = replace(condition, blank=within.blank) if within.ranges or within.levels else condition
            text = condition_text(shown, schema, blanks=blanks)
            if within.levels and within.levels != shown.levels:
                text = min(condition_text(within, schema, blanks=blanks), text, key=lambda words: words.count(","))
            texts.append(text)
            reaches.append({**reach, index: within})
        is_certain = record["n_splits"] == 1 and record["fallback"] != SPREAD
        return texts, reaches if is_certain else [reach] * len(texts)

    def _in_full(self, node: int, conditions: list[Condition]) -> tuple[list[str], list[str]]:
        """Each branch's text, and the lines that place the rows that meet none of them."""
        tree, schema = self.tree, self.tree.schema
        directions = []
        for split in tree.splits_of(node)[1:]:
            sides = split_conditions(split, len(conditions))
            texts = " | ".join(condition_text(side, schema, full=True, blanks=True) for side in sides)
            directions.append(f"surrogate: {texts} (agreement {split.agreement:.3f}, adjusted {split.adjusted:.3f})")
        implied = PASS if directions else SPREAD if self.spreads else self._clearly_heaviest(node)
        fallback = self._unstated(node, conditions, implied)
        if fallback != implied:
            directions.append(f"fallback: {'every branch' if fallback == SPREAD else f'branch {fallback + 1}'}")
        return [
            condition_text(condition, schema, full=True, blanks=branch != fallback or implied == PASS)
            for branch, condition in enumerate(conditions)
        ], directions

    def _clearly_heaviest(self, node: int) -> int:
        """The branch that a reader takes for the heaviest, with the rows' weights or without."""
        children = self.tree.children(node)
        records = self.tree.nodes[children.start : children.stop]
        heaviest = int(records["weight"].argmax())
        return heaviest if heaviest == records["rows"].argmax() else PASS

    def _unstated(self, node: int, conditions: list[Condition], implied: int) -> int:
        """Where the rows go that the branches' text leaves open."""
        column, record = self.tree.schema.columns[conditions[0].column], self.tree.nodes[node]
        if record["n_splits"] > 1 or record["fallback"] == SPREAD:
            return int(record["fallback"])
        for branch, condition in enumerate(conditions):
            if condition.inverted and not is_negated(condition, column):
                return branch
        return implied
