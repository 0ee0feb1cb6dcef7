"""The fitted tree that users hold. Its methods read their arguments and call a function; rarer ones import it then."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from hornbeam.cluster import is_partitioned
from hornbeam.data.inputs import labelled_table, matching_table
from hornbeam.data.schema import Label
from hornbeam.data.table import Table
from hornbeam.errors import ModelError, OptionError
from hornbeam.explain import evaluation
from hornbeam.facade import accounts, partitioned, pictures
from hornbeam.facade.arguments import check_whole, for_refitting, node_id
from hornbeam.facade.nodes import Nodes
from hornbeam.facade.results import Evaluation
from hornbeam.files import PathLike
from hornbeam.kernels.records import Array
from hornbeam.show.text import tree_text
from hornbeam.tree.model_file import write_model
from hornbeam.tree.positive import positive_class
from hornbeam.tree.record import Estimate
from hornbeam.tree.routing import leaves_of, predictions_of, values_of
from hornbeam.tree.tree import Tree

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure
    from onnx import ModelProto

    from hornbeam.facade.rule_sets import RuleList, Rules
    from hornbeam.show.reason_text import Why


class DecisionTree:
    """A decision tree, from `hb.fit`, `hb.load`, `hb.from_text` or `hb.from_sklearn`.

    Wherever a method takes `data`, that is a file, a data frame, an array or one row as a dict. Columns are matched by
    name, and further keywords say how a file is read.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<DecisionTree: {self.task} of {self.target!r}, {self.n_leaves:,} leaves, depth {self.depth:,}>"

    # What it is

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self._tree.schema.target.task

    @property
    def target(self) -> str | list[str]:
        """The name of the column that the tree predicts, or the names of several."""
        schema = self._tree.schema
        return [target.name for target in schema.targets] if schema.more_targets else schema.target.name

    @property
    def exposure(self) -> str | None:
        """The name of the exposure, per unit of which the tree predicts."""
        exposure = self._tree.schema.exposure
        return exposure.name if exposure else None

    @property
    def features(self) -> list[str]:
        """The names of the columns that the tree was fitted on."""
        return self._tree.schema.names

    @property
    def classes(self) -> list[Any]:
        """The labels, sorted, as `predict_proba` orders its columns. Empty in regression."""
        return self._tree.schema.target.class_array().tolist()

    @property
    def positive(self) -> Any:
        """The class of interest: as it was named, or else the rarer of two, and on a tie the later. Else None."""
        index = positive_class(self._tree)
        return None if index is None else self.classes[index]

    @property
    def n_leaves(self) -> int:
        return self._tree.n_leaves

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return len(self._tree.by_depth) - 1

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

    # Predicting and measuring

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's label, value or rate; rows x targets for several. For a Dask frame, a lazy series or frame."""
        return self._answers(predictions_of, "prediction", data, reading)

    def predict_proba(self, data: Any, **reading: Any) -> Array:
        """Each row's probability of each of `classes`."""
        if not self._tree.is_classifier:
            raise ModelError("A regression tree has no probabilities. Use predict, or fit with task='classification'.")
        return self._answers(values_of, "probability", data, reading)

    def apply(self, data: Any, **reading: Any) -> Array:
        """The id of each row's leaf."""
        return self._answers(leaves_of, "leaf", data, reading)

    def score(
        self, data: Any, y: Any = None, *, sample_weight: Any = None, exposure: Any = None, **reading: Any
    ) -> float:
        """Accuracy, R², or under another loss D², against `y` or else the data's own target column."""
        reading.update(sample_weight=sample_weight, exposure=exposure)
        if is_partitioned(data):
            return self.evaluate(data, y, **reading).score
        return evaluation.score(self._tree, self._labelled(data, y, **reading))

    def evaluate(
        self, data: Any, y: Any = None, *, sample_weight: Any = None, exposure: Any = None, **reading: Any
    ) -> Evaluation:
        """Every measure of the tree's answers, each beside that of no tree."""
        reading.update(sample_weight=sample_weight, exposure=exposure)
        if is_partitioned(data):
            return Evaluation(**vars(partitioned.evaluation(self._tree, data, y, **reading)))
        return Evaluation(**vars(evaluation.evaluate(self._tree, self._labelled(data, y, **reading))))

    # Reading it

    def sizes(self) -> "pl.DataFrame":
        """The pruning sequence, smallest tree first. Errors and `cp` are shares of the lone leaf's training error."""
        return accounts.sizes(self._tree)

    def importances(self) -> "pl.DataFrame":
        """Each column's share of the tree's total gain, greatest first."""
        return accounts.importances(self._tree)

    def to_text(self, full: bool = False, *, max_depth: int | None = None) -> str:
        """The tree in the table's own words. Only with `full` does it list every level of a long list."""
        if max_depth is not None:
            check_whole("The depth to print", max_depth, 0)
        return tree_text(self._tree, full=full, max_depth=max_depth)

    @overload
    def rules(self, data: Any, y: Any = None, *, simplify: Literal[True], **reading: Any) -> "RuleList": ...
    @overload
    def rules(self, data: Any = None, y: Any = None, *, simplify: bool = False, **reading: Any) -> "Rules": ...
    def rules(self, data: Any = None, y: Any = None, *, simplify: bool = False, **reading: Any) -> "Rules":
        """A rule for each leaf, with its rows and accuracy in training, or in `data`.

        With `simplify`, a short ordered list instead, which is learned from the training `data`, and predicts.
        """
        from hornbeam.facade.rule_sets import rules_of

        return rules_of(self._tree, None if data is None else self._labelled(data, y, **reading), simplify)

    def why(self, row: Any, **reading: Any) -> "Why":
        """The path of one row, given as a dict or a one-row table, and the fewest changes that alter its prediction."""
        return accounts.why(self._tree, self._table(row, **reading), row)

    def candidates(self, data: Any, node: int = 0, *, y: Any = None, **reading: Any) -> "pl.DataFrame":
        """Every cut of every column on the rows that reach a node, with its arithmetic; the highest gain first.

        `weights`, `counts` (or `means`, `rates`, `medians`) and `impurities` hold an entry for each branch. `allowed`
        is false where `min_samples_leaf`, `monotonic_cst` or a rate of 0 rules it out. `chosen` marks the tree's own.
        """
        return accounts.candidates(self._tree, self._node(node), self._labelled(data, y, every_column=True, **reading))

    def steps(
        self, data: Any, y: Any = None, *, format: str = "text", node: int = 0, max_nodes: int = 100, **reading: Any
    ) -> str:
        """The growth, node by node, as "text" or "markdown". `data` is the training table.

        It starts at `node`, and tells the nearest `max_nodes`.
        """
        table = self._labelled(data, y, every_column=True, **reading)
        return accounts.steps(self._tree, self._node(node), table, format, max_nodes)

    def stability(
        self, data: Any, y: Any = None, *, resamples: int = 30, depth: int = 2, **reading: Any
    ) -> "pl.DataFrame":
        """How often each split of the top `depth` levels recurs in fits on four fifths of `data`, the training table.

        `recurs` is the share of those fits with nearly the same split at that place, and `same_column` that with any
        split on its column. `rival` is a split on the column that takes its place most often, as `rival_share` do.
        """
        return accounts.stability(self._tree, for_refitting(self._tree, data, y, reading), resamples, depth)

    # Pictures

    def to_svg(
        self,
        data: Any = None,
        y: Any = None,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        **reading: Any,
    ) -> str:
        """The tree as a picture. With data, each split shows its column's distribution.

        What does not fit in `max_leaves` and `max_depth` is folded, lightest first: by default 60 leaves and depth 10.
        """
        table = None if data is None else self._labelled(data, y, **reading)
        return pictures.svg(self._tree, table, max_leaves, max_depth)

    def _repr_svg_(self) -> str:
        return self.to_svg(max_leaves=32, max_depth=7)  # a notebook shrinks a picture to the width of its cell

    def plot(
        self,
        chart: str = "tree",
        data: Any = None,
        y: Any = None,
        *,
        columns: str | Sequence[str] | None = None,
        node: int = 0,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        **reading: Any,
    ) -> "Figure":
        """A matplotlib figure: "tree", "impurity", "gain", "plane", "size", "importances" or "confusion".

        "gain" takes one of `columns` and a `node`, and "plane" two columns. They and "confusion" need data.
        """
        pictures.check_chart(chart, columns)
        table = None if data is None else self._labelled(data, y, every_column=chart in ("gain", "plane"), **reading)
        return pictures.figure(self._tree, chart, table, columns, self._node(node), max_leaves, max_depth)

    def report(self, path: PathLike, data: Any = None, y: Any = None, *, test: Any = None, **reading: Any) -> None:
        """Write one HTML file that works offline. `data` is the training table, and `test` holds held-out rows.

        `test` is a table with the target among its columns, or else (X, y) or (X, y, exposure).
        """
        pictures.report(self._tree, path, data, y, test, reading)

    # Edits, each of which returns a new tree

    def split(
        self, node: int, condition: str, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any
    ) -> Self:
        """A tree in which a node asks `condition`, such as "income <= 100", in place of whatever was below it.

        Every node's statistics are taken from `data`.
        """
        from hornbeam.learn.editing.edits import teaching, with_split
        from hornbeam.show.tree_parser import parse_split

        node = self._node(node)
        table = teaching(self._tree, self._labelled(data, y, every_column=True, sample_weight=sample_weight, **reading))
        return type(self)(with_split(self._tree, node, parse_split(condition, table), table))

    def collapse(self, node: int) -> Self:
        """A tree in which a node is a leaf."""
        from hornbeam.learn.editing.edits import with_leaf

        return type(self)(with_leaf(self._tree, self._node(node)))

    def prune(self, leaves: int | None = None, *, cp: float | None = None) -> Self:
        """The tree of the pruning sequence that has at most so many leaves, or that is best at this `cp`."""
        from hornbeam.learn.editing.edits import cut_back

        return type(self)(cut_back(self._tree, leaves, cp))

    def merge_branches(self) -> Self:
        """A tree in which sibling branches that predict alike are one."""
        from hornbeam.learn.editing.reshaping import merged_branches

        return type(self)(merged_branches(self._tree))

    def to_binary(self) -> Self:
        """A tree with the same leaves and predictions, and two branches at every split."""
        from hornbeam.learn.editing.reshaping import binary

        return type(self)(binary(self._tree))

    # Saving and exporting

    def save(self, path: PathLike) -> None:
        """Write the model file, which `hb.load` reads."""
        write_model(self._tree, path)

    def to_sql(self, dialect: str = "sqlite", *, probability_of: Label | None = None, target: str | None = None) -> str:
        """One SQL expression over the columns, which gives the prediction or else one class's probability.

        The dialects are sqlite, duckdb, postgresql, mysql, sqlserver, bigquery, snowflake and spark.
        Of several targets it gives the one named `target`, or else a list of named expressions, one for each.
        """
        from hornbeam.export.sql import sql_expression

        return sql_expression(self._tree, dialect, probability_of, target)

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

    # Arguments

    def _node(self, node: Any) -> int:
        return node_id(self._tree, node)

    def _table(self, data: Any, **reading: Any) -> Table:
        """The columns that prediction needs."""
        return matching_table(data, self._tree.schema, columns=self._tree.used_columns, **reading)

    def _labelled(self, data: Any, y: Any = None, *, every_column: bool = False, **reading: Any) -> Table:
        """Rows with their target, which is `y` or else the table's own column."""
        columns = None if every_column else self._tree.used_columns
        return labelled_table(data, self._tree.schema, y, columns=columns, **reading)

    def _answers(self, answer: Callable[..., Array], name: str, data: Any, reading: dict[str, Any]) -> Array:
        if "exposure" in reading:
            raise OptionError("A prediction needs no exposure: it is a rate. Multiply by the exposure for a count.")
        if is_partitioned(data):
            return partitioned.answers(answer, name, self._tree, data, **reading)
        return answer(self._tree, self._table(data, **reading).features)
