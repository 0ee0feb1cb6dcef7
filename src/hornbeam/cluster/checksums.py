"""Identifiers with too many levels to list. For as long as a fit lasts, each is one more column, of checksums."""

from dataclasses import replace
from zlib import crc32

import numpy as np
from msgspec import structs

from hornbeam.data.cells import Source
from hornbeam.data.levels import as_text
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Dense, Table
from hornbeam.data.words import tidy


def widened(schema: Schema, identifiers: list[str]) -> Schema:
    return structs.replace(schema, columns=(*schema.columns, *(Column(name, "number") for name in identifiers)))


def narrowed(schema: Schema, width: int) -> Schema:
    return structs.replace(schema, columns=schema.columns[:width])


def with_checksums(table: Table, source: Source, identifiers: list[str]) -> Table:
    """Two identifiers with one checksum merely share a fold."""
    if not identifiers:
        return table
    columns = [table.features.column(index) for index in range(len(table.schema.columns))]
    for name in identifiers:
        cells = as_text(source.column(source.names.index(name), True))
        checksums = [crc32(text.encode(errors="replace")) if text else np.nan for text in map(tidy, cells.texts)]
        columns.append(cells.spread(checksums, np.nan, float))
    return replace(table, schema=widened(table.schema, identifiers), features=Dense(columns, table.n_rows))
