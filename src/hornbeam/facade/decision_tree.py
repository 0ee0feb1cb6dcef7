"""The fitted tree that users hold."""

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

from msgspec import structs

from hornbeam.cluster import is_partitioned
from hornbeam.errors import ModelError, OptionError
from hornbeam.explain import evaluation
from hornbeam.explain.importances import importances
from hornbeam.facade import partitioned
from hornbeam.facade.edits import Edits
from hornbeam.facade.exports import Exports
from hornbeam.facade.nodes import Nodes
from hornbeam.facade.pictures import Pictures
from hornbeam.facade.reasons import Reasons
from hornbeam.facade.results import Evaluation
from hornbeam.facade.stability import Stability
from hornbeam.facade.working import Working
from hornbeam.files import PathLike
from hornbeam.kernels.records import Array
from hornbeam.learn.pruning.cost_complexity import size_table
from hornbeam.show.text import tree_text
from hornbeam.tree.model_file import write_model
from hornbeam.tree.record import Estimate, SizePoint
from hornbeam.tree.routing import leaves_of, predictions_of, values_of

if TYPE_CHECKING:
    import polars as pl


class DecisionTree(Reasons, Edits, Exports, Working, Pictures, Stability):
    """A decision tree, from `hb.fit`, `hb.load`, `hb.from_text` or `hb.from_sklearn`.

    Wherever a method takes `data`, that is a file, a data frame, an array or one row as a dict. Columns are matched by
    name, and further keywords say how a file is read.
    """

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self._tree.schema.target.task

    @property
    def target(self) -> str:
        """The name of the column that the tree predicts."""
        return self._tree.schema.target.name

    @property
    def features(self) -> list[str]:
        """The names of the columns that the tree was fitted on."""
        return self._tree.schema.names

    @property
    def classes(self) -> list[Any]:
        """The labels, sorted, as `predict_proba` orders its columns. Empty in regression."""
        return self._tree.schema.target.class_array().tolist()

    @property
    def n_leaves(self) -> int:
        return self._tree.n_leaves

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return len(self._tree.levels) - 1

    @property
    def nodes(self) -> Nodes:
        """The nodes, level by level from the root."""
        return Nodes(self._tree)

    @property
    def estimate(self) -> Estimate | None:
        """The accuracy or R² to expect on new rows, where the fit measured it."""
        return self._tree.record.estimate

    @property
    def notes(self) -> tuple[str, ...]:
        """The notices and warnings of the fit."""
        return self._tree.record.notes

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's label or value. For a Dask frame, a lazy series."""
        return self._answers(predictions_of, "prediction", data, reading)

    def predict_proba(self, data: Any, **reading: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if not self._tree.is_classifier:
            raise ModelError("A regression tree has no probabilities. Use predict, or fit with task='classification'.")
        return self._answers(values_of, "probability", data, reading)

    def apply(self, data: Any, **reading: Any) -> Array:
        """The id of each row's leaf."""
        return self._answers(leaves_of, "leaf", data, reading)

    def _answers(self, answer: Callable[..., Array], name: str, data: Any, reading: dict[str, Any]) -> Array:
        if is_partitioned(data):
            return partitioned.answers(answer, name, self._tree, data, **reading)
        return answer(self._tree, self._table(data, **reading).features)

    def score(self, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any) -> float:
        """Accuracy or R², against `y` or else the data's own target column."""
        if is_partitioned(data):
            return self.evaluate(data, y, sample_weight=sample_weight, **reading).score
        return evaluation.score(self._tree, self._labelled(data, y, sample_weight=sample_weight, **reading))

    def evaluate(self, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any) -> Evaluation:
        """Every measure of the tree's answers, each beside that of no tree."""
        if is_partitioned(data):
            return Evaluation(**vars(partitioned.evaluation(self._tree, data, y, sample_weight, **reading)))
        table = self._labelled(data, y, sample_weight=sample_weight, **reading)
        return Evaluation(**vars(evaluation.evaluate(self._tree, table)))

    def sizes(self) -> "pl.DataFrame":
        """The pruning sequence, smallest tree first. Errors and `cp` are shares of the lone leaf's training error."""
        import polars as pl

        schema = {name: int if name == "leaves" else float for name in SizePoint.__struct_fields__}
        return pl.DataFrame([structs.astuple(point) for point in size_table(self._tree)], schema, orient="row")

    def importances(self) -> "pl.DataFrame":
        """Each column's share of the tree's total gain, greatest first."""
        import polars as pl

        frame = pl.DataFrame({"feature": self.features, "importance": importances(self._tree)})
        return frame.sort("importance", descending=True, maintain_order=True)

    def to_text(self, full: bool = False, *, max_depth: int | None = None) -> str:
        """The tree in the table's own words. Only with `full` does it list every level of a long list."""
        if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
            raise OptionError(f"The depth to print must be a whole number of at least 0, not {max_depth!r}.")
        return tree_text(self._tree, full=full, max_depth=max_depth)

    def save(self, path: PathLike) -> None:
        """Write the model file, which `hb.load` reads."""
        write_model(self._tree, path)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<DecisionTree: {self.task} of {self.target!r}, {self.n_leaves:,} leaves, depth {self.depth:,}>"
