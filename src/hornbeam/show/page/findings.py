"""What the report says of the whole tree: its headline, its rules and how its table was read."""

import json
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.schema import Column
from hornbeam.explain.importances import importances
from hornbeam.explain.reach import splits_by_column, terms_by_column
from hornbeam.explain.rules import (
    Clause,
    branch_clauses,
    has_row_weights,
    is_weighted,
    leaf_probabilities,
    leaf_scores,
    narrowed,
    row_counts,
)
from hornbeam.kernels.records import Array
from hornbeam.show.estimate_text import auc_text, measure_text, smaller_lines
from hornbeam.show.formula_text import reading_lines
from hornbeam.show.outcomes import caveats, fitted_score_name, per_unit
from hornbeam.show.picture.captions import decision_caption, rows_caption, score_caption, support_caption
from hornbeam.show.picture.palette import Palette
from hornbeam.show.proof_text import proof_lines
from hornbeam.show.rule_text import RuleWriter
from hornbeam.tree.record import Estimate
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, share_text

_MOST_RULES, _MOST_CLAUSES, _MOST_IMPORTANCES, _MOST_COLUMNS = 200, 24, 8, 300


class Rule(NamedTuple):
    clauses: list[str]
    prediction: str
    support: str
    colour: str


class Tile(NamedTuple):
    figure: str
    meaning: str
    margin: str = ""


class Rules:
    """The rule of any node. Only the paths that are asked for are worked out, however big the tree."""

    def __init__(self, tree: Tree, palette: Palette) -> None:
        self.tree, self.palette, self.rows = tree, palette, row_counts(tree)
        self._writer = RuleWriter(tree.schema)
        self._clauses: dict[int, dict[int, Clause]] = {0: {}}
        self._branches: dict[int, list[Clause]] = {}

    def of(self, node: int) -> Rule:
        tree, unknown = self.tree, [node]
        while unknown[-1] not in self._clauses:
            unknown.append(int(tree.nodes["parent"][unknown[-1]]))
        for parent, child in zip(unknown[::-1], unknown[-2::-1], strict=False):
            if parent not in self._branches:
                self._branches[parent] = branch_clauses(tree, parent)
            branch = self._branches[parent][child - tree.children(parent).start]
            self._clauses[child] = narrowed(self._clauses[parent], branch)
        clauses = list(self._clauses[node].values())
        texts = self._writer.conditions(clauses[:_MOST_CLAUSES])
        if len(clauses) > _MOST_CLAUSES:
            texts.append(counted(len(clauses) - _MOST_CLAUSES, "more condition"))
        support = support_caption(tree, node, self.rows[node])
        return Rule(texts, decision_caption(tree, node), support, self.palette.of_node(node))


def _by_weight(tree: Tree) -> Array:
    leaves = np.flatnonzero(tree.is_leaf)
    return leaves[np.argsort(-tree.nodes["weight"][leaves], kind="stable")]


def _telling_nodes(tree: Tree) -> list[int]:
    """The leaf that best shows each main class; or the largest leaf, and the extremes among groups near the root.

    Of linear leaves, the largest.
    """
    leaves, weights = _by_weight(tree), tree.nodes["weight"]
    if tree.formulas:
        return [leaf for leaf in leaves[:3].tolist() if weights[leaf]]
    if tree.is_classifier:
        leaves = leaves[np.argsort(-tree.counts[leaves, tree.decisions[leaves]], kind="stable")]
        firsts = np.sort(np.unique(tree.decisions[leaves], return_index=True)[1])
        chosen = [*leaves[firsts[:3]], *leaves[:3]]
    else:
        groups = np.flatnonzero((tree.depths <= 3) & (weights >= weights[0] / 50))
        chosen = [groups[tree.values[groups, 0].argmax()], groups[tree.values[groups, 0].argmin()], *leaves[:3]]
    return [int(node) for node in dict.fromkeys(chosen) if node and weights[node]][:3]


def _finding(rules: Rules, node: int) -> str:
    """What follows the node's prediction."""
    tree, rows = rules.tree, rows_caption(rules.rows[node])
    if tree.formulas:
        return f"for the {rows}"
    if not tree.is_classifier:
        return f"{per_unit(tree, str)} is {'predicted' if tree.is_leaf[node] else 'typical'} for the {rows}".lstrip()
    if has_row_weights(tree):
        return (
            f"is predicted, with a weighted probability of {share_text(leaf_probabilities(tree)[node])}, for the {rows}"
        )
    if is_weighted(tree):
        return f"is right for {share_text(leaf_scores(tree).means[node])} of the {rows}"
    return f"has a probability of {share_text(leaf_probabilities(tree)[node])} for the {rows}"


def _lead(tree: Tree, ranked: list[str]) -> str:
    rows = counted(tree.nodes["rows"][0], "row")
    if tree.n_leaves == 1:
        return f"The tree makes no split: it predicts {decision_caption(tree, 0)} for every row."
    names = " and ".join(filter(None, [", ".join(ranked[:3][:-1]), ranked[:3][-1]]))
    groups = f"The tree sorts {rows} into {counted(tree.n_leaves, 'group')}" + " with a formula each" * bool(
        tree.formulas
    )
    if len(ranked) <= 3:
        return f"{groups}, by {names}."
    some = "all" if len(ranked) == (width := len(tree.schema.names)) else f"{len(ranked):,} of the"
    return f"{groups}. It asks about {some} {width:,} columns, above all {names}."


def _tiles(tree: Tree, estimate: Estimate | None, held_out: Tile | None) -> list[Tile]:
    tiles = [held_out] if held_out else []
    if estimate:
        meaning = f"{measure_text(tree, estimate)} to expect on new rows ({estimate.method})"
        margin = score_caption(tree, estimate.standard_error)
        tiles.insert(0, Tile(score_caption(tree, estimate.score), meaning, margin))
        if estimate.auc is not None:
            tiles.insert(1, Tile(f"{estimate.auc:.3f}", "AUC on new rows: 1 ranks them perfectly, and 0.5 by chance"))
        if estimate.ceiling is not None:
            meaning = f"{fitted_score_name(tree)} of an ensemble of boosted trees{auc_text(estimate.ceiling_auc)}"
            tiles.append(Tile(score_caption(tree, estimate.ceiling), meaning))
        guess = "the same class" if tree.is_classifier else f"the overall {tree.loss.centre_name}"
        tiles.append(Tile(score_caption(tree, estimate.baseline), f"with no tree, always guessing {guess}"))
    elif not held_out:
        tiles.append(Tile("Unknown", f"{fitted_score_name(tree)} on new rows: it was not measured"))
    shape = f"leaves, at most {counted(len(tree.by_depth) - 1, 'question')} deep" if tree.n_leaves > 1 else "leaf"
    rows, columns = int(tree.nodes["rows"][0]), counted(len(tree.schema.names), "column")
    return [
        *tiles,
        Tile(
            f"{tree.n_leaves:,}",
            shape + f", with {counted(tree.n_terms, 'term')}" * bool(tree.formulas or tree.is_oblique),
        ),
        Tile(f"{rows:,}", f"training row{'s' * (rows != 1)}, with {columns}"),
    ]


def _kind(column: Column) -> str:
    if column.kind in ("category", "ordered"):
        return counted(len(column.levels), "ordered level" if column.kind == "ordered" else "level")
    return {"boolean": "true or false", "datetime": "date and time"}.get(column.kind, column.kind)


def _support(tree: Tree) -> str:
    """What `support_caption` gives beside the rows."""
    weighted, loss = "weighted " * is_weighted(tree), tree.loss
    if tree.formulas:
        centre, fit = (
            ("share of the class", "accuracy") if tree.is_classifier else (loss.centre_name, loss.measure_name)
        )
        return f", their {weighted}{centre}, and its formula’s {fit} on them"
    if tree.is_classifier:
        return f", and the {weighted}probability of its class"
    if loss.of_counts:
        return f", and their {weighted}count" + " and exposure" * bool(tree.schema.exposure)
    return "" if tree.schema.more_targets else f", and their {weighted}{loss.spread_title}"


def findings(rules: Rules, estimate: Estimate | None, held_out: Tile | None) -> dict[str, Any]:
    """The template's variables."""
    tree, columns = rules.tree, rules.tree.schema.raw.columns
    shares, splits, terms = importances(tree), splits_by_column(tree), terms_by_column(tree)
    ranked = np.lexsort((-splits, -shares)).tolist()
    leaves = _by_weight(tree)[:_MOST_RULES].tolist()
    remark = "One for each leaf, largest first"
    if len(leaves) < tree.n_leaves:
        covered = share_text(rules.rows[leaves].sum() / rules.rows[0])
        remark = f"The {len(leaves)} largest of {tree.n_leaves:,}, which cover {covered} of the rows"
    listed = sorted(ranked[:_MOST_COLUMNS])
    options = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in tree.record.options.items()]
    return {
        "lead": _lead(tree, [columns[index].name for index in ranked if splits[index]]),
        "tiles": _tiles(tree, estimate, held_out),
        "smaller": [*proof_lines(tree), *(smaller_lines(tree) if estimate else [])],
        "findings": [(rules.of(node), _finding(rules, node)) for node in _telling_nodes(tree)],
        "importances": [
            (columns[index].name, round(100 * shares[index] / shares.max(), 1), share_text(shares[index]))
            for index in ranked[:_MOST_IMPORTANCES]
            if shares[index]
        ],
        "rules": [rules.of(leaf) for leaf in leaves],
        "rules_remark": f"{remark}. Each has its training rows{_support(tree)}.",
        "caveats": caveats(tree),
        "is_linear": bool(tree.formulas),
        "reading": reading_lines(tree),
        "notes": tree.record.notes,
        "options": ", ".join(option if len(option) < 200 else option[:200] + "…" for option in options) or "none given",
        "columns_title": f"The {counted(len(listed), 'column')}"
        + (f" that matter most, of {len(columns):,}" if len(listed) < len(columns) else ""),
        "columns": [
            (
                columns[index].name,
                _kind(columns[index]),
                "some" if columns[index].has_blanks else "",
                splits[index] or "",
                terms[index] or "",
            )
            for index in listed
        ],
    }
