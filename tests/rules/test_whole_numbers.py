"""Under the default, a branch that holds one whole number names it."""

import json
import re

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.show.condition_parser import ConditionParser
from hornbeam.show.outline import masked

FIRES, POOLS = np.tile(np.arange(4), 30), np.repeat([0, 1], 60)
HOUSES = {"fires": FIRES, "pool": POOLS, "rooms": np.arange(120) % 7 + 2}
HOUSES["price"] = np.array([0.5, 60, 80, 80])[FIRES] + (FIRES == 0) * POOLS * 9


def body(tree):
    return [re.split(" →|  +#", line)[0].strip("│├└─ ") for line in str(tree).split("\n\n")[1].split("\n")[1:]]


@pytest.fixture(scope="module")
def tree():
    return hb.fit(HOUSES, "price", search="greedy", prune="none")


def test_the_words(tree):
    assert body(tree) == ["fires = 0", "pool = 0", "pool = 1", "fires > 0", "fires = 1", "fires > 1"]
    assert {node.condition for node in tree.nodes[1:]} == set(body(tree))
    assert "fires = 0 and pool = 1" in str(tree.rules()) and "fires = 1" in str(tree.rules())
    assert [step.condition for step in tree.why({"fires": 1, "pool": 0}).steps] == ["fires > 0", "fires = 1"]
    assert "fires = 1</title>" in tree.to_svg() and ">=\xa01<" in tree.to_svg()


def test_exports_and_the_full_text_compare_exactly(tree):
    for text in tree.to_sql("sqlite"), tree.to_python(), tree.to_text(full=True):
        assert re.search(r"<= (CAST\()?0", text) and not re.search(r"(fires|pool)\W* ==? \d", text)


def test_the_other_algorithms_print_midpoints():
    assert body(hb.fit(HOUSES, "price", algorithm="greedy"))[:2] == ["fires <= 0.5", "pool <= 0.5"]


def test_the_reasons_of_a_row_beyond_the_training_range_are_true(tree):
    assert [step.condition for step in tree.why({"fires": -1, "pool": 2}).steps] == ["fires <= 0", "pool > 0"]


def test_an_alternative_is_a_whole_number(tree):
    assert {"fires": 1} in [way.values for way in tree.why({"fires": 0, "pool": 0}).alternatives]


def test_the_working_has_the_same_cuts(tree):
    steps, frame = tree.steps(HOUSES), tree.candidates(HOUSES)
    assert re.search(r"fires = 1 .*← chosen", steps) and not re.search(r"[<>]=? \d\.5", steps)
    assert frame.filter("chosen")["split"].to_list() == ["fires = 0"]
    rooms = ["rooms = 2", *(f"rooms <= {cut}" for cut in range(3, 8))]
    assert sorted(frame["split"]) == sorted(["fires = 0", "fires <= 1", "fires <= 2", "pool = 0", *rooms])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("options", [{}, {"missing": "surrogate"}, {"intervals": 4, "splits": "multiway"}])
def test_the_text_selects_the_rows_and_reads_back(seed, options):
    rng = np.random.default_rng(seed)
    rows = {f"x{at}": rng.integers(low, high, 200) * 1.0 for at, (low, high) in enumerate([(0, 2), (-2, 3), (1, 9)])}
    rows["y"] = sum(rng.normal(size=12)[cells.astype(int)] for cells in rows.values())
    rows["x1"][rng.random(200) < 0.1 * (seed % 2)] = np.nan
    fitted = hb.fit(rows, "y", search="greedy", prune="none", max_depth=5, **options)
    again = hb.from_text(str(fitted), rows, "y")
    assert any(" = " in line for line in body(fitted))
    if "missing" not in options:  # the brief text has no surrogates
        assert body(again) == body(fitted) and again._tree.points.tolist() == fitted._tree.points.tolist()
    parser, known = ConditionParser(fitted._tree.schema), ~np.isnan(rows["x1"])
    reaching, leaves = {0: known}, fitted.apply(rows)
    for node in fitted.nodes[1:]:
        condition = parser.parse(line := masked(node.condition), line.test)
        reaching[node.id] = reaching[node.parent] & condition.passes(rows[f"x{condition.column}"])
        assert node.children or (reaching[node.id] == known & (leaves == node.id)).all()


def test_the_text_starts_a_fit(tree):
    assert body(hb.fit(HOUSES, "price", start=str(tree))) == body(tree)


def test_the_text_reads_on_a_table_with_other_values(tree):
    other = HOUSES | {"pool": POOLS * 2}
    with pytest.warns(UserWarning, match="no branch takes pool > 1, so this one does"):
        assert (hb.from_text(str(tree), other, "price").apply(other) == tree.apply(other)).all()
    with pytest.raises(hb.ModelError, match="no branch takes pool > 1"):
        hb.from_text("pool = 0\npool = 1", other, "price")


@pytest.mark.parametrize("damage", [{"is_whole": False}, {"least": 2}, {"most": 2**60}, {"kind": "date"}])
def test_the_model_file(tree, tmp_path, damage):
    tree.save(path := tmp_path / "model.json")
    assert str(hb.load(path)) == str(tree)
    content = json.loads(path.read_text())
    content["schema"]["columns"][1] |= damage
    path.write_text(json.dumps(content))
    with pytest.raises(hb.ModelError, match="`least` and `most` of 'pool'"):
        hb.load(path)
