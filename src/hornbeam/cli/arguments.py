"""Arguments that several commands share."""

from typing import Annotated

Model = Annotated[str, "A model file, as written by `hornbeam fit -o`."]
Data = Annotated[str, "A table: CSV, TSV, Parquet, xlsx, JSON, ARFF, Stata, SPSS or SAS; - reads standard input."]
Output = Annotated[str | None, "Write to this file instead of standard output."]
Member = Annotated[int | None, "Take this tree of an ensemble, counted from 0."]
