"""One boosted tree: the leaf that gains most is split next. Its records are written as every grown tree's are."""

import math
from typing import Any

from hornbeam.kernels.jit import inline, inner
from hornbeam.learn.boosting.scanning import ORDERED_LEVELS, count_of, describe, hessian_of, search_levels
from hornbeam.learn.boosting.sharing import share
from hornbeam.learn.boosting.state import IDENTITY, SEARCH, Boost
from hornbeam.learn.growth.nodes import (
    DEPTH,
    FEW_ROWS,
    LEAF_LIMIT,
    NO_SPLIT,
    SPLIT,
    add_nodes,
    commit,
    inherit,
    open_split,
)
from hornbeam.learn.growth.state import Growth
from hornbeam.learn.growth.tallies import EVERY_ROW, centre_on_median
from hornbeam.learn.search.columns import is_drawn, mixed
from hornbeam.learn.search.entries import rank_at, row_at
from hornbeam.learn.search.state import Search
from hornbeam.tree.coding import SparseCodes
from hornbeam.tree.sweeping import SOURCE, TARGET, partition, plan_pass

_LONGEST_STEP = 2.0  # in a logarithm. Newton's step overshoots without bound where the hessian is nearly 0


@inline
def _median(s: Search, g: Growth, b: Boost, index: int, start: int, stop: int) -> None:
    node, margins = g.nodes[index], b.margins[b.now[0].margin]
    node.weight = 0.0
    for i in range(stop - start):
        row = s.arena[i] = row_at(b.entries, start + i)
        g.y[row, 0] = b.y[0, row] - margins[row]
        weight = b.weights[row] if len(b.weights) else 1.0
        if b.settings[0].by_gradient:  # its hessian is its weight, made up for its chance of being drawn
            weight = hessian_of(b, b.pairs[rank_at(b.entries, start + i)].mass)
        g.weights[stop - start + i] = weight
        node.weight += weight
    centre_on_median(s, s.medians, g, index, (0, stop - start), EVERY_ROW)


@inner
def _value(s: Search, g: Growth, b: Boost, slot: int, index: int, start: int, stop: int) -> None:
    """Give a new node the step that its rows ask for."""
    now, leaf, settings = b.now[0], b.leaves[slot], b.settings[0]
    step = leaf.amount / now.amount_scale * now.hessian_scale / max(hessian_of(b, leaf.mass) + now.l2, now.min_hessian)
    longest = _LONGEST_STEP / settings.learning_rate
    g.summaries[index, 0] = step if settings.link == IDENTITY else min(max(step, -longest), longest)
    if settings.by_medians and start < stop:
        _median(s, g, b, index, start, stop)
    g.nodes[index].weight = 1.0  # until all the rows are tallied


@inner
def _open(s: Search, g: Growth, b: Boost, slot: int) -> bool:
    """Keep a new leaf within its bounds, and say whether a split of it is to be sought."""
    frame, leaf, rules = g.frames[slot], b.leaves[slot], s.rules[0]
    node, is_full = g.nodes[frame.node], b.now[0].n_leaves == b.settings[0].max_leaves
    g.summaries[frame.node, 0] = min(max(g.summaries[frame.node, 0], frame.lower), frame.upper)
    is_small = count_of(b, leaf.mass) < rules.min_split or hessian_of(b, leaf.mass) < 2 * b.now[0].min_hessian
    node.stop = (
        LEAF_LIMIT if is_full else DEPTH if frame.depth >= rules.max_depth else FEW_ROWS if is_small else NO_SPLIT
    )
    leaf.is_open, b.cuts[slot, 0].column = node.stop == NO_SPLIT, -1
    return leaf.is_open


@inner
def _search(s: Search, g: Growth, b: Boost, counted: int, sibling: int) -> None:
    """Leave the best split of a leaf, and of its sibling if that is not -1, as the first of its `cuts`."""
    b.now[0].counted, b.now[0].sibling, n_columns = counted, sibling, len(s.columns)
    for side in range(2 if s.rules[0].max_features < n_columns else 0):
        seed, wanted = g.frames[max(sibling, 0) if side else counted].seed, s.rules[0].max_features
        for column in range(n_columns):
            seed = mixed(seed, 0)
            drawn = b.tried[side, column] = is_drawn(seed, wanted, n_columns - column)
            wanted -= drawn
    share(s, g, b, SEARCH)
    for side in range(2):
        slot = sibling if side else counted
        if slot < 0 or not b.leaves[slot].is_open:
            continue
        cuts = b.cuts[slot]
        for part in range(1, len(cuts)):
            if cuts[part].gain > cuts[0].gain:
                cuts[0] = cuts[part]
        for column in range(n_columns):
            if s.columns[column].n_levels > ORDERED_LEVELS and b.tried[side, column]:
                if b.bounds[side, column] > cuts[0].gain:
                    search_levels(s, b, slot, column, cuts[0])
        if cuts[0].column >= 0:
            g.nodes[g.frames[slot].node].stop = LEAF_LIMIT


@inline
def _spell_out(b: Boost, sparse: SparseCodes | None, index: int) -> None:
    """Give a pass over a sparse table its column's codes."""
    if sparse is None:
        return
    record, codes = b.passes.records[index], b.by_column[index]
    column, record.column = record.column, index
    offset = b.edges.offsets[column]
    zero = sparse.zero_bins[column] - offset
    for row in range(len(codes)):
        codes[row] = zero
    for at in range(sparse.column_starts[column], sparse.column_starts[column + 1]):
        codes[sparse.column_rows[at]] = sparse.column_bins[at] - offset


@inner
def _split(s: Search, g: Growth, b: Boost, first: int, table: int) -> int:
    """Split the leaf in a slot, whose second branch gets the next. Returns the end of the passes' tables."""
    now, frames, cut, second = b.now[0], g.frames, b.cuts[first, 0], b.now[0].n_leaves
    frames[-1] = frames[first]
    parent, left, right = frames[-1], b.leaves[first], b.leaves[second]
    node, now.n_leaves = g.nodes[parent.node], second + 1
    open_split(s, g, node, describe(s, b, first, cut))
    commit(g, node)
    right.amount, right.mass, left.amount, left.mass = (
        left.amount - cut.amount,
        left.mass - cut.mass,
        cut.amount,
        cut.mass,
    )
    node.stop, node.fallback = SPLIT, count_of(b, right.mass) > count_of(b, left.mass)
    table = plan_pass(b.passes, second - 1, b.edges, node, g.splits[node.split], (g.points, g.branches), table)
    b.passes.marks[second - 1, SOURCE], b.passes.marks[second - 1, TARGET] = first, second
    _spell_out(b, b.sparse, second - 1)
    frames[second].stop = parent.stop
    frames[first].stop = frames[second].start = parent.start + count_of(b, left.mass)
    if b.settings[0].by_medians:
        partition(b.passes, second - 1, b.by_column, b.entries[parent.start : parent.stop], b.spare)
    _value(s, g, b, first, node.child, frames[first].start, frames[first].stop)
    _value(s, g, b, second, node.child + 1, frames[second].start, frames[second].stop)
    for index in range(node.child, node.child + 2):
        g.summaries[index, 0] = min(max(g.summaries[index, 0], parent.lower), parent.upper)
    inherit(s, g, parent, 0, frames[first])
    inherit(s, g, parent, 1, frames[second])
    if _open(s, g, b, first) | _open(s, g, b, second):
        if not b.settings[0].by_medians:
            partition(b.passes, second - 1, b.by_column, b.entries[parent.start : parent.stop], b.spare)
        smaller, larger = (first, second) if node.fallback else (second, first)
        b.leaves[larger].histogram, b.leaves[smaller].histogram = left.histogram, second
        _search(s, g, b, smaller, larger)
    return table


@inline
def _best_leaf(b: Boost) -> Any:
    best, most = -1, 0.0
    for slot in range(b.now[0].n_leaves):
        if b.cuts[slot, 0].column >= 0 and b.cuts[slot, 0].gain > most:
            best, most = slot, b.cuts[slot, 0].gain
    return best


@inner
def grow_best_first(s: Search, g: Growth, b: Boost, n_rows: int) -> None:
    """From the first entries, whose sums the first leaf has."""
    now, settings, root, used = b.now[0], b.settings[0], g.frames[0], g.used[0]
    now.l2, now.min_hessian = settings.l2 * now.hessian_scale, max(settings.min_hessian * now.hessian_scale, 1.0)
    now.min_gain = s.rules[0].min_gain * now.amount_scale * now.amount_scale / now.hessian_scale
    used.nodes = used.splits = used.points = table = b.leaves[0].histogram = 0
    root.node, root.start, root.stop, root.depth, root.seed = (
        add_nodes(g, 1),
        0,
        n_rows,
        0,
        mixed(now.seed, len(b.entries)),
    )
    root.lower, root.upper, now.n_leaves = -math.inf, math.inf, 1
    _value(s, g, b, 0, 0, 0, n_rows)
    if _open(s, g, b, 0):
        _search(s, g, b, 0, -1)
    while now.n_leaves < settings.max_leaves and _best_leaf(b) >= 0:
        table = _split(s, g, b, _best_leaf(b), table)
