"""Arguments that several commands share."""

from typing import Annotated

Model = Annotated[str, "A model file, as written by `hornbeam fit -o`."]
Data = Annotated[str, "A table: CSV, TSV, Parquet, xlsx, JSON, ARFF, Stata, SPSS or SAS; - reads standard input."]
Exposure = Annotated[str | None, "The column of exposures, if its name is not the one in training."]
Output = Annotated[str | None, "Write to this file instead of standard output."]
