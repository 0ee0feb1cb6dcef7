"""The charts show the numbers that the rest of the library gives."""

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES

import hornbeam as hb
from hornbeam.facade.pictures import CHARTS
from hornbeam.show.charts.frame import rendered

IRIS, PENGUINS = EXAMPLES / "iris.csv", EXAMPLES / "penguins.csv"


@pytest.fixture(scope="module")
def tree():
    return hb.fit(IRIS, "species", algorithm="greedy", max_depth=2)


def test_impurity_curves(tree):
    assert [line.get_ydata().max() for line in tree.plot("impurity").axes[0].lines] == [1, 0.5, 0.5]


def test_gain_against_threshold(tree):
    cuts, gains = tree.plot("gain", IRIS, columns="sepal_length").axes[0].lines[0].get_data()
    listed = dict(tree.candidates(IRIS).filter(feature="sepal_length").select("split", "gain").rows())
    assert {f"sepal_length <= {cut:g}": gain for cut, gain in zip(cuts, gains, strict=True)} == pytest.approx(listed)


def test_the_planes_regions_end_at_the_cuts(tree):
    axes = tree.plot("plane", IRIS, columns=["petal_length", "petal_width"]).axes[0]
    corners = axes.collections[0].get_coordinates()
    assert corners[1, 1].tolist() == [2.45, 1.75] and corners.shape == (3, 3, 2)
    assert len(np.unique(axes.collections[0].get_array().reshape(4, -1), axis=0)) == 3
    assert sum(len(points.get_offsets()) for points in axes.collections[3:]) == 150


def test_accuracy_against_size(tree):
    leaves, scores = tree.plot("size").axes[0].lines[0].get_data()
    assert scores.tolist() == pytest.approx([tree.prune(leaves=int(count)).score(IRIS) for count in leaves])


def test_importances_and_confusion(tree):
    widths = [bar.get_width() for bar in tree.plot("importances").axes[0].patches]
    assert widths == pytest.approx(tree.importances()["importance"].to_list()[:2])
    cells = [int(text.get_text()) for text in tree.plot("confusion", IRIS).axes[0].texts]
    assert cells == tree.evaluate(IRIS).confusion.ravel().tolist()


@pytest.mark.parametrize("chart", CHARTS)
def test_names_are_never_set_as_formulas(chart):
    data = pl.DataFrame({r"$\a$": [r"$\b$", "_c"] * 9, r"$\d$": range(18), r"$\y$": [r"$\e$", "_f"] * 9})
    figure = hb.fit(data, r"$\y$", algorithm="greedy").plot(chart, data)
    assert rendered(figure, "png", 20).startswith(b"\x89PNG")  # an unknown symbol in a formula would raise


def test_plot_on_the_command_line(hornbeam, tmp_path):
    tree = hb.fit(PENGUINS, "body_mass_g", algorithm="cart")
    tree.save(model := tmp_path / "model.json")
    assert hornbeam("plot", model, PENGUINS)[1] == tree.to_svg(PENGUINS)
    for name, start, arguments in (
        ("tree.png", b"\x89PNG", [model]),
        ("plane.pdf", b"%PDF", [model, PENGUINS, "--chart", "plane", "--columns", "species,bill_depth_mm"]),
        ("impurity.svg", b"<?xml", ["--chart", "impurity"]),
    ):
        assert hornbeam("plot", *arguments, "-o", tmp_path / name)[0] == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    for arguments, cause in (
        (["--chart", "plane"], "needs data"),
        ([PENGUINS, "--chart", "confusion"], "regression"),
        ([PENGUINS, "--chart", "gain", "--columns", "iland"], "'island'"),
        (["-o", tmp_path / "tree.gif"], ".png"),
    ):
        status, _, message = hornbeam("plot", model, *arguments)
        assert status == 2 and cause in message
