"""The fitted forest, or boosted trees, that users hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from hornbeam.data.table import Features
from hornbeam.explain.extent import n_rounds
from hornbeam.facade import attributions, pictures
from hornbeam.facade.arguments import refuse_partitions
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.facade.fitted_model import FittedModel
from hornbeam.kernels.records import Array
from hornbeam.show.ensemble_text import ensemble_text
from hornbeam.tree.ensemble import Method, Model, TreeEnsemble
from hornbeam.tree.routing import leaves_of
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hornbeam.show.contribution_text import EnsembleWhy


class Trees(Sequence[DecisionTree]):
    """An ensemble's trees, made when they are asked for."""

    def __init__(self, trees: tuple[Tree, ...]) -> None:
        self._trees = trees

    def __len__(self) -> int:
        return len(self._trees)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'tree')}>"

    @overload
    def __getitem__(self, index: int) -> DecisionTree: ...
    @overload
    def __getitem__(self, index: slice) -> "Trees": ...
    def __getitem__(self, index: int | slice) -> "DecisionTree | Trees":
        if isinstance(index, slice):
            return Trees(self._trees[index])
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no tree {index}. They are numbered from 0 to {len(self) - 1}.")
        return DecisionTree(self._trees[index])


class Ensemble(FittedModel):
    """A random forest or boosted trees, from `hb.fit` with `algorithm="forest"` or `"boosting"`, or from `hb.load`.

    Wherever a method takes `data`, that is a file, a data frame, an array or one row as a dict. Columns are matched by
    name, and further keywords say how a file is read.
    """

    _model: TreeEnsemble

    def __repr__(self) -> str:
        return ensemble_text(self._model)

    @property
    def algorithm(self) -> Method:
        """Either "forest" or "boosting"."""
        return self._model.method

    @property
    def trees(self) -> Trees:
        """In the order of fitting. A round of boosting has one for each target, or of three or more classes."""
        return Trees(self._model.trees)

    @property
    def n_estimators(self) -> int:
        """A forest's trees, or boosting's rounds."""
        return n_rounds(self._model)

    @property
    def settings(self) -> dict[str, Any]:
        """What the fit chose for itself, such as `learning_rate`."""
        return dict(self._model.record.settings)

    def apply(self, data: Any, **reading: Any) -> Array:
        """Rows x trees: the id of each row's leaf in each tree."""
        return self._answers(_leaves_of, "leaf", data, reading)

    def why(self, row: Any, **reading: Any) -> "EnsembleWhy":
        """What each column adds to the answer for one row, given as a dict or a one-row table."""
        return attributions.why_of(self._model, self._table(row, **reading), row)

    def plot(
        self,
        chart: str = "importances",
        data: Any = None,
        y: Any = None,
        *,
        columns: str | Sequence[str] | None = None,
        **reading: Any,
    ) -> "Figure":
        """A matplotlib figure: "importances", "confusion", "contributions" or "dependence".

        All but the first need data. "contributions" and "dependence" take any `columns`, and need no target.
        """
        pictures.check_chart(self._model, chart, columns)
        return pictures.model_figure(self._model, chart, self._charted(chart, columns, data, y, reading), columns)

    def _in_partitions(self, data: Any, reading: dict[str, Any]) -> bool:
        refuse_partitions(self._model.method, data, reading.get("scheduler"))
        return False

    if not TYPE_CHECKING:  # a type checker would take any name for an attribute

        def __getattr__(self, name):
            if name.startswith("_") or not hasattr(DecisionTree, name):
                return object.__getattribute__(self, name)
            raise AttributeError(f"An ensemble has no {name!r}. Each of its trees has, as in model.trees[0].{name}.")


def _leaves_of(ensemble: TreeEnsemble, features: Features) -> Array:
    return np.column_stack([leaves_of(tree, features) for tree in ensemble.trees])


def held(model: Model) -> DecisionTree | Ensemble:
    """A model as users hold it."""
    return DecisionTree(model) if isinstance(model, Tree) else Ensemble(model)
