"""Programs that predict what the tree predicts."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from hornbeam.data.schema import Label
from hornbeam.errors import OptionError
from hornbeam.facade.base import Base

if TYPE_CHECKING:
    from onnx import ModelProto


class Exports(Base):
    def to_sql(self, dialect: str = "sqlite", *, probability_of: Label | None = None) -> str:
        """One SQL expression over the columns, which gives the prediction or else one class's probability.

        The dialects are sqlite, duckdb, postgresql, mysql, sqlserver, bigquery, snowflake and spark.
        """
        from hornbeam.export.sql import sql_expression

        return sql_expression(self._tree, dialect, probability_of)

    def to_python(self) -> str:
        """The source of a module with `predict(row)`, `predict_proba(row)` and only the standard library's imports."""
        from hornbeam.export.python import python_module

        return python_module(self._tree)

    def to_onnx(self) -> "ModelProto":
        """An ONNX model with an input for each column used. Its outputs are the prediction and the probabilities."""
        if find_spec("onnx") is None:
            raise OptionError("Exporting to ONNX needs the onnx package: pip install onnx")
        from hornbeam.export.onnx_model import onnx_model

        return onnx_model(self._tree)

    def to_dot(self) -> str:
        """The tree in Graphviz's DOT language."""
        from hornbeam.export.dot import dot_graph

        return dot_graph(self._tree)
