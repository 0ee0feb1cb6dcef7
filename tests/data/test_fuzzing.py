"""Damaged files give a table or a HornbeamError."""

import io
import random
from contextlib import suppress

import pytest

import hornbeam as hb
from hornbeam.data.inputs import matching_table, training_table

ARFF = """% note
@relation 'a b'
@attribute 'the size' numeric
@attribute colour {red, 'dark\\'s, blue'}
@attribute day date "yyyy-MM-dd"
@attribute y {yes,no}
@data
1.5,red,2024-01-02,yes % checked
?, 'dark\\'s, blue', ?, no
{0 3, 3 no}
"""
CSV = 'Title\n\n,size,day,price,y\n' + "".join(
    f'{at},{at}.5,{at + 1}/01/2024 1:00,"$1,{at:03}",{"ab"[at % 2]}\n' for at in range(26)
) + "Total,1,,2,\n"  # fmt: skip
JSONL = '{"x": 1, "z": "a", "y": true}\n{"x": null, "z": "b", "y": false}\n{"x": 2.5, "y": true}\n'
PIECES = [
    *"\n\r\t\0,;|\"'{}[]%#?@\\ .-+:/(9e²",
    "",
    "NA",
    "@data",
    "Total",
    "\n\n",
    ",,,,",
    "1e999",
    "9" * 30,
    "\ud800",
]


def test_arff():
    table = training_table(io.StringIO(ARFF), "y")
    assert table.schema.names == ["the size", "colour", "day"]
    assert table.schema.columns[1].levels == ("dark's, blue", "red")
    assert table.features.column(1).tolist() == [1, 0, 1]
    assert (table.features.column(0)[2], table.schema.columns[2].kind) == (3, "date")
    with pytest.raises(hb.DataError, match="Line 11 has 2 values"):
        training_table(io.StringIO(ARFF + "1,red\n"), "y")


@pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
@pytest.mark.parametrize("text", [ARFF, CSV, JSONL], ids=["arff", "csv", "jsonl"])
def test_damage(text, tmp_path, either_reader):
    schema, rng, path = training_table(io.StringIO(text), "y").schema, random.Random(0), tmp_path / "table"
    for _ in range(150):
        damaged = text
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged) + 1)
            damaged = damaged[:at] + rng.choice(PIECES) + damaged[at + rng.choice([0, 0, 1, 5, 40, 1000]) :]
        path.write_bytes(damaged.encode(errors="surrogatepass"))
        with suppress(hb.HornbeamError):
            table = training_table(path, "y", header=rng.choice([None, None, None, True, False]))
            assert all(len(table.features.column(at)) == len(table.y) for at in range(len(table.schema.columns)))
        with suppress(hb.HornbeamError):
            matching_table(path, schema)
