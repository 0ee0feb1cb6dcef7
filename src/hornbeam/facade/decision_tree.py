"""The fitted tree that users hold. Its methods read their arguments and call a function; rarer ones import it then."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from hornbeam.cluster import is_partitioned
from hornbeam.facade import accounts, pictures
from hornbeam.facade.arguments import check_whole, for_refitting, node_id, with_impurities
from hornbeam.facade.fitted_model import FittedModel
from hornbeam.facade.nodes import Nodes
from hornbeam.files import PathLike
from hornbeam.kernels.records import Array
from hornbeam.show.text import tree_text
from hornbeam.tree.proof import Proof, proof_of
from hornbeam.tree.routing import leaves_of
from hornbeam.tree.tree import Tree

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from hornbeam.facade.rule_sets import RuleList, Rules
    from hornbeam.show.reason_text import Why


class DecisionTree(FittedModel):
    """A decision tree, from `hb.fit`, `hb.load`, `hb.from_text` or `hb.from_sklearn`.

    Wherever a method takes `data`, that is a file, a data frame, an array or one row as a dict. Columns are matched by
    name, and further keywords say how a file is read.
    """

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self._tree = tree

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<DecisionTree: {self.task} of {self.target!r}, {self.n_leaves:,} leaves, depth {self.depth:,}>"

    # What it is

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return len(self._tree.by_depth) - 1

    @property
    def n_terms(self) -> int:
        """What a reader must take in: a plain split is 1, a split on k columns k, and a coefficient 1."""
        return self._tree.n_terms

    @property
    def nodes(self) -> Nodes:
        """The nodes, level by level from the root."""
        return Nodes(self._tree)

    @property
    def proof(self) -> Proof | None:
        """What `search="optimal"` has shown: the tree's `error`, a `lower_bound`, and the `gap` between them."""
        return proof_of(self._tree.record)

    # Predicting

    def apply(self, data: Any, **reading: Any) -> Array:
        """The id of each row's leaf."""
        return self._answers(leaves_of, "leaf", data, reading)

    # Reading it

    def sizes(self) -> "pl.DataFrame":
        """The pruning sequence, smallest tree first. Errors and `cp` are shares of the lone leaf's training error."""
        return accounts.sizes(self._tree)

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
        So do "contributions" and "dependence", which take any `columns`, and need no target.
        """
        pictures.check_chart(self._tree, chart, columns)
        table = self._charted(chart, columns, data, y, reading)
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
        return type(self)(with_split(self._tree, node, *parse_split(condition, table)))

    def collapse(self, node: int) -> Self:
        """A tree in which a node is a leaf."""
        from hornbeam.learn.editing.edits import with_leaf

        return type(self)(with_leaf(self._tree, self._node(node)))

    def prune(self, leaves: int | None = None, *, cp: float | None = None) -> Self:
        """The tree of the pruning sequence that has at most so many leaves, or that is best at this `cp`."""
        from hornbeam.learn.editing.edits import cut_back

        return type(self)(cut_back(with_impurities(self._tree), leaves, cp))

    def merge_branches(self) -> Self:
        """A tree in which sibling branches that predict alike are one."""
        from hornbeam.learn.editing.reshaping import merged_branches

        return type(self)(merged_branches(self._tree))

    def to_binary(self) -> Self:
        """A tree with the same leaves and predictions, and two branches at every split."""
        from hornbeam.learn.editing.reshaping import binary

        return type(self)(binary(self._tree))

    # Exporting

    def to_dot(self) -> str:
        """The tree in Graphviz's DOT language."""
        from hornbeam.export.dot import dot_graph

        return dot_graph(self._tree)

    # Arguments

    def _node(self, node: Any) -> int:
        return node_id(self._tree, node)

    def _in_partitions(self, data: Any, reading: dict[str, Any]) -> bool:
        return is_partitioned(data)
