"""A tree in Graphviz's DOT language."""

import textwrap

import numpy as np

from hornbeam.explain.rules import leaf_probabilities, row_counts
from hornbeam.show.formula_text import ADDS, figure_texts, formula_parts, reading_lines, shared_terms
from hornbeam.show.outcomes import spread_texts, subject_text
from hornbeam.show.picture.captions import decision_captions
from hornbeam.show.text import leaf_texts
from hornbeam.tree.conditions import Condition
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import Passed, brief_conditions, condition_text, counted, quoted, share_text, sum_parts

_WIDTH, _TITLE_WIDTH = 32, 100  # of a label's line
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def dot_graph(tree: Tree) -> str:
    """A node's name is its id."""
    lines = [
        "digraph tree {",
        "  graph [ordering=out]",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11]',
        "  edge [fontname=Helvetica, fontsize=10]",
    ]
    rows, parents, is_leaf = (a.tolist() for a in (row_counts(tree), tree.nodes["parent"], tree.is_leaf))
    probabilities = leaf_probabilities(tree).tolist() if tree.is_classifier and not tree.formulas else []
    counts = spread_texts(tree, np.arange(len(rows))) if tree.loss.of_counts else []
    if tree.schema.exposure or tree.formulas:
        title = _label(subject_text(tree), *reading_lines(tree), width=_TITLE_WIDTH)
        lines.append(f"  graph [label={title}, labelloc=t, fontname=Helvetica{', fontsize=11' * bool(tree.formulas)}]")
    branches: list[tuple[Condition | None, Passed]] = [(None, {})]
    shades, predictions = _shades(tree), leaf_texts(tree)
    for node, (condition, passed) in enumerate(branches):  # the list grows as it is read
        size = counted(rows[node], "row")
        if is_leaf[node]:
            if probabilities and rows[node]:
                size += f", {share_text(probabilities[node])}"
            values = decision_captions(tree, node) if tree.schema.more_targets else [predictions[node]]
            if tree.formulas:
                label = _label(
                    *formula_parts(tree, node), size, *figure_texts(tree, node) * bool(rows[node]), width=_TITLE_WIDTH
                )
            else:
                label = _label(*values, size, *counts[node : node + 1])
            lines.append(f'  {node} [label={label}, fillcolor="{shades[node]}"]')
        else:
            branches.extend(brief_conditions(tree, node, passed))
            column = tree.schema.columns[tree.splits["column"][tree.nodes["split"][node]]]
            titles = sum_parts(tree.schema, column.parts) if column.parts else [quoted(column.name)]
            terms = shared_terms(tree, node)
            lines.append(f"  {node} [label={_label(*titles, size, *[f'{ADDS}:'] * bool(terms), *terms)}]")
        if condition is not None:
            text, tested = condition_text(condition, tree.schema), tree.schema.columns[condition.column]
            text = text.replace(tested.name, "sum") if tested.parts else text  # which its node spells out
            lines.append(f"  {parents[node]} -> {node} [label={_label(text)}]")
    return "\n".join([*lines, "}", ""])


def _shades(tree: Tree) -> list[str]:
    """Hue, saturation and value: a hue for each class, or a deeper blue for a greater value of the first target.

    With linear leaves, that value is the training rows' mean, or their share of the formulas' class.
    """
    if tree.is_classifier and not tree.formulas:
        return [f"{(0.58 + 0.382 * decision) % 1:.3f} 0.25 1" for decision in tree.decisions.tolist()]
    decisions = tree.plain.values[:, tree.linear.of_class if tree.is_classifier else 0]
    low, high = (0, 0.5) if tree.is_classifier else (decisions.min() / 2, decisions.max() / 2)
    return [f"0.58 {0.05 + 0.45 * rank:.3f} 1" for rank in ((decisions / 2 - low) / (high - low or 1)).tolist()]


def _label(*texts: str, width: int = _WIDTH) -> str:
    lines = [
        line
        for text in texts
        for line in ([text] if len(text) <= width else textwrap.wrap(text, width, break_on_hyphens=False))
    ]
    return '"{}"'.format("\\n".join(line.translate(_ESCAPES) for line in lines))
