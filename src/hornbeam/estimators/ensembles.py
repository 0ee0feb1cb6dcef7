"""The estimators of forests and of boosted trees."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hornbeam.errors import OptionError, hint
from hornbeam.estimators.base import Classifier, Estimator, Regressor, parameters_of
from hornbeam.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.facade.arguments import refuse_partitions
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.facade.ensemble import Ensemble
from hornbeam.kernels.records import Array
from hornbeam.learn.options import ALIASES
from hornbeam.tree.answers import margins_of

if TYPE_CHECKING:  # a type checker cannot follow a class that is made at run time
    from hornbeam.learn.options import Options as _BoostedClasses
    from hornbeam.learn.options import Options as _BoostedNumbers
    from hornbeam.learn.options import Options as _ForestOfClasses
    from hornbeam.learn.options import Options as _ForestOfNumbers
else:
    _ForestOfClasses, _ForestOfNumbers = parameters_of("forest"), parameters_of("forest", without="Classes")
    _BoostedClasses, _BoostedNumbers = parameters_of("boosting"), parameters_of("boosting", without="Classes")


class _OfEnsemble(Estimator):
    ensemble_: Ensemble
    _attribute: ClassVar[str] = "ensemble_"
    _algorithm: ClassVar[str]

    def apply(self, X: Any) -> Array:
        """Rows x trees: the id of each row's leaf in each tree."""
        return self._fitted.apply(self._rows(X))

    def _fit(self, X: Any, y: Any, **keywords: Any) -> Self:
        refuse_partitions(self._algorithm, X, None)
        return super()._fit(X, y, algorithm=self._algorithm, **keywords)

    def _keep(self, model: Ensemble, X: Any) -> None:
        super()._keep(model, X)
        self.n_estimators_ = model.n_estimators
        self.estimators_: Any = [_estimator_of(tree, X) for tree in model.trees]


def _estimator_of(tree: DecisionTree, X: Any) -> Estimator:
    estimator = DecisionTreeClassifier() if tree.task == "classification" else DecisionTreeRegressor()
    estimator._keep(tree, X)
    return estimator


class _Forest(_OfEnsemble):
    _algorithm = "forest"


class _Boosting(_OfEnsemble):
    _algorithm = "boosting"
    _losses: ClassVar[tuple[str, ...]]

    @property
    def _criterion(self) -> Any:
        return self.criterion if self.loss is None else self.loss

    def _options(self) -> dict[str, Any]:
        options, loss = super()._options(), self.loss
        if loss is None:
            return options
        if loss not in self._losses:
            raise OptionError(f"loss cannot be {loss!r}.{hint(loss, self._losses)}")
        criterion = str(options.get("criterion", loss))
        if ALIASES.get(criterion, criterion) != ALIASES.get(loss, loss):
            raise OptionError(f"loss={loss!r} does not go with criterion={criterion!r}: they are one option.")
        return options | {"criterion": loss}

    def _keep(self, model: Ensemble, X: Any) -> None:
        super()._keep(model, X)
        self.estimators_ = np.array(self.estimators_, object).reshape(self.n_estimators_, -1)
        self.n_trees_per_iteration_ = self.estimators_.shape[1]


@dataclass(eq=False, repr=False)
class RandomForestClassifier(_ForestOfClasses, Classifier, _Forest):
    """A forest of classification trees, with the options of `hb.fit`. After `fit`, `ensemble_` is the `Ensemble`."""

    n_estimators: int | None = 100


@dataclass(eq=False, repr=False)
class RandomForestRegressor(_ForestOfNumbers, Regressor, _Forest):
    """A forest of regression trees, with the options of `hb.fit`. After `fit`, `ensemble_` is the `Ensemble`."""

    n_estimators: int | None = 100


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingClassifier(_BoostedClasses, Classifier, _Boosting):
    """Boosted trees for classes, with the options of `hb.fit`. After `fit`, `ensemble_` is the `Ensemble`.

    Unless `n_estimators` is given, validation chooses the rounds. `loss` is scikit-learn's name for `criterion`.
    """

    loss: str | None = None
    _losses = ("log_loss",)

    def decision_function(self, X: Any) -> Array:
        """Each row's log-odds of the second of two classes; of more classes, a score for each."""
        margins = self._fitted._answers(margins_of, "margin", self._rows(X), {})
        return margins[:, 0] if margins.shape[1] == 1 else margins


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(_BoostedNumbers, Regressor, _Boosting):
    """Boosted trees for numbers, with the options of `hb.fit`. After `fit`, `ensemble_` is the `Ensemble`.

    Unless `n_estimators` is given, validation chooses the rounds. `loss` is scikit-learn's name for `criterion`.
    """

    loss: str | None = None
    _losses = ("squared_error", "absolute_error", "poisson")
