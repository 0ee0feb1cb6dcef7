"""What holds for any tree, whatever its splits and names."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from random_trees import random_cases, strange_rows

from hornbeam.data.table import Dense
from hornbeam.errors import HornbeamError
from hornbeam.explain.reasons import alternatives_of, row_of
from hornbeam.explain.row_sets import RowSets
from hornbeam.explain.rule_list import ordered_rules
from hornbeam.explain.rules import leaf_clauses
from hornbeam.facade.rule_sets import Rules
from hornbeam.learn.editing.reshaping import binary, merged_branches
from hornbeam.learn.statistics import restated
from hornbeam.show import text as printing
from hornbeam.show.reason_text import explained
from hornbeam.show.text import tree_text
from hornbeam.show.tree_parser import parse_tree
from hornbeam.tree.conditions import branch_conditions, opposite, union
from hornbeam.tree.routing import decisions_of, leaves_of, stops, values_of

each_kind = pytest.mark.parametrize("blanks", ["learn", "surrogate", "fractional"])


@each_kind
def test_the_full_text_reads_back_with_the_same_routing(blanks):
    for rng, table, tree in random_cases(blanks, 40):
        text = tree_text(tree, full=True)
        again, rows = parse_tree(text, table), strange_rows(rng, table)
        assert np.array_equal(stops(again, rows), stops(tree, rows)), text
        assert np.allclose(values_of(again, rows), values_of(tree, rows)), text
        assert np.allclose(decisions_of(again, rows), decisions_of(tree, rows)), text
        assert np.allclose(again.nodes["weight"], tree.nodes["weight"])


def test_the_brief_text_routes_the_training_rows_alike_unless_it_is_abridged():
    compared = 0
    for _, table, tree in random_cases("learn", 40):
        if " more}" not in (text := tree_text(tree)):
            assert np.array_equal(stops(parse_tree(text, table), table.features), stops(tree, table.features)), text
            compared += 1
    assert compared > 10


@each_kind
def test_each_row_meets_exactly_the_rule_of_its_leaf(blanks):
    for rng, table, tree in random_cases(blanks, 20):
        rows = strange_rows(rng, table)
        reached = stops(tree, rows)  # a row that is spread stops above the leaves, and meets no rule
        for leaf, clauses in leaf_clauses(tree):
            assert np.array_equal(np.all([clause.passes(rows) for clause in clauses], axis=0), reached == leaf)
        assert len(Rules(tree).to_text(full=True).split("\n")) == tree.n_leaves + 3


def test_conditions_combine_as_sets_do():
    for rng, table, tree in random_cases("learn", 10):
        rows = strange_rows(rng, table)
        conditions = [side for node in np.flatnonzero(~tree.is_leaf) for side in branch_conditions(tree, node)]
        for one, other in itertools.product(conditions, repeat=2):
            if one.column == other.column:
                values, by_level = rows.column(one.column), table.schema.columns[one.column].has_levels
                assert np.array_equal((one & other).passes(values), one.passes(values) & other.passes(values))
                assert np.array_equal(union([one, other]).passes(values), one.passes(values) | other.passes(values))
                assert np.array_equal(opposite(one, by_level, blank=not one.blank).passes(values), ~one.passes(values))


def test_sets_of_bits_weigh_what_their_rows_do():
    for rng, table, tree in random_cases("learn", 6):
        conditions = tuple(branch_conditions(tree, node)[0] for node in np.flatnonzero(~tree.is_leaf)[:3])
        masks = np.array([condition.passes(table.features.column(condition.column)) for condition in conditions])
        naive = np.array([np.delete(masks, at, axis=0).all(axis=0) for at in range(3)] + [masks.all(axis=0)])
        for weights, tolerance in (None, 0), (rng.choice([0.5, 3], 200), 1e-12), (rng.lognormal(size=200), 0.045):
            sets = RowSets(table.features, weights)
            expected = naive.sum(axis=1) if weights is None else naive @ weights
            assert np.allclose(sets.weight(sets.meeting_all_but_one(conditions)), expected, rtol=tolerance)


@each_kind
def test_a_list_decides_by_the_first_rule_that_a_row_meets(blanks):
    for rng, table, tree in random_cases(blanks, 12):
        ordered, rows = ordered_rules(tree, table), strange_rows(rng, table)
        everyone = np.ones(table.n_rows, bool)
        met = [np.all([everyone, *(clause.passes(rows) for clause in premise)], axis=0) for premise in ordered.premises]
        assert met[-1].all()
        assert np.array_equal(ordered.first_met(rows), np.argmax(met, axis=0))
        if not tree.is_classifier:
            whole = tree.is_leaf[stops(tree, rows)]
            listed = ordered.stump.decisions[1:][ordered.first_met(rows)]
            assert np.array_equal(listed[whole], decisions_of(tree, rows)[whole])


@each_kind
def test_merged_and_binary_trees_keep_their_predictions(blanks):
    merged_leaves = 0
    for rng, table, tree in random_cases(blanks, 40):
        merged, two_way, rows = merged_branches(tree), binary(tree), strange_rows(rng, table)
        assert set(two_way.nodes["n_children"]) == {0, 2} and two_way.n_leaves == tree.n_leaves
        assert np.allclose(decisions_of(two_way, rows), decisions_of(tree, rows))
        assert np.allclose(decisions_of(merged, rows), decisions_of(tree, rows))
        assert merged_branches(merged).n_leaves == merged.n_leaves or blanks == "fractional"
        merged_leaves += tree.n_leaves - merged.n_leaves
        for new in (merged, two_way) if blanks != "fractional" else (two_way,):
            fresh = restated(new, table)
            assert all(np.allclose(new.nodes[name], fresh.nodes[name]) for name in ("weight", "impurity", "gain"))
    assert merged_leaves > 40


def _fewest_changes(tree, table, row):
    """By trying every value that the table or a cut offers, in one column and then in two; else three."""
    options = {}
    for index in tree.used_columns:
        column = table.schema.columns[index]
        cuts = np.concatenate([tree.points[s["start"] : s["stop"]] for s in tree.splits if s["column"] == index])
        steps = np.nextafter(cuts, np.inf) if column.kind == "number" else np.floor(cuts) + 1
        values = np.arange(len(column.levels)) if column.has_levels else [*cuts, *steps]
        options[index] = values
    for count in 1, 2:
        for columns in itertools.combinations(options, count):
            grid = np.array(list(itertools.product(*(options[index] for index in columns))))
            rows = np.tile(row, (len(grid) + 1, 1))
            rows[1:, columns] = grid
            if len(set(decisions_of(tree, Dense(rows, len(rows))))) > 1:
                return count
    return 3


@each_kind
def test_reasons_follow_the_row_and_their_changes_work(blanks):
    for rng, table, tree in random_cases(blanks, 12):
        rows = strange_rows(rng, table)
        for features in (rows.take(np.array([index])) for index in range(4)):
            why, row = explained(tree, features), row_of(tree, features)
            assert [0, *(step.node for step in why.steps)] == tree.path(leaves_of(tree, features)[0])
            for escape in alternatives_of(tree, row):
                changed = row.copy()
                changed[list(escape.values)] = list(escape.values.values())
                assert (
                    decisions_of(tree, Dense(changed[None], 1))[0] == escape.decision != decisions_of(tree, features)[0]
                )
                assert min(len(escape.values), 3) <= _fewest_changes(tree, table, row)


@pytest.mark.filterwarnings("ignore:Line .* no branch takes")
def test_damaged_text_gives_a_tree_or_a_named_mistake():
    pieces = [
        *"\n\n  \t|{}()[],:\"'#<>=!-.\\\x00→",
        "else",
        " or ",
        " and ",
        " if ",
        "elif ",
        "inf",
        "nan",
        "1e999",
        "9" * 30,
    ]
    pieces += [" is missing", " not in ", "fallback: branch 9", "surrogate: ", "[subtree 1]", "all rows", "\ud800", "²"]
    outcomes = {"tree": 0, "mistake": 0}
    for blanks in "learn", "surrogate", "fractional":
        for rng, table, tree in random_cases(blanks, 8):
            original = tree_text(tree, full=True)
            for _ in range(60):
                lines = [line.partition("   #")[0] for line in original.split("\n")]
                for _ in range(rng.integers(1, 3)):
                    at, other = rng.integers(len(lines), size=2)
                    start = rng.integers(len(lines[at]) + 1)
                    patch = [pieces[rng.integers(len(pieces))], "", lines[other][rng.integers(20) :]][rng.integers(3)]
                    damaged = lines[at][:start] + patch + lines[at][start + rng.choice([0, 1, 5, 99]) :]
                    lines[at] = [damaged, damaged, "", lines[other]][rng.integers(4)]
                try:
                    parsed = parse_tree("\n".join(lines), table)
                except HornbeamError as mistake:
                    assert str(mistake).startswith("Line ") and "\n" not in str(mistake)
                    outcomes["mistake"] += 1
                else:
                    assert parsed.nodes["rows"][0] >= table.n_rows and tree_text(parsed)
                    outcomes["tree"] += 1
    assert min(outcomes.values()) > 100


@each_kind
def test_plain_cuts_are_worded_as_any_condition_is(blanks, monkeypatch):
    trees = [tree for _, _, tree in random_cases(blanks, 40)]
    whole = [tuple(structs.replace(column, has_blanks=False) for column in tree.schema.columns) for tree in trees]
    trees += [replace(t, schema=structs.replace(t.schema, columns=c)) for t, c in zip(trees, whole, strict=True)]
    assert any(printing._plain_cuts(tree, printing._is_lighter(tree)) for tree in trees)
    texts = list(map(tree_text, trees))
    monkeypatch.setattr(printing, "_plain_cuts", lambda *_: {})
    assert texts == list(map(tree_text, trees))
