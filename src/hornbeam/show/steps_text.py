"""A tree's growth, told node by node as text or as Markdown."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from hornbeam.explain.constraints import unbounded_values
from hornbeam.explain.rules import is_weighted, row_counts
from hornbeam.explain.search import Search
from hornbeam.explain.steps import Step, step_at
from hornbeam.kernels.records import Stop
from hornbeam.learn.search.state import WEIGHT
from hornbeam.notices import progress
from hornbeam.show.outcomes import constraint_lines, prediction_texts, subject_text
from hornbeam.show.text import text_width
from hornbeam.show.working import (
    contents,
    figure,
    gain_formulas,
    impurity_formula,
    impurity_name,
    limit_remarks,
    merit_name,
    verdict,
)
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import column_text, condition_text, counted, singled_branches

_MOST_RIVALS, _MOST_BRANCHES = 8, 12
_CRITERIA = {
    "gini": "the fall in Gini impurity",
    "entropy": "information gain: the fall in entropy, in bits",
    "gain_ratio": "gain ratio: the fall in entropy, over the entropy of the branches’ sizes",
    "misclassification": "the fall in the share of errors",
}
_PRUNERS = {
    "cv": "to the size with the least cross-validated error",
    "cv-1se": "to the smallest size within a standard error of the least cross-validated error",
    "cost-complexity": "wherever a subtree saved less than the price of its leaves",
    "pessimistic": "wherever a leaf’s pessimistic error was no worse than its subtree’s",
    "reduced-error": "wherever a leaf did no worse than its subtree on validation rows",
}
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|$~&]|<(?![ =])|(?<!\w)_|_(?![^\W_])|^[-+#>]|(?<=:)/(?=/)|(?<=www)\.|@")


class Block(NamedTuple):
    kind: Literal["title", "heading", "words", "lines", "table"]
    content: Any  # text; a list of texts for lines; rows of texts for a table


def _rivals(search: Search, step: Step) -> Iterator[Block]:
    by_ratio = search.plan.criterion == "gain_ratio"
    name = impurity_name(search.tree, search.plan.criterion)
    rows = [["each column’s best split", f"weighted {name}", "gain", *["gain ratio"] * by_ratio, ""]]
    for place, rival in enumerate(step.rivals):
        if place < _MOST_RIVALS or rival is step.own:
            figures = [rival.arithmetic.remaining[0], rival.gain, *[rival.merit] * by_ratio]
            mark = "← chosen" if rival is step.own else ""
            rows.append([rival.text, *map(figure, figures), mark])
    if more := len(step.rivals) - len(rows) + 1:
        rows.append([f"and {more:,} more", *[""] * (len(rows[0]) - 1)])
    yield Block("table", rows)


def _split_blocks(search: Search, step: Step) -> Iterator[Block]:
    tree, arithmetic = search.tree, step.arithmetic
    if step.rivals:
        yield from _rivals(search, step)
    conditions, lines = singled_branches(tree, step.node), []
    for condition, sums in zip(conditions[:_MOST_BRANCHES], arithmetic.sums[0], strict=False):
        lines.append(f"{condition_text(condition, tree.schema)}: {contents(tree, arithmetic, sums)}")
        lines[-1] += f"; {impurity_formula(arithmetic, sums)}" if sums[WEIGHT] else ""
    if len(conditions) > _MOST_BRANCHES:
        lines.append(f"and {counted(len(conditions) - _MOST_BRANCHES, 'more branch', 'more branches')}")
    yield Block("lines", lines + gain_formulas(step))
    name = column_text(tree.schema.columns[conditions[0].column])
    yield Block("words", f"Split on {name}. {verdict(tree, step, search.plan)}".strip())


def _node_blocks(search: Search, node: int, rows: float, prediction: str, limits: list[str]) -> Iterator[Block]:
    tree, step = search.tree, step_at(search, node)
    arithmetic, parent, branch = step.arithmetic, int(tree.nodes["parent"][node]), "all rows"
    if node:
        condition = singled_branches(tree, parent)[node - tree.children(parent).start]
        branch = f"from #{parent}, where {condition_text(condition, tree.schema)}"
    yield Block("heading", f"Node #{node}: {branch}")
    held = contents(tree, arithmetic, arithmetic.node)
    lines = [f"{counted(rows, 'row')}: {held}" if rows and (tree.is_classifier or tree.schema.exposure) else held]
    lines += [impurity_formula(arithmetic, arithmetic.node)] if arithmetic.impurity(arithmetic.node) else []
    lines += limits
    if not tree.is_leaf[node]:
        yield Block("lines", lines)
        yield from _split_blocks(search, step)
        return
    if step.rivals:
        best = step.rivals[0]
        lines.append(f"best split: {best.text}, {merit_name(search.plan)} {figure(best.merit)}")
    yield Block("lines", [*lines, f"Predict {prediction}. {verdict(tree, step, search.plan)}"])


def _loss_remarks(tree: Tree) -> Iterator[str]:
    if tree.schema.exposure:
        yield "A row’s y is its count over its exposure."
    if tree.loss.needs_positive:
        yield "No branch may hold only zeros."
    if tree.policy.target_weights:
        yield "That is the mean of the targets’ variances, each as a share of its variance in all the rows."
    yield from (f"{line} A split that goes against that is ruled out." for line in constraint_lines(tree))


def _blocks(search: Search, nodes: list[int]) -> Iterator[Block]:
    tree, plan, rows = search.tree, search.plan, row_counts(search.tree)
    preset = f"The preset is {plan.algorithm}. " if "algorithm" in tree.record.options else ""
    yield Block("title", f"How the tree for {subject_text(tree)} grew")
    scoring = _CRITERIA.get(plan.criterion, f"the fall in {impurity_name(tree, plan.criterion)}")
    yield Block("words", f"{preset}Splits are scored by {scoring}.")
    yield from (Block("words", remark) for remark in _loss_remarks(tree))
    if is_weighted(tree) or search.problem.factors is not None:
        yield Block("words", "Counts are sums of the rows’ weights, which take in any class weights, priors and costs.")
    predictions, unbounded = prediction_texts(tree), unbounded_values(tree)
    for done, node in enumerate(nodes):
        progress("Working", done / len(nodes))
        limits = limit_remarks(tree, search.bounds, node, unbounded)
        yield from _node_blocks(search, node, rows[node], predictions.get(node, ""), limits)
    progress("Working", 1)
    yield Block("heading", "Result")
    result = f"The tree has {counted(tree.n_leaves, 'leaf', 'leaves')}."
    if (pruned := tree.is_leaf & (tree.nodes["stop"] == Stop.PRUNED)).any():
        removed = tree.nodes["removed"][pruned]  # a rollout that is cut back leaves no count
        sized = f", with {counted(removed.sum(), 'leaf', 'leaves')} in all," * bool(removed.all())
        result += f" Pruning replaced {counted(pruned.sum(), 'subtree')}{sized} by single leaves."
        result += f" It cut back {_PRUNERS[plan.prune]}." if plan.prune in _PRUNERS else ""
    if len(nodes) < len(tree.nodes):
        result += f" These steps tell {len(nodes):,} of its {len(tree.nodes):,} nodes: raise max_nodes, or name a node."
    yield Block("words", result)


def _text(block: Block) -> str:
    if block.kind == "lines":
        return "\n".join(f"  {line}" for line in block.content)
    if block.kind == "table":
        widths = [max(map(text_width, column)) for column in zip(*block.content, strict=True)]
        padded = (
            [cell + " " * (w - text_width(cell)) for cell, w in zip(row, widths, strict=True)] for row in block.content
        )
        return "\n".join(f"  {'   '.join(row)}".rstrip() for row in padded)
    return block.content


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _markdown(block: Block) -> str:
    if block.kind == "lines":
        return "\n".join(f"- {_escaped(line)}" for line in block.content)
    if block.kind == "table":
        head, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in block.content)
        return "\n".join([head, "|---" * len(block.content[0]) + "|", *rows])
    return {"title": "# ", "heading": "## ", "words": ""}[block.kind] + _escaped(block.content)


def steps_text(search: Search, start: int, max_nodes: int, markdown: bool) -> str:
    """The nodes from `start` down, in reading order; if they are too many, those nearest to it."""
    tree, nearest = search.tree, [start]
    for node in nearest:  # the list grows as it is read
        nearest.extend(tree.children(node)[: max_nodes - len(nearest)])
    told = set(nearest)
    blocks = _blocks(search, [node for node in tree.preorder() if node in told])
    if markdown:
        return "\n\n".join(map(_markdown, blocks)) + "\n"
    parts, indent = [], ""
    for block in blocks:
        if block.kind == "heading":
            parts.append(f"\n{block.content}")
            indent, gap = "  ", ""
        elif indent:
            parts.append(gap + indent * (block.kind == "words") + _text(block))
            gap = "\n"
        else:
            parts.append(_text(block))
    return "\n".join(parts)
