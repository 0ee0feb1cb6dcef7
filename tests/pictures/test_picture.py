"""The tree's picture: its geometry, its words and its folding."""

import datetime
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from support import EXAMPLES, shared_table

import hornbeam as hb
from hornbeam.explain.distributions import distribution
from hornbeam.explain.reach import Reach
from hornbeam.show.picture.layout import picture_of
from hornbeam.show.picture.marks import Box, Text, text_width
from hornbeam.tree.routing import visits


def words(svg):
    texts = ElementTree.fromstring(svg.encode()).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.replace("\xa0", " ") for text in texts]


def reach_of(tree, data):
    return Reach(tree._tree, tree._labelled(data))


def rectangle(group, mark):
    if isinstance(mark, Box):
        return group.x + mark.x, group.y + mark.y, group.x + mark.x + mark.width, group.y + mark.y + mark.height
    width = text_width(mark.text, mark.size, mark.bold)
    left = group.x + mark.x - width * {"start": 0, "middle": 0.5, "end": 1}[mark.anchor]
    return left, group.y + mark.y - 0.76 * mark.size, left + width, group.y + mark.y + 0.2 * mark.size


def assert_legible(picture):
    """Everything is inside the picture, no text touches another, and nothing touches another node."""
    marks = [
        (i, g, m)
        for i, g in enumerate(picture.groups)
        for m in g.marks
        if isinstance(m, Text) or getattr(m, "radius", 0)
    ]
    left, top, right, bottom = np.array([rectangle(group, mark) for _, group, mark in marks]).T
    assert left.min() >= 0 and top.min() >= 0 and right.max() <= picture.width and bottom.max() <= picture.height
    touching = (left[:, None] < right) & (left < right[:, None]) & (top[:, None] < bottom) & (top < bottom[:, None])
    for a, b in zip(*np.nonzero(np.triu(touching, 1)), strict=True):
        assert marks[a][0] == marks[b][0] and Box in (type(marks[a][2]), type(marks[b][2])), (marks[a][2], marks[b][2])


@pytest.mark.parametrize(
    "name, algorithm",
    [
        ("titanic", "id3"),
        ("letter", "cart"),
        ("ames", "greedy"),
        ("soybean", "c4.5"),
        ("credit_g", "greedy"),
        ("labor", "id3"),
    ],
)
def test_nothing_overlaps(name, algorithm):
    path, target = shared_table(name)
    tree = hb.fit(path, target, algorithm=algorithm)
    assert_legible(picture_of(tree._tree))
    assert_legible(picture_of(tree._tree, reach_of(tree, path)))


@pytest.mark.parametrize("algorithm", ["greedy", "id3"])
def test_long_and_awkward_names_are_legible_text(algorithm):
    random = np.random.default_rng(0)
    levels = ["R&D <5", "men's", "x,y", "年齢" * 30, "</script>", "bell\x07", "W" * 500, "a long level " * 9]
    data = pl.DataFrame({name: random.choice(levels, 300) for name in ("a_very_long_name_" * 9, "<b>", "年齢" * 40)})
    tree = hb.fit(data, "年齢" * 40, algorithm=algorithm)
    assert {"<b>", "</script>", "R&D <5"} <= set(words(tree.to_svg(data)))
    assert_legible(picture_of(tree._tree, reach_of(tree, data)))


@pytest.mark.parametrize(
    "cells, options, labels",
    [
        ([1, 2, 3, 4], {}, ["≤ 2.5", "> 2.5"]),
        ([1, 1, None, None], {}, ["not missing", "missing"]),
        ([1, 2, 4, None], {}, ["≤ 3", "> 3 or missing"]),
        ([1, 2, 3, 4], {"intervals": {"x": [1, 3]}, "splits": "multiway"}, ["≤ 1", "1 < x ≤ 3", "> 3"]),
        (["p", "q,r", "s", "t"], {}, ['p, "q,r"', "s, t"]),
        (list("SMLX"), {"ordered": {"x": list("SMLX")}}, ["≤ M", "≥ L"]),
        ([datetime.date(2024, 1, day) for day in (1, 2, 3, 4)], {}, ["≤ 2024-01-02", "> 2024-01-02"]),
    ],
)
def test_branches_are_labelled_in_the_tables_words(cells, options, labels):
    tree = hb.fit(pl.DataFrame({"x": cells * 5, "y": list("aabb") * 5}), "y", algorithm="greedy", **options)
    assert set(labels) <= set(words(tree.to_svg()))


def test_ribbons_are_as_wide_as_their_rows():
    tree = hb.fit(EXAMPLES / "iris.csv", "species", algorithm="greedy", max_depth=1)
    widths = [band.lower[-1][1] - band.upper[0][1] for band in picture_of(tree._tree).groups[1].marks]
    np.testing.assert_allclose(np.array(widths) / widths[0], [1, 1.5, 1])  # a stripe runs half way under the next


def test_what_does_not_fit_is_folded_and_counted():
    random = np.random.default_rng(0)
    tree = hb.fit(random.random((3000, 3)), random.integers(0, 2, 3000), algorithm="greedy")
    for limit, shown in (None, 60), (8, 8):
        text = words(tree.to_svg(max_leaves=limit))
        ends = sum("·" in word for word in text)
        folded = [int(word.split()[0].replace(",", "")) for word in text if word.endswith("leaves")]
        assert ends <= shown and ends - len(folded) + sum(folded) == tree.n_leaves
    with pytest.raises(hb.OptionError, match="max_leaves"):
        tree.to_svg(max_leaves=0)


def test_a_split_of_thousands_of_branches_keeps_its_heaviest():
    levels = [f"level {index}" for index in range(2000)] * 2 + ["level 7"] * 100
    data = pl.DataFrame({"x": levels, "y": ["ab"[int(level[-1]) % 2] for level in levels]})
    tree = hb.fit(data, "y", algorithm="id3")
    text = words(tree.to_svg(data))
    assert "level 7" in text and "1,986 more branches" in " ".join(text)
    assert_legible(picture_of(tree._tree, reach_of(tree, data)))


def test_a_notebook_gets_a_picture():
    tree = hb.fit(pl.DataFrame({"x": [1], "y": [2.5]}), "y", algorithm="greedy")
    assert "2.5" in words(tree._repr_svg_())


@pytest.mark.parametrize("algorithm", ["greedy", "c4.5"])
def test_each_side_of_a_histograms_cut_holds_its_branchs_rows(algorithm):
    data = pl.read_csv(EXAMPLES / "penguins.csv").drop_nulls()
    tree = hb.fit(data, "species", algorithm=algorithm)
    reach, checked = reach_of(tree, data), 0
    for node in tree.nodes:
        if len(node.children) == 2 and (spread := distribution(reach, node.id)):
            cut = round(spread.cuts[0])
            assert spread.cuts[0] == pytest.approx(cut)
            sides = [spread.weights[:cut].sum(axis=0), spread.weights[cut:].sum(axis=0)]
            np.testing.assert_allclose(sides, tree._tree.counts[list(node.children)])
            checked += 1
    assert checked > 3


@pytest.mark.parametrize("scale", [1e-9, 1, 1e15, 1e306])
def test_histograms_of_extreme_values(scale):
    data = pl.DataFrame({"x": [*(scale * np.arange(1.0, 40)), np.inf], "y": ["a"] * 20 + ["b"] * 20})
    svg = hb.fit(data, "y", algorithm="greedy").to_svg(data)
    assert "nan" not in svg and "inf" not in svg and "40 rows" in words(svg)


def test_reach_agrees_with_the_leaves_that_each_row_visits():
    tree = hb.fit(EXAMPLES / "penguins.csv", "species", algorithm="c4.5")
    reach = reach_of(tree, EXAMPLES / "penguins.csv")
    rows, leaves, shares = visits(tree._tree, reach.table.features)
    assert len(rows) > reach.table.n_rows and reach.is_training()
    for node in range(len(tree.nodes)):
        totals = np.bincount(rows, shares * [node in tree._tree.path(leaf) for leaf in leaves.tolist()])
        np.testing.assert_allclose(reach.at(node), (np.flatnonzero(totals), totals[totals > 0]))
