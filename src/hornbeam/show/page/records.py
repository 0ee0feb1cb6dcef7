"""What the report's form predicts from: the tree's own records, and the levels that they refer to."""

import base64
import gzip
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
import numpy as np

from hornbeam.data.numbers import is_number
from hornbeam.data.schema import Column
from hornbeam.data.table import Table
from hornbeam.data.words import MARKERS, NO_AMOUNT, tidy
from hornbeam.explain.distributions import CROWD
from hornbeam.explain.rules import class_rows, has_row_weights, leaf_scores, scores_centres
from hornbeam.kernels.records import PASS, Array
from hornbeam.learn.plan import plan_of
from hornbeam.learn.pruning.cost_complexity import sequence_of
from hornbeam.show.formula_text import margin_name, term_texts
from hornbeam.show.outcomes import fitted_score_name
from hornbeam.show.picture.captions import score_caption
from hornbeam.tree.linear import label_cut
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

_LIKELIEST = 3  # the classes that the form shows
_SLIDER_STEPS = 80
_MENU = 60  # a column with more levels is typed, not picked
_WANTED = {"date": "a real date, in full", "datetime": "a real date and a time, in full", "time": "a time, in full"}


def slider_steps(tree: Tree) -> tuple[Array, list[str]]:
    """The first step of the size slider at which each node splits, and a caption for each step."""
    if tree.formulas:  # it cannot be cut back
        return np.zeros(len(tree.nodes), int), [counted(tree.n_leaves, "leaf", "leaves")]
    sequence = sequence_of(tree, plan_of(tree))
    alphas = sequence.steps()
    # Splits that save nothing go at an alpha of 0, so the whole tree is a step of its own.
    leaves = sequence.totals(np.ones(len(tree.nodes)), alphas).round().astype(int)
    alphas, leaves = alphas[leaves < tree.n_leaves], leaves[leaves < tree.n_leaves]
    if len(alphas) > _SLIDER_STEPS:
        kept = np.unique(np.searchsorted(leaves, np.geomspace(1, leaves[-1], _SLIDER_STEPS) - 1e-6))
        alphas, leaves = alphas[kept], leaves[kept]
    weights, scores = tree.nodes["weight"], np.nan_to_num(leaf_scores(tree).means)
    if tree.is_classifier and (rows := class_rows(tree)) is not None:
        weights = rows.sum(axis=1)
    earned = weights * (scores if tree.is_classifier else 1 - scores / (scores[0] or 1)) / (weights[0] or 1)
    measure = fitted_score_name(tree) + f" of the {tree.loss.centre_name}s" * scores_centres(tree)
    measure += ", weighted," * has_row_weights(tree)
    captions = [
        f"{counted(count, 'leaf', 'leaves')} · training {measure} {score_caption(tree, score)}"
        for count, score in [
            *zip(leaves, sequence.totals(earned, alphas), strict=True),
            (tree.n_leaves, earned[tree.is_leaf].sum()),
        ]
    ]
    return np.searchsorted(-alphas * (1 + 1e-9), -sequence.alphas, "right") * ~tree.is_leaf, captions


def _telling_points(tree: Tree) -> tuple[Array, Array]:
    """The split of each point, and whether the point matters: a level that goes where unseen ones go does not."""
    splits, inner = tree.splits, tree.nodes[~tree.is_leaf]
    others, alone = splits["other"].copy(), inner[inner["n_splits"] == 1]
    others[alone["split"]] = np.where(others[alone["split"]] == PASS, alone["fallback"], others[alone["split"]])
    owners = np.repeat(np.arange(len(splits)), splits["stop"] - splits["start"])
    return owners, np.where(splits["by_level"][owners], tree.branches != others[owners], tree.points < np.inf)


def _answer_records(tree: Tree) -> dict[str, Any]:
    blends = tree.spreads
    records: dict[str, Any] = {"decisions": tree.decisions, "costs": tree.policy.costs}
    records["share"] = tree.nodes["share"] if blends else []
    # A row that is spread adds up several leaves' probabilities, so it needs them all, and exactly.
    records["listed"] = listed = tree.schema.n_classes if blends else min(tree.schema.n_classes, _LIKELIEST)
    likeliest = np.argsort(-tree.values, axis=1, kind="stable")[:, :listed]
    chances = np.take_along_axis(tree.values, likeliest, axis=1)
    return records | {"likeliest": likeliest.ravel(), "chances": (chances if blends else chances.round(4)).ravel()}


def _formula_records(tree: Tree) -> dict[str, Any]:
    """As `formulas.js` reads them."""
    formulas = tree.linear
    texts = term_texts(tree, range(len(formulas.terms)))
    terms = list(zip(formulas.terms["column"].tolist(), formulas.terms["coefficient"].tolist(), texts, strict=True))
    return {
        "intercepts": formulas.intercepts,
        "terms": [[terms[at] for at in formulas.at(node)] for node in range(len(tree.nodes))],
        "inputs": {column: numbers for column, *numbers in formulas.inputs.tolist()},
        "link": tree.link,
        "of_class": formulas.of_class,
        "cut": label_cut(tree),
        "subject": margin_name(tree),
    }


def packed_records(tree: Tree, steps: Array) -> str:
    """As `routing.js` reads them. `steps` has the first step of the size slider at which each node splits."""
    nodes, splits, columns = tree.nodes, tree.splits, tree.schema.columns
    records: dict[str, Any] = {name: nodes[name] for name in ("n_children", "n_splits", "fallback")}
    records |= {name: splits[name] for name in ("column", "by_level", "blank", "other")}
    records["sums"] = [(index, columns[index].parts) for index in tree.split_columns if columns[index].parts]
    owners, telling = _telling_points(tree)
    records |= {"step": steps, "n_points": np.bincount(owners[telling], minlength=len(splits))}
    records |= {"branches": tree.branches[telling], "last": tree.branches[splits["stop"] - 1]}
    records["points"] = tree.points[telling]  # JSON has null for -inf, the only point left that is not finite
    records |= {"formulas": _formula_records(tree)} if tree.formulas else _answer_records(tree)
    text = msgspec.json.encode(records, enc_hook=np.ndarray.tolist)
    return base64.b64encode(gzip.compress(text, 5, mtime=0)).decode()


def nameable_levels(tree: Tree, table: Table | None) -> Callable[[int], set[int]]:
    """For a column, the levels that a report may name: those that its splits name, and common ones of a short list."""
    owners, telling = _telling_points(tree)
    columns, is_cut = tree.splits["column"][owners], tree.splits["by_level"][owners] == 0

    @cache
    def of_column(index: int) -> set[int]:
        column, own = tree.schema.columns[index], columns == index
        if column.kind == "boolean" or is_cut[own].any():
            return set(range(len(column.levels)))
        is_short = len(column.levels) <= _MENU
        levels = set(np.unique(tree.points[own & (telling | is_short)]).astype(int).tolist())
        if table is not None and is_short:
            codes = table.features.column(index)
            levels.update(np.flatnonzero(np.bincount(codes[codes >= 0].astype(np.intp)) >= CROWD).tolist())
        return levels

    return of_column


def field_of(tree: Tree, index: int, nameable: Callable[[int], set[int]]) -> dict[str, Any]:
    """A column of the form. A level that is left out goes wherever an unseen one does."""
    column = tree.schema.columns[index]
    field = {"column": index, "name": column.name, "kind": column.kind}
    if not column.has_levels:
        blanks = sorted(NO_AMOUNT.union(map(tidy, column.blank_spellings)))
        return field | {"levels": None, "blanks": blanks} | _notation(column)
    blanks = sorted({"", *MARKERS, *column.blank_spellings}.difference(column.levels, column.spellings))
    by_value = "number" if column.stored_as == "number" else "" if column.zoned is None else "date"
    field |= {"blanks": blanks, "by_value": by_value, "wanted": f"a {by_value} written as in its list"}
    named = nameable(index)
    alike = {column.levels[code].casefold() for code in named}  # else one would be taken for another's misspelling
    levels = [(level, code) for code, level in enumerate(column.levels) if level.casefold() in alike]
    spellings = [*levels, *((text, code) for text, code in column.spellings.items() if code in named)]
    return field | {"levels": levels, "spellings": spellings, "is_menu": len(column.levels) <= _MENU}


def _notation(column: Column) -> dict[str, Any]:
    """What `routing.js` must know to read a number as the library does, and what to ask for where it cannot."""
    if column.kind != "number":
        return {"wanted": _WANTED[column.kind]}
    mark, unit = "," if column.notation == "comma" else ".", column.unit
    wanted = f"a number{f' in {unit}' if unit else ''} without a thousands mark, such as 1234{mark}5"
    return {
        "mark": mark,
        "unit": unit,
        "unit_may_lead": is_number(f"{unit}1"),
        "shares": column.shares,
        "wanted": wanted,
    }
