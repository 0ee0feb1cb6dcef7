"""A tree as text, which `tree_parser.py` reads back."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from hornbeam.explain.constraints import unbounded_values
from hornbeam.explain.rules import leaf_probabilities, row_counts
from hornbeam.kernels.records import PASS, SPREAD, Array
from hornbeam.show.estimate_text import ceiling_lines, estimate_text, smaller_lines
from hornbeam.show.formula_text import ADDS, figure_texts, formula_text, reading_lines, shared_terms
from hornbeam.show.outcomes import (
    bounded_text,
    caveats,
    class_text,
    count_texts,
    decision_text,
    prediction_texts,
    spread_texts,
    targets_text,
)
from hornbeam.show.proof_text import proof_lines
from hornbeam.tree.conditions import Condition, branch_conditions, split_conditions
from hornbeam.tree.record import NO_ESTIMATE
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import (
    Passed,
    brief_conditions,
    condition_text,
    counted,
    cut_texts,
    is_negated,
    quoted,
    share_text,
)

SHARED_BLANKS = "A row with a blank is shared among the branches."
BLANK_SUMS = "A sum is missing where any of its columns is."
SURROGATE_BLANKS = "A row with a blank follows surrogate splits, which the full text lists."

_SECTION_DEPTH = 32  # a deeper part continues at the margin, so that a chain's text does not grow with its square
_REMARK_COLUMN = 76  # remarks line up, unless a line is wider than this
_MAYBE_WIDE = re.compile("[^ -~│├└─→]")

Line = tuple[str, str]  # what the parser reads, and a remark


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
    if not _MAYBE_WIDE.search(text):
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text)


def aligned(table: Sequence[Sequence[str]], n_left: int) -> list[str]:
    """A table's lines. Its first columns line up on the left, and the others on the right."""
    widths = [max(map(text_width, cells)) for cells in zip(*table, strict=True)]
    sides = ("<" * n_left).ljust(len(widths), ">")
    return [
        "   ".join(
            f"{cell:{side}{width + len(cell) - text_width(cell)}}"
            for cell, side, width in zip(cells, sides, widths, strict=True)
        )
        for cells in table
    ]


def _head(tree: Tree, full: bool) -> Iterator[str]:
    target = tree.schema.target
    size = f"{counted(tree.nodes['rows'][0], 'row')}, {counted(tree.n_leaves, 'leaf', 'leaves')}"
    size += f", {counted(tree.n_terms, 'term')}" if tree.formulas or tree.is_oblique else ""
    yield f"{target.task.capitalize()} tree for {targets_text(tree)}: {size}, depth {len(tree.by_depth) - 1}"
    if estimate := tree.record.estimate:
        yield from (estimate_text(tree, estimate), *ceiling_lines(tree, estimate), *smaller_lines(tree))
    elif NO_ESTIMATE in tree.record.notes:
        yield NO_ESTIMATE
    yield from (*proof_lines(tree), *caveats(tree), *reading_lines(tree))
    columns = [tree.schema.columns[index] for index in tree.used_columns]
    has_blanks = any(column.has_blanks for column in columns)
    if any(tree.schema.columns[index].parts and tree.schema.columns[index].has_blanks for index in tree.split_columns):
        yield BLANK_SUMS
    if tree.spreads and (full or has_blanks):
        yield SHARED_BLANKS
    if has_blanks and not full and (tree.nodes["n_splits"] > 1).any():
        yield SURROGATE_BLANKS
    columns += [tree.schema.columns[index] for index in tree.policy.directions if index not in tree.used_columns]
    for column in columns if full else ():
        if column.kind == "ordered":
            yield f"Order of {quoted(column.name)}: {', '.join(map(quoted, column.levels))}"
        elif column.kind == "category" and 2 * sum(map(_looks_numeric, column.levels)) >= len(column.levels):
            yield f"Categorical: {quoted(column.name)}"


def leaf_texts(tree: Tree, *, full: bool = False) -> dict[int, str]:
    """By leaf: its prediction, or its own formula."""
    if tree.formulas:
        return {leaf: formula_text(tree, leaf) for leaf in np.flatnonzero(tree.is_leaf).tolist()}
    return prediction_texts(tree, full=full)


def _looks_numeric(level: str) -> bool:
    return level[-1:].isdigit() and level[0] in "-0123456789"


def _remarks(tree: Tree, ends: Array) -> list[str]:
    """Each node's id and rows, and at the `ends` of the text the probability or the spread."""
    counts = row_counts(tree)
    rows, id_width = count_texts(counts.tolist()), len(str(len(counts) - 1))
    remarks = [
        f"#{str(node).ljust(id_width)}  {count.rjust(len(rows[0]))} {'row' if count == '1' else 'rows'}"
        for node, count in enumerate(rows)
    ]
    nodes = np.flatnonzero(ends & (tree.nodes["weight"] > 0))
    if tree.formulas:
        for node in nodes.tolist():
            remarks[node] = ", ".join([remarks[node], *figure_texts(tree, node)])
    elif tree.is_classifier:
        share, name = cache(share_text), cache(partial(class_text, tree))
        columns = nodes, leaf_probabilities(tree)[nodes], tree.decisions[nodes]
        for node, probability, decision in zip(*(column.tolist() for column in columns), strict=True):
            remarks[node] += f", {share(probability)} {name(decision)}"
    else:
        hidden = nodes[~tree.is_leaf[nodes] | tree.is_written[nodes]]  # the text has no centre for these
        centres = tree.centres[hidden] if tree.schema.more_targets else tree.centres[hidden, 0]
        for node, centre in zip(hidden.tolist(), centres.tolist(), strict=True):
            remarks[node] += f", {tree.loss.centre_name} {decision_text(tree, centre)}"
        for node, spread in zip(nodes.tolist(), spread_texts(tree, nodes), strict=True):
            remarks[node] += spread and f", {spread}"
    for node, value in unbounded_values(tree).items():
        if tree.is_leaf[node] or ends[node] and tree.is_classifier:
            remarks[node] += f", {bounded_text(tree, value, tree.decisions[node])}"
    return remarks


def _is_lighter(tree: Tree) -> Array:
    """Whether each node has both less weight and fewer rows than some sibling."""
    lighter, parents = np.ones(len(tree.nodes), bool), np.maximum(tree.nodes["parent"], 0)
    for amounts in tree.nodes["weight"], tree.nodes["rows"]:
        most = np.zeros_like(amounts)
        np.maximum.at(most, parents[1:], amounts[1:])
        lighter &= amounts < most[parents]
    return lighter


def _plain_cuts(tree: Tree, lighter: Array) -> dict[int, tuple[str, str]]:
    """By node, both branches' text, in the columns where each split is one cut with nothing to say of blanks.

    Most nodes of a big tree are such, and this takes a fraction of the time of wording their conditions.
    """
    inner, columns = np.flatnonzero(~tree.is_leaf), tree.schema.columns
    nodes = tree.nodes[inner]
    splits = tree.splits[nodes["split"]]
    cuts, blanks = tree.points[splits["start"]], np.where(splits["blank"] == PASS, nodes["fallback"], splits["blank"])
    plain = (splits["stop"] - splits["start"] == 2) & (nodes["n_children"] == 2) & (np.abs(cuts) < 1e308)
    plain &= (tree.branches[splits["start"]] == 0) & (tree.branches[splits["stop"] - 1] == 1)
    plain &= (blanks < 0) | ~lighter[nodes["child"] + np.maximum(blanks, 0)]
    suits = np.array([column.kind == "number" and not (column.has_blanks or column.is_whole) for column in columns])
    suits[splits["column"][~plain]] = False
    chosen = (array[suits[splits["column"]]].tolist() for array in (inner, splits["column"], cuts))
    return {node: cut_texts(columns[index], cut) for node, index, cut in zip(*chosen, strict=True)}


class _Printer:
    def __init__(self, tree: Tree, full: bool, max_depth: int | None) -> None:
        self.tree, self.full, self.max_depth = tree, full, max_depth

    def lines(self) -> Iterator[Line]:
        tree, sections = self.tree, [0]
        remarks = _remarks(tree, tree.is_leaf | (tree.depths == self.max_depth))
        leaves_below = tree.summed_up(np.ones(len(tree.nodes), int))
        depths, firsts, is_leaf = tree.depths.tolist(), tree.nodes["child"].tolist(), tree.is_leaf.tolist()
        predictions, lighter = leaf_texts(tree, full=self.full), _is_lighter(tree)
        plain = {} if self.full else _plain_cuts(tree, lighter)
        for section in sections:  # the list grows as it is read
            if section:
                yield "", ""
            title = f"[subtree {section}]" if section else "all rows"
            stack: list[tuple[int, str, str, Passed]] = [(section, title, "", {})]
            while stack:
                node, text, indent, passed = stack.pop()
                if is_leaf[node]:
                    yield f"{text} → {predictions[node]}", remarks[node]
                elif depths[node] == self.max_depth:
                    yield f"{text} → ... {leaves_below[node]:,} leaves", remarks[node]
                elif depths[node] - depths[section] == _SECTION_DEPTH:
                    sections.append(node)
                    yield f"{text} → [subtree {node}]", remarks[node]
                else:
                    yield text, remarks[node]
                    if terms := shared_terms(tree, node):
                        yield f"{indent}│  {ADDS}: {' '.join(terms)}", ""
                    if self.full:
                        texts, directions = self._in_full(node, branch_conditions(tree, node))
                        yield from ((f"{indent}│  {direction}", "") for direction in directions)
                        branches = [(child, words, passed) for child, words in enumerate(texts, firsts[node])]
                    elif sides := plain.get(node):
                        branches = [(firsts[node], sides[0], passed), (firsts[node] + 1, sides[1], passed)]
                    else:  # blanks go the heavier way unsaid
                        branches = [
                            (child, condition_text(shown, tree.schema, blanks=bool(lighter[child])), below)
                            for child, (shown, below) in enumerate(brief_conditions(tree, node, passed), firsts[node])
                        ]
                    fork, trunk = "└─", "   "
                    for child, words, below in reversed(branches):
                        stack.append((child, f"{indent}{fork} {words}", indent + trunk, below))
                        fork, trunk = "├─", "│  "

    def _in_full(self, node: int, conditions: list[Condition]) -> tuple[list[str], list[str]]:
        """Each branch's text, and the lines that place the rows that meet none of them."""
        tree, schema = self.tree, self.tree.schema
        directions = []
        for split in tree.splits_of(node)[1:]:
            sides = split_conditions(split, len(conditions))
            texts = " | ".join(condition_text(side, schema, full=True, blanks=True) for side in sides)
            directions.append(f"surrogate: {texts} (agreement {split.agreement:.3f}, adjusted {split.adjusted:.3f})")
        implied = PASS if directions else SPREAD if tree.spreads else self._clearly_heaviest(node)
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
