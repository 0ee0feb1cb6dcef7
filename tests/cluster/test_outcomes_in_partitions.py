"""Several targets and an exposure give in partitions the schema, the rows and the notices of the whole table."""

import numpy as np
import pandas as pd
import pytest
from partitions import dask_frame, pieces_of

from hornbeam.cluster.fitting import in_memory, training_blocks
from hornbeam.data.inputs import training_table
from hornbeam.errors import DataError
from hornbeam.learn.options import Options
from hornbeam.notices import collected


def policies(n_rows=600):
    rng = np.random.default_rng(0)
    years = rng.integers(0, 8, n_rows) / 4
    claims = rng.poisson(years + 0.2).astype(str).astype(object)
    claims[::50], years[::100] = "NA", np.nan
    cost = np.where(rng.random(n_rows) < 0.05, np.nan, rng.normal(size=n_rows))
    return pd.DataFrame({"claims": claims, "age": rng.integers(18, 90, n_rows), "years": years, "cost": cost})


def assert_read_alike(data, whole, target, given=None, **keywords):
    with collected() as expected_notes:
        expected = training_table(whole, target, **keywords)
    options = Options(task="regression" if keywords.get("exposure") else None)
    with collected() as notes, training_blocks(data, target if given is None else given, options, **keywords) as blocks:
        table = in_memory(blocks)
    assert table.schema == expected.schema and notes == expected_notes
    assert np.array_equal(table.y, expected.y)
    np.testing.assert_array_equal(table.features.column(0), expected.features.column(0))
    assert expected.weights is None or np.array_equal(table.weights, expected.weights)


def test_an_exposure_in_a_frame_and_in_a_folder(tmp_path):
    frame = policies()
    assert_read_alike(dask_frame(pieces_of(frame, 0)), frame, "claims", exposure="years", sample_weight="age")
    (tmp_path / "parts").mkdir()
    for number, piece in enumerate(pieces_of(frame, 1)):
        piece.to_csv(tmp_path / "parts" / f"{number}.csv", index=False)
    frame.to_csv(tmp_path / "whole.csv", index=False)
    assert_read_alike(tmp_path / "parts", tmp_path / "whole.csv", "claims", exposure="years")


def test_several_targets_by_name_and_as_a_frame():
    frame, targets = policies(), ["cost", "years"]
    data = dask_frame([frame[:2], frame[2:300], frame[300:]])  # two rows, as many as there are names
    assert_read_alike(data, frame, targets)
    assert_read_alike(data, frame, targets, given=data[targets])


def test_a_target_that_is_the_frames_own_series_is_no_predictor():
    frame = policies()
    data = dask_frame(pieces_of(frame, 0))
    assert_read_alike(data, frame, "cost", given=data["cost"])


@pytest.mark.parametrize(("column", "value"), [("years", -1), ("years", np.nan), ("claims", "-1")])
def test_a_wrong_cell_is_named_with_its_partition(column, value):
    frame = policies()
    frame.loc[302, ["claims", "years"]] = "1", 1
    frame.loc[302, column] = value
    with pytest.raises(DataError, match=f"partition 1: .*'{column}'.*negative, but row 3 has"):
        with training_blocks(dask_frame([frame[:300], frame[300:]]), "claims", Options(), exposure="years") as blocks:
            in_memory(blocks)
