"""The report: one HTML file that works offline. It holds the tree and summaries, and no rows."""

import base64
import hashlib
import math
from html import escape
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from hornbeam.data.table import Table
from hornbeam.explain.evaluation import evaluate
from hornbeam.explain.expectation import expected_score
from hornbeam.explain.importances import importances
from hornbeam.explain.reach import Reach, as_read_by, splits_by_column, terms_by_column
from hornbeam.explain.rules import is_weighted
from hornbeam.files import PathLike, write_file
from hornbeam.learn.plan import plan_of
from hornbeam.learn.rows import rows_in_use
from hornbeam.show.outcomes import score_name, spread_of, subject_text
from hornbeam.show.page.details import details_of
from hornbeam.show.page.errors import RowKind, errors_of
from hornbeam.show.page.findings import Rules, Tile, findings
from hornbeam.show.page.records import field_of, nameable_levels, packed_records, slider_steps
from hornbeam.show.picture import layout
from hornbeam.show.picture.captions import amount_caption, scale_caption, score_caption
from hornbeam.show.picture.cards import Card, leaf_card
from hornbeam.show.picture.marks import printable
from hornbeam.show.picture.palette import Palette, ramp
from hornbeam.show.picture.svg import FONTS, elements
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

_MOST_LEAVES, _MOST_DEPTH = 160, 40  # of the part that is drawn
_FIRST_FIELDS = 16


def _asset(name: str) -> str:
    return files("hornbeam.show.page").joinpath(name).read_text("utf-8")


def _picture(rules: Rules, shown: dict[int, list[int]], reach: Reach | None) -> dict[str, Any]:
    """The layout's items for `canvas.js`, each with a card for when it is open and one for when it is closed."""
    tree, palette = rules.tree, rules.palette
    items = layout.items_of(tree, shown, reach, palette)
    places = {item: index for index, item in enumerate(items)}

    def drawn(card: Card) -> dict[str, Any]:
        return {"svg": elements(card.marks), "width": round(card.width, 2), "height": round(card.height, 2)}

    def entry(item: layout.Item) -> dict[str, Any]:
        node, tip = item.node, f"<title>{escape(printable(item.tip))}</title>" if item.tip else ""
        closed = item.card if node == layout.REST else leaf_card(tree, node, rules.rows[node], palette, item.thickness)
        return {
            name: round(getattr(item, name), 2) for name in ("node", "x", "thickness", "above", "below", "bend")
        } | {
            "stripes": [(colour, round(share, 4)) for colour, share in item.stripes],
            "children": [places[child] for child in item.children],
            "tip": item.tip,
            "label": tip + elements(item.label.marks),
            "open": drawn(item.card) if item.children else None,
            "closed": drawn(closed),
        }

    return {"items": [*map(entry, items)], "heaviest": [*shown], "spacing": layout.SPACING, "thinnest": layout.THINNEST}


def _errors(palette: Palette, parts: list[tuple[Table, RowKind]]) -> tuple[list[dict[str, Any]], Tile | None]:
    """A section for each table, and the headline figure of the held-out one."""
    tree, sections, tile = palette.tree, [], None
    for table, kind in parts:
        evaluation = evaluate(tree, table)
        sections.append(errors_of(evaluation, kind, palette, table.weights is not None))
        if kind == "held-out":
            measure = "weighted " * (table.weights is not None and not tree.schema.exposure) + score_name(tree)
            measured = f"{measure} on {counted(table.n_rows, 'held-out row')}"
            baseline = score_caption(tree, evaluation.baseline.score)
            tile = Tile(score_caption(tree, evaluation.score), f"{measured}, against {baseline} with no tree")
    return sections, tile


def _key(palette: Palette) -> dict[str, Any]:
    if palette.tree.is_classifier:
        return {"legend": palette.legend(), "scale": None}
    low, high = (amount_caption(palette.tree, end) for end in (palette.low, palette.high))
    schema, colours = palette.tree.schema, [ramp(step / 4) for step in range(5)]
    name = scale_caption(palette.tree) if schema.more_targets or schema.exposure else ""
    scale = {"name": name, "low": low, "high": high, "colours": colours}
    return {"legend": [], "scale": scale}


def _digits(tree: Tree, target: int) -> dict[str, Any]:
    """The options of JavaScript's `toLocaleString` that round much as `amount_text` does."""
    if (spread := spread_of(tree, target)) is None:
        return {"maximumSignificantDigits": 3, "maximumFractionDigits": 0, "roundingPriority": "morePrecision"}
    decimals = min(max(2 - math.floor(math.log10(spread)), 0), 9) if 0 < spread < math.inf else 6
    return {"maximumFractionDigits": decimals, "notation": "scientific" if decimals > 8 else "standard"}


def report_text(tree: Tree, table: Table | None = None, test: Table | None = None, source: str = "") -> str:
    """Distributions and rivals need the training table. Any other `table` only has its errors reported."""
    table = table and as_read_by(tree, table)
    palette, reach = Palette(tree), None if table is None else Reach(tree, table)
    parts: list[tuple[Table, RowKind]] = []
    if test is not None:
        parts.append((test, "training" if Reach(tree, test).is_training() else "held-out"))
    reach = reach if reach and reach.is_training() else None
    if table:
        parts.append((rows_in_use(table, plan_of(tree)), "training") if reach else (table, "other"))
    errors, held_out = _errors(palette, parts)
    rules, shown = Rules(tree, palette), layout.opened(tree, _MOST_LEAVES, _MOST_DEPTH)
    nodes = [0, *(child for children in shown.values() for child in children)]
    splits, shares = splits_by_column(tree), importances(tree)
    is_main = (splits > 0) | (terms_by_column(tree) > 0)  # the other columns only stand in
    asked = sorted(tree.used_columns, key=lambda index: (not is_main[index], -shares[index]))
    nameable = nameable_levels(tree, reach.table if reach else None)
    fields = [field_of(tree, index, nameable) for index in asked]
    steps, sizes = slider_steps(tree)
    script_data = {
        "target": subject_text(tree, str),
        "targets": [(target.name, _digits(tree, at)) for at, target in enumerate(tree.schema.targets)],
        "classes": [str(label) for label in tree.schema.target.classes],
        "colours": palette.classes,
        "picture": _picture(rules, shown, reach),
        "nodes": details_of(rules, nodes, reach, nameable),
        "fields": [{key: value for key, value in field.items() if key != "levels"} for field in fields],
        "sizes": sizes,
        "records": packed_records(tree, steps),
    }
    script = "\n".join(map(_asset, ("routing.js", "formulas.js", "canvas.js", "page.js")))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_asset("page.html")).render(
        findings(rules, expected_score(tree, table if reach else None), held_out) | _key(palette),
        target=subject_text(tree, str),
        source=source,
        errors=errors,
        fields=fields,
        n_first_fields=min(np.count_nonzero(is_main), _FIRST_FIELDS),
        width="’ exposure" if tree.schema.exposure else "’ weight" * is_weighted(tree),
        undrawn=len(nodes) < len(tree.nodes),
        script_data=script_data,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=_asset("page.css"),
        fonts=FONTS,
    )


def write_report(path: PathLike, tree: Tree, table: Table | None, test: Table | None = None, source: str = "") -> None:
    write_file(path, report_text(tree, table, test, source).encode(errors="replace"))
