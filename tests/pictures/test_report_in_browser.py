"""The report, driven in headless Chromium."""

import datetime
import shutil

import numpy as np
import polars as pl
import pytest
from loss_problems import PROBLEMS, X, fitted
from rich_trees import rich_model
from support import EXAMPLES

import hornbeam as hb
from hornbeam.show.picture.layout import picture_of

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

OFFLINE = "background-networking component-update sync quic".split()
SCRIPT = "</script><script>window.injected = 1</script>"
IMAGE = "<img src=x onerror='window.injected = 1'>"


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{feature}" for feature in OFFLINE)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a tree's report, and afterwards checks that it logged nothing and asked for nothing."""
    page, path, events = browser.new_page(viewport={"width": 1366, "height": 800}), tmp_path / "report.html", []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))

    def open_report(tree, data=None):
        tree.report(path, data)
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready", timeout=20_000)
        return page

    yield open_report
    page.close()
    assert events == []


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("way", ["default", "fractional"])
def test_the_form_follows_any_loss(opened, name, way):
    tree, data = fitted(name, way)
    page = opened(tree, data)
    assert_form_agrees(page, tree, X[:40])
    if not tree.classes:
        shown = [float(text.split()[-1].replace(",", "")) for text in page.locator(".verdict").all_inner_texts()]
        assert shown == pytest.approx(tree.predict(X[39]).ravel(), rel=0.01, abs=0.01)
    score = float(page.inner_text("#size-text").split()[-1].rstrip("%"))
    if way == "default" and name != "medians":
        assert score == pytest.approx(tree.score(data) * (100 if tree.classes else 1), rel=2e-3, abs=1e-3)


@pytest.mark.parametrize(("seed", "kind"), [(1, "both"), (2, "oblique"), (3, "both")])
def test_the_form_follows_sums_and_formulas(opened, seed, kind):
    tree, data, rows = rich_model(seed, kind)
    page = opened(tree, data)
    assert_form_agrees(page, tree, rows[::12])
    assert page.locator("#row label").count() == len(tree._tree.used_columns)
    assert page.is_visible("#size") == (kind == "oblique")
    if terms := tree.why(rows[-12]).terms:
        shown = [float(text.replace("−", "-")) for text in page.locator(".arithmetic .number").all_inner_texts()]
        assert shown == pytest.approx([*(term.amount for term in terms), sum(term.amount for term in terms)])


def test_names_in_formulas_stay_text(opened):
    data = pl.DataFrame({SCRIPT: [1.0, 2, 3, 4], IMAGE: [1.0, 0, 1, 0], "y": [1.5, 2, 3, 5]})
    text = f'"{SCRIPT}" - 2 * "{IMAGE}" <= 1 -> 1 + 2 * "{IMAGE}"\nelse -> 3 * "{SCRIPT}"\nadd: "{IMAGE}"'
    tree = hb.from_text(text, data, "y")
    page = opened(tree, data)
    assert_form_agrees(page, tree, data)
    assert IMAGE in page.inner_text(".arithmetic") and SCRIPT in page.inner_text("#rules")
    assert page.evaluate("window.injected") is None


def mixed_rows(count, seed):
    """Every kind of column, with blanks, and columns that can stand in for each other."""
    random = np.random.default_rng(seed)
    amount, size = random.normal(size=count).round(1), random.integers(0, 3, count)
    shop, day = random.integers(0, 70, count), random.integers(0, 40, count)
    merit = amount + size + (shop % 3 == 0) + (day > 20) + random.normal(size=count) / 3
    columns = {
        "amount": amount.tolist(),
        "echo": (amount + random.normal(size=count) / 3).round(2).tolist(),
        "size": [("small", "medium", "large")[index] for index in size],
        "colour": [("red", "green", "blue")[index] for index in np.where(random.random(count) < 0.8, size, 0)],
        "shop": [f"shop {index}" for index in shop],
        "member": (amount + random.normal(size=count) > 0).tolist(),
        "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(index)) for index in day],
    }
    blanked = {name: [None if random.random() < 0.2 else cell for cell in cells] for name, cells in columns.items()}
    return pl.DataFrame(blanked | {"merit": merit, "grade": np.array(["c", "b", "a"])[np.digitize(merit, [1.2, 2.6])]})


# Fills the form as a reader would, and reads each answer back; one call, since each call costs milliseconds.
TYPE_ROWS = """rows => rows.map((row) => {
    for (const label of document.querySelectorAll("#row label")) {
        const input = label.querySelector("input, select"), cell = row[label.firstChild.textContent.trim()];
        const options = [...(input.options ?? [])];
        const option = options.find((o) => o.text === (cell ?? "(blank)")) ?? options.at(-1);
        input.value = option ? option.value : cell ?? "";
    }
    document.getElementById("row").dispatchEvent(new Event("input"));
    const answer = document.getElementById("answer");
    return [answer.dataset.decision?.split(",").map(Number), answer.querySelector(".figure")?.textContent];
})"""


def assert_form_agrees(page, tree, rows):
    answers = page.evaluate(TYPE_ROWS, rows.cast(pl.String).to_dicts())
    decisions = np.array([decision for decision, _ in answers])
    if not tree.classes:
        np.testing.assert_allclose(decisions, tree.predict(rows).reshape(len(rows), -1), rtol=1e-12)
        return
    assert [tree.classes[decision] for (decision,) in decisions] == tree.predict(rows).tolist()
    shown = [float(figure.rstrip("%")) / 100 for _, figure in answers]
    np.testing.assert_allclose(shown, tree.predict_proba(rows).max(axis=1), atol=6e-4)


@pytest.mark.parametrize(
    "target, options",
    [
        ("grade", {"algorithm": "auto"}),
        ("grade", {"algorithm": "greedy"}),
        ("grade", {"algorithm": "cart", "cp": 0.002}),
        ("grade", {"algorithm": "c4.5", "costs": {"a": 3, "b": 1, "c": 1}}),
        ("grade", {"algorithm": "id3"}),
        ("merit", {"algorithm": "greedy", "missing": "fractional", "max_depth": 4}),
    ],
)
def test_the_form_agrees_with_predict(opened, target, options):
    data = mixed_rows(600, 0).drop({"grade": "merit", "merit": "grade"}[target])
    tree = hb.fit(data, target, ordered={"size": ["small", "medium", "large"]}, **options)
    unseen = {
        name: pl.when(pl.int_range(pl.len()) % 7 == 0).then(pl.lit("new")).otherwise(name)
        for name in ("shop", "colour")
    }
    page = opened(tree, data)
    page.evaluate("() => { Canvas.prototype.fit = () => {} }")  # drawing each row's path would take most of the time
    assert_form_agrees(page, tree, mixed_rows(60, 1).with_columns(**unseen))


def test_typing_follows_a_row_down_the_tree(opened):
    tree = hb.fit(EXAMPLES / "penguins.csv", "species", algorithm="cart")
    page = opened(tree, EXAMPLES / "penguins.csv")
    row = dict.fromkeys(tree.features) | {"bill_length_mm": 50}
    page.get_by_label("bill_length_mm").fill("50")
    assert page.inner_text(".verdict") == tree.predict(row)[0]
    assert "blank: bill_length_mm stands in" in page.inner_text(".steps")
    assert page.locator(f'.node[data-node="{tree.apply(row)[0]}"]:not(.faded)').count() == 1
    assert page.locator(".node.faded").count() > 0
    page.get_by_label("bill_length_mm").fill("fifty")
    assert "needs a number" in page.inner_text("#answer")
    page.click("#clear")
    assert page.locator(".faded").count() == 0


def test_folding_zooming_and_the_working(opened):
    tree = hb.fit(EXAMPLES / "weather_nominal.csv", "play", algorithm="id3")
    page = opened(tree, EXAMPLES / "weather_nominal.csv")
    assert page.locator(".node").count() == 8
    page.get_by_label("Fold node 0").click()
    assert page.locator(".node").count() == 1 and "5 leaves" in page.text_content("#frame")
    page.get_by_label("Unfold node 0").press("Enter")
    assert page.locator(".node").count() == 8
    width = page.locator("#frame svg").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#frame svg").bounding_box()["width"] > 1.2 * width
    page.click('[data-node="0"] .card')
    assert all(figure in page.inner_text("#panel") for figure in ("9/14", "0.2467", "humidity", "0.1518"))


def test_the_slider_walks_the_pruning_sequence(opened):
    data = mixed_rows(60, 2).drop("merit", "shop")
    tree = hb.fit(data, "grade", algorithm="greedy")
    page, sizes = opened(tree, data), []
    for step in range(int(page.get_attribute("#size", "max")) + 1):
        page.fill("#size", str(step))
        page.dispatch_event("#unfold", "click")
        sizes.append(int(page.inner_text("#size-text").split()[0]))
        pruned = tree.prune(leaves=sizes[-1])
        assert page.locator(".node").count() == len(pruned.nodes)
        assert_form_agrees(page, pruned, data.head(5))
    assert sizes == sorted(set(sizes)) and (sizes[0], sizes[-1]) == (1, tree.n_leaves) and len(sizes) > 3


def test_the_page_stacks_nodes_as_the_picture_does(opened):
    tree = hb.fit(EXAMPLES / "penguins.csv", "species", algorithm="c4.5")
    page = opened(tree)
    page.click("#unfold")
    places = page.eval_on_selector_all(
        ".node", "nodes => nodes.map(n => n.transform.baseVal[0].matrix).map(m => [m.e, m.f])"
    )
    drawn = np.array([(group.x, group.y) for group in picture_of(tree._tree).groups[2:]])
    np.testing.assert_allclose(np.array(places) - places[0], drawn - drawn[0], atol=0.1)


@pytest.mark.parametrize("width", [390, 1366])
def test_markup_in_the_table_stays_text(opened, width):
    levels = ["</script>", SCRIPT, "<!--", "{{ 7 * 7 }}"]
    data = pl.DataFrame(
        {IMAGE: levels * 10, "x" * 120: [0, 0, 0, 0, 1] * 8, SCRIPT: [IMAGE, "</script>", "&lt;", "&lt;"] * 10}
    )
    tree = hb.fit(data, SCRIPT, algorithm="id3")
    page = opened(tree, data)
    page.set_viewport_size({"width": width, "height": 800})
    page.click('[data-node="0"] .card')
    page.locator("#row select").select_option(label="</script>")
    assert page.inner_text("h1") == f"What predicts {SCRIPT}" and page.inner_text(".verdict") == IMAGE
    assert "</script>" in page.locator("#frame text").all_text_contents()
    assert page.evaluate("[window.injected, document.scripts.length, document.images.length]") == [None, 2, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_lone_leaf_and_a_long_chain(opened):
    lone = hb.fit(pl.DataFrame({"x": [1, 2], "y": ["a", "a"]}), "y", algorithm="greedy")
    assert opened(lone).inner_text(".verdict") == "a"
    data = pl.DataFrame({"x": np.arange(400.0), "y": ["a", "b"] * 200})
    chain = hb.fit(data, "y", algorithm="greedy")
    assert chain.depth > 300
    assert_form_agrees(opened(chain, data), chain, data[[0, 1, 200, 201, 398, 399]])


TYPED = [
    "3.500",
    "3,500",
    "3,5",
    "3.5",
    "NA",
    "?",
    "-",
    "-999",
    "$6000",
    "6000 €",
    "12%",
    "12 kg",
    "kg12",
    "0.125",
    "1e3",
]
PIECES = [
    "",
    "",
    "",
    "-",
    "+",
    " ",
    "$",
    "€",
    "%",
    "kg",
    ".",
    ",",
    "0",
    "1",
    "12",
    "500",
    "9" * 17,
    "e2",
    "(",
    ")",
    "'",
]
READ_CELLS = """texts => {
    const [field] = JSON.parse(document.getElementById("report").textContent).fields;
    return texts.map((text) => cellOf(field, text)).map((cell) => cell === undefined ? "refused" : cell);
}"""


def read_by_both(opened, tree, texts):
    """The texts that the form takes, once it has been seen to read each as the library does."""
    cells = dict(zip(texts, opened(tree).evaluate(READ_CELLS, texts), strict=True))
    taken = {text: cell for text, cell in cells.items() if cell != "refused"}
    for text, cell in taken.items():
        np.testing.assert_equal(float(cell), tree._table({"x": text}).features.column(0)[0], err_msg=text)
    return set(taken)


@pytest.mark.parametrize(
    ("low", "high", "taken", "refused"),
    [
        ("1", "5000", {"3.500", "3,5", "NA", "?", "1e3"}, {"3,500", "$6000", "12%"}),
        ("1,5", "5.000,5", {"3,500", "3,5", "3.5", "0.125"}, {"3.500"}),
        ("$1.50", "$5,000.00", {"$6000", "3.500"}, {"6000 €", "3,500"}),
        ("1,50 €", "5.000,00 €", {"6000 €"}, {"$6000", "3.500"}),
        ("1%", "50%", {"12%", "3.5"}, {"12 kg"}),
        ("1 kg", "50 kg", {"12 kg"}, {"kg12"}),
    ],
)
def test_the_form_reads_a_number_as_predict_does_or_refuses_it(opened, low, high, taken, refused):
    tree = hb.fit({"x": [low, high, "-999"] * 5, "y": list("aba") * 5}, "y", algorithm="greedy", blanks=["-999"])
    random = np.random.default_rng(0)
    texts = sorted({*TYPED, *("".join(random.choice(PIECES, 4)) for _ in range(4000))})
    read = read_by_both(opened, tree, texts)
    assert taken | {"-999"} <= read and not refused & read and len(read) > 100


def test_the_form_reads_a_workbooks_per_cents_as_shares(opened, tmp_path):
    rows = pl.DataFrame({"x": [0.07, 0.5] * 5, "y": list("ab") * 5})
    rows.write_excel(tmp_path / "a.xlsx", column_formats={"x": "0%"})
    tree = hb.fit(tmp_path / "a.xlsx", "y", algorithm="greedy")
    assert tree._tree.schema.columns[0].shares
    assert read_by_both(opened, tree, ["7%", "12,5 %", "0.07"]) == {"7%", "12,5 %", "0.07"}


def test_the_form_reads_a_typed_level_as_predict_does_or_refuses_it(opened):
    tree = hb.fit({"x": list(range(70)), "y": list("ab") * 35}, "y", algorithm="id3", categorical=["x"])
    taken = read_by_both(opened, tree, ["7", " 7", "007", "7.0", "700", "NA", "?", ""])
    assert taken == {"7", " 7", "700", "NA", "?", ""}


@pytest.mark.parametrize(
    "cells",
    [
        ["1969-12-31", "2024-02-29"],
        ["0100-01-01T00:00", "2024-02-29T23:59:59.125"],
        ["00:00", "23:59:59.125"],
    ],
)
def test_the_form_reads_a_picked_moment_as_predict_does(opened, cells):
    tree = hb.fit({"x": cells * 5, "y": list("ab") * 5}, "y", algorithm="greedy")
    assert read_by_both(opened, tree, [*cells, ""]) == {*cells, ""}


def test_a_date_that_does_not_exist_is_no_blank(opened):
    page = opened(hb.fit({"x": ["2024-01-01", "2024-06-01"] * 5, "y": list("ab") * 5}, "y", algorithm="greedy"))
    page.locator("#row input").press_sequentially("02312024")
    assert "x needs a real date" in page.inner_text("#answer") and page.locator(".verdict").count() == 0
    page.click("#clear")
    page.locator("#row input").press_sequentially("05052024")
    assert page.inner_text(".verdict") == "b"
