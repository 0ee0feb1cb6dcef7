"""A tree that is given as `start` is carried over to the new table."""

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from hornbeam.facade.training import prepared
from hornbeam.tree.routing import leaves_of

SIZES = ["small", "medium", "large"]


def rows(seed, shops, n_rows=500):
    rng = np.random.default_rng(seed)
    amount, shop, size, day = (
        rng.normal(size=n_rows),
        rng.choice(shops, n_rows),
        rng.integers(3, size=n_rows),
        rng.integers(60, size=n_rows),
    )
    frame = pd.DataFrame({"amount": amount, "echo": amount + rng.normal(size=n_rows) / 3, "shop": shop})
    frame["size"], frame["day"] = np.array(SIZES)[size], pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    return frame.assign(y=np.where(amount + size + shop % 3 + (day > 30) + rng.normal(size=n_rows) / 2 > 2.5, "a", "b"))


@pytest.mark.parametrize("algorithm", ["auto", "greedy", "cart", "c4.5"])
def test_the_kept_splits_send_each_row_where_the_tree_did(algorithm):
    old = hb.fit(rows(0, range(3, 9)), "y", algorithm=algorithm, categorical=["shop"], ordered={"size": SIZES})
    new = rows(1, range(12)).iloc[:, ::-1].rename(columns={"amount": "Amount"})
    new["day"] += pd.to_timedelta(np.arange(len(new)) % 24, "h")
    if algorithm == "c4.5":
        new = new.dropna().query("3 <= shop < 9")  # a row that is spread follows the new table's shares
    table, options = prepared(new, "y", {"start": old})
    assert {"shop", "size"} <= {node.feature for node in old.nodes}
    assert np.array_equal(leaves_of(options.start, table.features), old.apply(new))
    grown = hb.fit(new, "y", algorithm="greedy", start=old)
    assert grown.nodes[0].feature.lower() == old.nodes[0].feature and grown.n_leaves > old.n_leaves


def test_moments_carry_over_to_dates():
    new = rows(1, range(3))[["day", "y"]].dropna()
    old = hb.fit(new.assign(day=new["day"] + pd.Timedelta(hours=13)), "y", algorithm="greedy")
    table, options = prepared(new, "y", {"start": old})
    assert np.array_equal(leaves_of(options.start, table.features), old.apply(new))


def test_levels_and_classes_may_come_and_go():
    old = hb.fit({"x": list("abcd") * 5, "y": list("ppqq") * 5}, "y", algorithm="greedy")
    tree = hb.fit({"x": list("bcde") * 5, "y": list("prrs") * 5}, "y", algorithm="greedy", start=old)
    assert tree.predict({"x": list("bcde")}).tolist() == list("prrs")
    assert sum("lacks 'a'" in note or "has 'e'" in note for note in tree.notes) == 2


@pytest.mark.parametrize(
    ("before", "now", "message"),
    [
        ({"x": [1, 2]}, {"xx": [1, 2]}, "splits on 'x', which is not among the predictors"),
        ({"x": [1, 2]}, {"x": ["u", "v"]}, "splits on numbers in 'x', but here it holds levels"),
        ({"x": ["1 kg", "2 kg"]}, {"x": ["1 g", "2 g"]}, "has 'x' in 'kg', but here it is in 'g'"),
        ({"x": ["u", "v"]}, {"x": ["u", "w"]}, "Node 0 .* a branch for 'v' in 'x', which this table lacks"),
        ({"x": [1, 2]}, {"x": [1, 2], "y": [0.5, 1.5]}, "predicts 'a', 'b', but 'y' holds 0.5, 1.5"),
    ],
)
def test_what_cannot_be_carried_over_is_named(before, now, message):
    old = hb.fit({"y": ["a", "b"]} | before, "y", algorithm="greedy")
    with pytest.raises(hb.ModelError, match=message):
        hb.fit({"y": ["a", "b"]} | now, "y", start=old)
