"""What a fitted tree and an ensemble share. Methods read their arguments and call a function; rarer ones import it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from hornbeam.data.inputs import labelled_table, listed_names, matching_table
from hornbeam.data.schema import Label
from hornbeam.data.table import Table
from hornbeam.errors import ModelError, OptionError
from hornbeam.explain import evaluation, extent
from hornbeam.facade import accounts, attributions, partitioned
from hornbeam.facade.pictures import Columns
from hornbeam.facade.results import Evaluation
from hornbeam.files import PathLike
from hornbeam.kernels.records import Array
from hornbeam.tree.answers import predictions_of, values_of
from hornbeam.tree.ensemble import Model, baseline_of
from hornbeam.tree.model_file import write_model
from hornbeam.tree.positive import positive_class
from hornbeam.tree.record import Estimate

if TYPE_CHECKING:
    import polars as pl
    from onnx import ModelProto


class FittedModel(ABC):
    def __init__(self, model: Model) -> None:
        self._model = model

    # What it is

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self._model.schema.target.task

    @property
    def target(self) -> str | list[str]:
        """The name of the column that the model predicts, or the names of several."""
        schema = self._model.schema
        return [target.name for target in schema.targets] if schema.more_targets else schema.target.name

    @property
    def exposure(self) -> str | None:
        """The name of the exposure, per unit of which the model predicts."""
        exposure = self._model.schema.exposure
        return exposure.name if exposure else None

    @property
    def features(self) -> list[str]:
        """The names of the columns that the model was fitted on."""
        return self._model.schema.names

    @property
    def classes(self) -> list[Any]:
        """The labels, sorted, as `predict_proba` orders its columns. Empty in regression."""
        return self._model.schema.target.class_array().tolist()

    @property
    def positive(self) -> Any:
        """The class of interest: as it was named, or else the rarer of two, and on a tie the later. Else None."""
        index = positive_class(baseline_of(self._model))
        return None if index is None else self.classes[index]

    @property
    def n_leaves(self) -> int:
        """In all its trees."""
        return extent.n_leaves(self._model)

    @property
    def estimate(self) -> Estimate | None:
        """The accuracy or R² to expect on new rows, where the fit measured it."""
        return self._model.record.estimate

    @property
    def notes(self) -> tuple[str, ...]:
        """The notices and warnings of the fit."""
        return self._model.record.notes

    # Predicting and measuring

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's label, value or rate; rows x targets for several. For a Dask frame, a lazy series or frame."""
        return self._answers(predictions_of, "prediction", data, reading)

    def predict_proba(self, data: Any, **reading: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if not self._model.is_classifier:
            raise ModelError("A regression model has no probabilities. Use predict, or fit with task='classification'.")
        return self._answers(values_of, "probability", data, reading)

    def score(
        self, data: Any, y: Any = None, *, sample_weight: Any = None, exposure: Any = None, **reading: Any
    ) -> float:
        """Accuracy, R², or under another loss D², against `y` or else the data's own target column."""
        reading.update(sample_weight=sample_weight, exposure=exposure)
        if self._in_partitions(data, reading):
            return self.evaluate(data, y, **reading).score
        return evaluation.score(self._model, self._labelled(data, y, **reading))

    def evaluate(
        self, data: Any, y: Any = None, *, sample_weight: Any = None, exposure: Any = None, **reading: Any
    ) -> Evaluation:
        """Every measure of the model's answers, each beside that of no model."""
        reading.update(sample_weight=sample_weight, exposure=exposure)
        if self._in_partitions(data, reading):
            return Evaluation(**vars(partitioned.evaluation(baseline_of(self._model), data, y, **reading)))
        return Evaluation(**vars(evaluation.evaluate(self._model, self._labelled(data, y, **reading))))

    # Reading it

    def importances(self) -> "pl.DataFrame":
        """Each column's share of the model's total gain, greatest first."""
        return accounts.importances(self._model)

    def contributions(self, data: Any, **reading: Any) -> Array:
        """Exact SHAP values: rows x (`features` + 1), with the base value last.

        Of two classes they are those of the `positive` one. More classes, or several targets, are a third axis.
        They sum to the prediction or probability; under boosting or with linear leaves, to its log-odds or log-rate.
        """
        from hornbeam.explain.contributions import contributions

        _refuse_exposure(reading)
        if self._in_partitions(data, reading):
            raise OptionError("contributions are not available on Dask. Give one file, or a data frame.")
        return contributions(self._model, self._table(data, **reading).features)

    # Saving and exporting

    def save(self, path: PathLike) -> None:
        """Write the model file, which `hb.load` reads."""
        write_model(self._model, path)

    def to_sql(self, dialect: str = "sqlite", *, probability_of: Label | None = None, target: str | None = None) -> str:
        """One SQL expression over the columns, which gives the prediction or else one class's probability.

        The dialects are sqlite, duckdb, postgresql, mysql, sqlserver, bigquery, snowflake and spark.
        Of several targets it gives the one named `target`, or else a list of named expressions, one for each.
        """
        from hornbeam.export.sql import sql_expression

        return sql_expression(self._model, dialect, probability_of, target)

    def to_python(self) -> str:
        """The source of a module with `predict(row)`, `predict_proba(row)` and only the standard library's imports."""
        from hornbeam.export.python import python_module

        return python_module(self._model)

    def to_onnx(self) -> "ModelProto":
        """An ONNX model with an input for each column used. Its outputs are the prediction and the probabilities."""
        if find_spec("onnx") is None:
            raise OptionError("Exporting to ONNX needs the onnx package: pip install onnx")
        from hornbeam.export.onnx_model import onnx_model

        return onnx_model(self._model)

    # Arguments

    @abstractmethod
    def _in_partitions(self, data: Any, reading: dict[str, Any]) -> bool:
        """Whether the data is for Dask. Only a lone tree, which is its own baseline, may say so."""

    def _table(self, data: Any, **reading: Any) -> Table:
        """The columns that prediction needs."""
        self._in_partitions(data, reading)
        return matching_table(data, self._model.schema, columns=self._model.used_columns, **reading)

    def _labelled(self, data: Any, y: Any = None, *, every_column: bool = False, **reading: Any) -> Table:
        """Rows with their target, which is `y` or else the table's own column."""
        self._in_partitions(data, reading)
        columns = None if every_column else self._model.used_columns
        return labelled_table(data, self._model.schema, y, columns=columns, **reading)

    def _answers(self, answer: Callable[..., Array], name: str, data: Any, reading: dict[str, Any]) -> Array:
        _refuse_exposure(reading)
        if self._in_partitions(data, reading):
            return partitioned.answers(answer, name, baseline_of(self._model), data, **reading)
        model = self._model
        return answer(model, matching_table(data, model.schema, columns=model.used_columns, **reading).features)

    def _charted(self, chart: str, columns: Columns, data: Any, y: Any, reading: dict[str, Any]) -> Table | None:
        """The table as a chart needs it."""
        if data is None:
            return None
        if chart not in attributions.CHARTS:
            return self._labelled(data, y, every_column=chart in ("gain", "plane"), **reading)
        self._in_partitions(data, reading)
        schema, named = self._model.schema, listed_names(columns)
        wanted = {*self._model.used_columns, *(at for at, name in enumerate(schema.names) if name in named)}
        return matching_table(data, schema, columns=sorted(wanted), **reading)


def _refuse_exposure(reading: dict[str, Any]) -> None:
    if "exposure" in reading:
        raise OptionError("A prediction needs no exposure: it is a rate. Multiply by the exposure for a count.")
