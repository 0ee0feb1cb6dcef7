"""The files of Stata, SPSS and SAS, with their value labels."""

import io
import os
from typing import Any

import numpy as np
from msgspec.structs import replace

from hornbeam.data.cells import Cells, Source
from hornbeam.data.names import distinct_names
from hornbeam.data.reading import Reading
from hornbeam.data.values import listed_cells, text_cells, text_of
from hornbeam.errors import DataError

_FEW_UNLABELLED = 12  # a scale may label only its ends; with more bare values, a column holds amounts


def read_package(content: bytes, file_format: str, path: str | None, reading: Reading) -> Source:
    """Missing values of every kind are blanks. The labels of a SAS file are in a catalogue beside it."""
    package = {"stata": "Stata", "spss": "SPSS", "sas": "SAS"}[file_format]
    try:
        import pyreadstat
    except ImportError:
        raise DataError(f"A file from {package} needs pyreadstat: install hornbeam with its extra `stats`.") from None
    options: dict[str, Any] = {"output_format": "dict", "encoding": reading.encoding}
    sas = pyreadstat.read_xport if content.startswith(b"HEADER RECORD") else pyreadstat.read_sas7bdat
    read: Any = {"stata": pyreadstat.read_dta, "spss": pyreadstat.read_sav, "sas": sas}[file_format]
    try:
        data, about = read(io.BytesIO(content), **options)
        label_sets = about.value_labels
        if file_format == "sas" and path:
            beside = (os.path.splitext(path)[0], os.path.join(os.path.dirname(path), "formats"))
            for catalogue in [f"{stem}.sas7bcat" for stem in beside if os.path.isfile(f"{stem}.sas7bcat")][:1]:
                label_sets = pyreadstat.read_sas7bcat(catalogue, **options)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise DataError(f"The file is not a readable {package} file: {str(error).splitlines()[0]}.") from None
    names = list(data)

    def column(position: int, literal: bool = False) -> Cells:
        name = names[position]
        values: list[Any] = [None if value != value or value == "" else value for value in list(data[name])]
        labels, present = label_sets.get(about.variable_to_label.get(name), {}), set(values) - {None}
        bare = present - set(labels)
        if bare == present or len(bare) > _FEW_UNLABELLED and not literal:
            cells = listed_cells(values)
            narrow = cells.kind == "number" and about.readstat_variable_types[name] == "float"
            return replace(cells, values=cells.values.astype(np.float32)) if narrow else cells
        codes = present | {code for code in labels if isinstance(code, str) == isinstance(min(present), str)}
        levels = {code: labels.get(code) or text_of(code) for code in sorted(code for code in codes if code == code)}
        is_scale = about.variable_measure.get(name) == "ordinal" or bare and not isinstance(min(present), str)
        order = list(dict.fromkeys(levels.values())) if is_scale else ()
        return replace(text_cells(list(map(levels.get, values))), declared=True, order=order)

    n_rows = len(data[names[0]]) if names else 0
    return Source(distinct_names(names), n_rows, column, typed=False, literal=lambda at: column(at, True))
