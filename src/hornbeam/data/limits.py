"""The sizes past which a table is refused."""

from hornbeam.errors import DataError

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 5_000_000
MAX_CLASSES = 10_000
MAX_WORKBOOK_BYTES = 2_000_000_000  # unpacked
MAX_SPREAD_CELLS = 100_000_000  # rows times columns, in a sheet or an ARFF file, which need not write each cell
MAX_CELL_CHARACTERS = 100_000_000


def check_width(n_columns: int, limit: int = MAX_COLUMNS) -> None:
    if n_columns > limit:
        raise DataError(f"The table has {n_columns:,} columns, and the limit is {limit:,}.")
