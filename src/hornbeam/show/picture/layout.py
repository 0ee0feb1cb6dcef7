"""Which nodes a picture shows, and where. The root is on the left, and each subtree has a horizontal band to itself."""

import heapq
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hornbeam.errors import OptionError
from hornbeam.explain.distributions import distribution
from hornbeam.explain.reach import Reach
from hornbeam.explain.rules import row_counts
from hornbeam.show.picture.cards import Card, branch_label, footnotes, leaf_card, legend, rest_card, split_card
from hornbeam.show.picture.marks import Band, Group, Mark
from hornbeam.show.picture.palette import GREY, RULE, Palette
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import Passed, brief_conditions, condition_text, counted

MOST_LEAVES, MOST_DEPTH = 60, 10  # what a picture shows unless it is told otherwise
SPACING = 9  # between bands
THINNEST = 1.2  # so that a ribbon of a few rows stays visible
REST = -1  # in place of a node: the branches that are not drawn
_WIDE, _KEPT_OF_WIDE = 30, 14  # branches
_THICKEST = 72
_MARGIN = 16
_NOTHING = Card([], 0, 0)


@dataclass(eq=False)
class Item:
    """A node as it is drawn."""

    node: int
    thickness: float  # of the ribbon that leads to it
    stripes: list[tuple[str, float]]  # that ribbon's colours and their shares
    card: Card = _NOTHING
    label: Card = _NOTHING
    above: float = 0  # how far the label reaches from the ribbon's middle
    below: float = 0
    tip: str = ""
    x: float = 0
    bend: float = 0  # the length of the curved part of the ribbons that leave it
    children: list["Item"] = field(default_factory=list)


class Picture(NamedTuple):
    groups: list[Group]
    width: float
    height: float
    title: str


def opened(tree: Tree, max_leaves: int, max_depth: int) -> dict[int, list[int]]:
    """The splits to draw, heaviest first, each with the children to draw. A wide split keeps its heaviest branches."""
    if max_leaves < 2 or max_depth < 0:
        raise OptionError("A picture needs max_leaves of at least 2, and max_depth of at least 0.")
    weights = tree.nodes["weight"]
    shown: dict[int, list[int]] = {}
    waiting, room = [(0.0, 0)], max_leaves - 1
    everything_fits = tree.n_leaves <= max_leaves
    while waiting and room:
        node = heapq.heappop(waiting)[1]
        children = np.array(tree.children(node))
        if not len(children) or tree.depths[node] >= max_depth:
            continue
        most = room + 1 if everything_fits or len(children) <= _WIDE else min(room + 1, _KEPT_OF_WIDE + 1)
        if len(children) > most:
            if most < 4 and node:
                continue
            heaviest = children[np.argsort(-weights[children], kind="stable")[: most - 1]]
            children = np.sort(heaviest[weights[heaviest] > 0] if weights[node] else heaviest)
        shown[node] = children.tolist()
        room -= len(children) - (len(children) == len(tree.children(node)))
        for child in shown[node]:
            heapq.heappush(waiting, (-weights[child], child))
    return shown


def items_of(tree: Tree, shown: dict[int, list[int]], reach: Reach | None, palette: Palette) -> list[Item]:
    """The cards, labels and ribbons, placed from left to right. A parent comes before its children."""
    weights, leaves_below = tree.nodes["weight"], tree.summed_up(np.ones(len(tree.nodes), int))
    rows, scale = row_counts(tree), _THICKEST / (weights[0] or 1)

    def item_for(node: int, nodes: list[int]) -> Item:
        thickness = scale * weights[nodes].sum()
        if not thickness:
            stripes = [(RULE, 1.0)]
        elif tree.is_classifier:
            stripes = palette.stripes(tree.counts[nodes].sum(axis=0), min(0.25 / thickness, 0.1))
        else:
            stripes = [(GREY if node == REST else palette.of_node(node), 1.0)]
        return Item(node, float(thickness), stripes)

    items = [item_for(0, [0])]
    passed: dict[int, Passed] = {0: {}}
    for item in items:  # the list grows as it is read
        if (node := item.node) == REST:
            continue
        if node not in shown:
            folded = 0 if tree.is_leaf[node] else leaves_below[node]
            item.card = leaf_card(tree, node, rows[node], palette, item.thickness, folded)
            continue
        spread = distribution(reach, node) if reach else None
        item.card = split_card(tree, node, rows[node], palette, item.thickness, spread)
        branches, every_child = brief_conditions(tree, node, passed[node]), tree.children(node)
        for child in shown[node]:
            branch = item_for(child, [child])
            condition, passed[child] = branches[child - every_child.start]
            is_below = len(every_child) == 2 and child == every_child[1]
            thickness = max(branch.thickness, THINNEST)
            branch.label = branch_label(condition, tree.schema, thickness, is_below)
            extent = thickness / 2 + branch.label.height
            branch.above, branch.below = (0, extent) if is_below else (extent, 0)
            branch.tip = condition_text(condition, tree.schema)
            item.children.append(branch)
        if rest := sorted(set(every_child) - set(shown[node])):
            item.children.append(branch := item_for(REST, rest))
            branch.card = rest_card(len(rest), rows[rest].sum(), branch.thickness)
        label_width = max(child.label.width for child in item.children)
        bend = 32 + 0.7 * item.thickness + 6 * min(len(item.children), 16)
        # The labels of two branches lie outside the fork, where they can overhang its curves.
        gap = max(bend + 8, label_width + 12) if len(every_child) == 2 else bend + label_width + 4
        item.bend = max(bend, 0.75 * gap) if len(every_child) == 2 else bend
        for branch in item.children:
            branch.x = item.x + item.card.width + gap
        items.extend(item.children)
    return items


def _stacked(items: list[Item]) -> tuple[dict[Item, float], float]:
    """Each item's y, and the height of them all. The report's script stacks them likewise whenever a branch folds."""
    extents: dict[Item, tuple[float, float]] = {}
    offsets: dict[Item, float] = {}
    for item in reversed(items):
        above, below = max(item.above, item.card.height / 2), max(item.below, item.card.height / 2)
        if item.children:
            bottom = -float(SPACING)
            for child in item.children:
                offsets[child] = bottom + SPACING + extents[child][0]
                bottom = offsets[child] + extents[child][1]
            middle = (offsets[item.children[0]] + offsets[item.children[-1]]) / 2
            for child in item.children:
                offsets[child] -= middle
            above, below = max(above, middle), max(below, bottom - middle)
        extents[item] = above, below
    ys = {items[0]: extents[items[0]][0]}
    for item in items:
        ys.update((child, ys[item] + offsets[child]) for child in item.children)
    return ys, sum(extents[items[0]])


def _ribbons(item: Item, ys: dict[Item, float]) -> list[Mark]:
    bands: list[Mark] = []
    left, top = item.x + item.card.width, ys[item] - item.thickness / 2
    middle, right = left + item.bend / 2, left + item.bend
    for child in item.children:
        start, end, thickness = top + child.thickness / 2, ys[child], max(child.thickness, THINNEST)
        top += child.thickness
        # Shifting each edge sideways keeps a steep ribbon about as wide as a level one.
        lean = math.tan(math.atan2(2 * (end - start), item.bend) / 2)
        offset = -thickness / 2
        for (colour, share), (_, following) in zip(child.stripes, [*child.stripes[1:], ("", 0)], strict=True):
            # A stripe runs half way under the next, so that no seam shows.
            upper, lower = (
                (
                    (left, start + at),
                    (middle - lean * at, start + at),
                    (middle - lean * at, end + at),
                    (right, end + at),
                )
                for at in (offset, offset + (share + following / 2) * thickness)
            )
            bands.append(Band(upper, lower[::-1], child.x, colour))
            offset += share * thickness
    return bands


def picture_of(
    tree: Tree, reach: Reach | None = None, max_leaves: int | None = None, max_depth: int | None = None
) -> Picture:
    max_depth = (MOST_DEPTH if max_leaves is None else max_leaves) if max_depth is None else max_depth
    palette = Palette(tree)
    items = items_of(tree, opened(tree, MOST_LEAVES if max_leaves is None else max_leaves, max_depth), reach, palette)
    ys, height = _stacked(items)
    width = max(item.x + item.card.width for item in items)
    key = legend(tree, palette, max(width, 420))
    top = _MARGIN + key.height + 14
    groups = [Group(_MARGIN, _MARGIN, key.marks)]
    groups.append(Group(_MARGIN, top, [band for item in items for band in _ribbons(item, ys)]))
    groups.extend(Group(_MARGIN + it.x, top + ys[it], it.label.marks + it.card.marks, it.tip) for it in items)
    if (notes := footnotes(tree)).marks:
        groups.append(Group(_MARGIN, top + height, notes.marks))
    title = f"A decision tree for {tree.schema.target.name}, with {counted(tree.n_leaves, 'leaf', 'leaves')}"
    return Picture(
        groups, max(width, key.width, notes.width) + 2 * _MARGIN, top + height + notes.height + _MARGIN, title
    )
