"""Several targets and an exposure, as they are read for training and for scoring."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hornbeam.data.inputs import labelled_table, matching_table, training_table
from hornbeam.data.outcomes import Names
from hornbeam.errors import DataError, OptionError
from hornbeam.notices import collected

BODIES = pd.DataFrame({"height": [150.5, 160, 170, 180], "age": [9, 12, 15, 18], "weight": [1, 2, 1, 2]})
Y = BODIES[["height", "weight"]]
POLICIES = pd.DataFrame({"claims": [0, 1, 0, 3], "years": [0.5, 2, 1, 4], "age": [20, 30, 40, 50]})
RATES = [0, 0.5, 0, 0.75]


def names(schema):
    return [target.name for target in schema.targets]


@pytest.mark.parametrize(
    ("data", "target", "expected"),
    [
        (BODIES, ["height", "weight"], ["height", "weight"]),
        (pl.from_pandas(BODIES), ("Height", "weight"), ["height", "weight"]),
        (BODIES, Names(["height, weight"]), ["height", "weight"]),
        (BODIES, BODIES.columns[::2], ["height", "weight"]),
        (BODIES, Y, ["height", "weight"]),
        (BODIES[["age"]], pl.from_pandas(Y), ["height", "weight"]),
        (BODIES[["age"]], np.asfortranarray(Y), ["y0", "y1"]),
        (BODIES[["age"]], pd.DataFrame(Y.to_numpy()), ["y0", "y1"]),
        (BODIES[["age"]], Y.to_numpy().tolist(), ["y0", "y1"]),
    ],
)
def test_several_targets_in_every_form(data, target, expected):
    table = training_table(data, target)
    assert names(table.schema) == expected and table.schema.names == ["age"] and table.schema.n_outputs == 2
    assert table.y.tolist() == Y.to_numpy().tolist() and table.y.dtype == float and table.y.flags.c_contiguous
    assert labelled_table(data, table.schema, target).y.tolist() == table.y.tolist()


def test_each_target_of_a_file_has_its_own_notation_and_blanks(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x;cost;share\n1;$1.200,5;12%\n2;NA;13%\n3;$3,5;\n4;$4,0;15%\n5;$5,0;16%\n")
    with collected() as notes:
        table = training_table(path, ["cost", "share"])
    assert table.y.tolist() == [[1200.5, 12], [4, 15], [5, 16]] == labelled_table(path, table.schema).y.tolist()
    assert table.features.column(0).tolist() == [1, 4, 5]
    assert "Left out 2 rows in which 'cost' or 'share' is blank." in notes


def test_one_column_and_a_list_of_labels_keep_their_meaning():
    assert training_table(BODIES, ["weight"]).schema.target.classes == (1, 2)
    assert training_table(BODIES[["age"]], BODIES[["weight"]]).y.shape == (4,)
    assert training_table(BODIES[["age"]], [[1], [2], [1], [2]]).schema.target.classes == (1, 2)
    assert training_table(BODIES[:2], ["height", "age"]).schema.target.classes == ("age", "height")
    assert training_table(BODIES[:2], Names(["height", "age"])).schema.names == ["weight"]
    assert names(training_table(BODIES.assign(**{"age,weight": 1.5}), Names(["age,weight"])).schema) == ["age,weight"]


def test_targets_are_matched_by_name_or_else_by_order():
    schema = training_table(BODIES, ["height", "weight"]).schema
    renamed = BODIES.rename(columns={"height": "h", "weight": "w"})
    for data, y in [(BODIES.iloc[:, ::-1], None), (BODIES, Y.iloc[:, ::-1]), (renamed, ["h", "w"])]:
        assert labelled_table(data, schema, y).y.tolist() == Y.to_numpy().tolist()
    assert labelled_table(renamed[:2], schema, ["h", "w"]).y.shape == (2, 2)
    assert labelled_table(BODIES.to_numpy(), schema).y.tolist() == Y.to_numpy().tolist()
    with pytest.raises(DataError, match="`y` has 'weight', 'age', but the tree predicts 'height', 'weight'"):
        labelled_table(BODIES, schema, ["weight", "age"])
    with pytest.raises(DataError, match="`y` has 1 column, but"):
        labelled_table(BODIES, schema, "height")
    with pytest.raises(DataError, match="lacks the target 'weight'"):
        labelled_table(BODIES[["age", "height"]], schema)


def test_a_table_without_names_may_lack_the_targets_and_the_exposure():
    data = POLICIES.assign(note=7)[["claims", "note", "years", "age"]]
    schema = training_table(data, "claims", exposure="years", ignore="note").schema
    for absent in ([], ["claims"], ["claims", "years"], ["claims", "years", "note"]):
        cells = data.drop(columns=absent).to_numpy()
        assert matching_table(cells, schema).features.column(0).tolist() == [20, 30, 40, 50]


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        (["height", "sex"], {}, DataError, "must all be numbers, but 'sex' holds classes"),
        (["tall", "height"], {}, DataError, "but 'tall' holds classes"),
        (["weight", "sex"], {"task": "classification"}, OptionError, "one target of classes, not 'weight', 'sex'"),
        (["height", "wieght"], {}, DataError, "no column 'wieght'.*Did you mean 'weight'"),
        (["height", "height"], {}, OptionError, "'height' is given as a target twice"),
        (["a", "b"], {}, DataError, "has 2 values, but the table has 4 rows"),
        (np.ones((3, 2)), {}, DataError, "has 3 rows, but the table has 4"),
        (np.full((4, 2), np.inf), {}, DataError, "'y0' has an infinity, in row 1"),
        ("weight", {"exposure": "weight"}, OptionError, "both a target and the exposure"),
        ("sex", {"exposure": "age", "task": "classification"}, OptionError, "goes with counts"),
        ("weight", {"exposure": 1}, OptionError, "Give its name, or 1.0 for every row"),
        ("weight", {"exposure": [1, 2, -1, 1]}, DataError, "not negative, but row 3 has -1"),
        ("weight", {"exposure": [1, None, 1, 1]}, DataError, "not negative, but row 2 has a blank"),
        ("weight", {"exposure": [1, 1, 1, np.inf]}, DataError, "finite and not negative, but row 4 has inf"),
        ("weight", {"exposure": [1, 1e-320, 1, 1]}, DataError, "finite rate and weight, but row 2"),
        ("weight", {"exposure": [0, 0, 0, 0]}, DataError, "is 0 in every row"),
        ([None, 1, -2, 0], {"exposure": "age"}, DataError, "cannot be negative, but row 3 has -2"),
        ([0, 1, -2, 0], {"counts": True, "task": "regression"}, DataError, "cannot be negative, but row 3 has -2"),
    ],
)
def test_mistakes_are_named(target, options, error, message):
    with pytest.raises(error, match=message):
        training_table(BODIES.assign(sex=list("ffmm"), tall=BODIES["height"] > 165), target, **options)


@pytest.mark.parametrize("exposure", ["years", POLICIES["years"]])
def test_an_exposure_makes_a_weighted_rate_and_is_found_again(exposure):
    table = training_table(POLICIES, "claims", exposure=exposure, sample_weight=[1, 1, 1, 2])
    assert table.schema.names == ["age"] and table.schema.exposure.name == "years"
    assert table.y.tolist() == RATES and table.weights.tolist() == [0.5, 2, 1, 8]
    again = labelled_table(POLICIES.iloc[:, ::-1], table.schema)
    assert again.y.tolist() == RATES and again.weights.tolist() == [0.5, 2, 1, 4]
    with pytest.raises(DataError, match="cannot be negative, but row 2 has -1"):
        labelled_table(POLICIES.assign(claims=[0, -1, 0, 0]), table.schema)


def test_what_was_given_apart_is_never_taken_from_a_predictor_of_its_name():
    data = pd.DataFrame({"exposure": [5, 6, 7, 8], "y": [1, 2, 3, 4]})
    claims, years = POLICIES["claims"].to_numpy(), POLICIES["years"].to_numpy()
    schema = training_table(data, claims, exposure=years).schema
    assert labelled_table(data, schema, claims, exposure=years).y.tolist() == RATES
    assert labelled_table(data, schema, claims, exposure=1.0).y.tolist() == claims.tolist()
    with pytest.raises(DataError, match="lacks the exposure 'exposure'. Give"):
        labelled_table(data, schema, claims)
    with pytest.raises(DataError, match="lacks the target 'y'"):
        labelled_table(data, schema, exposure=years)
    with pytest.raises(OptionError, match="fitted without an `exposure`"):
        labelled_table(data, training_table(data, claims).schema, claims, exposure=years)


def test_rows_without_exposure_are_left_out():
    data = pd.DataFrame({"claims": [0, 2, None, 1, 3], "years": [0, 0, None, 2, 1], "age": [1, 2, 3, 4, 5]})
    with collected() as notes:
        table = training_table(data, "claims", exposure="years")
    for read in (table, labelled_table(data, table.schema)):
        assert read.y.tolist() == [0.5, 3] and list(read.row_numbers) == [4, 5]
        assert read.features.column(0).tolist() == [4, 5]
    assert notes == [
        "Left out 1 row in which 'claims' is blank.",
        "Left out 2 rows in which the exposure 'years' is 0. The count is above 0 in 1 of them.",
    ]
