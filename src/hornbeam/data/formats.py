"""Files of each format as a `Source`."""

from typing import Any

from hornbeam.data.cells import Source
from hornbeam.data.reading import Reading
from hornbeam.data.sources import polars_source


def read_file(file: Any, reading: Reading) -> Source:
    import polars as pl

    if str(file).endswith(".parquet"):
        return polars_source(pl.read_parquet(file, glob=False))
    source = polars_source(pl.read_csv(file, infer_schema=False, glob=False))
    source.typed = False
    return source
