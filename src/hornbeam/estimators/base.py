"""What every scikit-learn estimator does, whether it holds a tree or an ensemble."""

from contextlib import suppress
from dataclasses import fields, make_dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d

from hornbeam.errors import DataError
from hornbeam.explain.evaluation import r_squared
from hornbeam.explain.importances import importances
from hornbeam.facade.training import OPTIONS, trained
from hornbeam.kernels.records import Array
from hornbeam.learn.options import Options
from hornbeam.losses.catalogue import LOSSES
from hornbeam.losses.loss import Loss
from hornbeam.losses.squared_error import SQUARED_ERROR

_FIXED = ("task", "algorithm")  # by the estimator's class


def parameters_of(kind: str, without: str = "") -> type:
    """A dataclass of the options that a kind of model takes, less those of one group."""
    own = [
        (option.name, option.type, option.default)
        for option in fields(Options)
        if kind in option.metadata["of"] and option.metadata["group"] != without and option.name not in _FIXED
    ]
    return make_dataclass("Parameters", own, kw_only=True, eq=False, repr=False)


class Estimator(BaseEstimator):
    task: Any  # each estimator has its own, so it is no parameter
    _attribute: ClassVar[str]  # that holds the fitted model
    __metadata_request__fit = {"groups": False}  # under routing they are the splitter's, unless the caller asks

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from an array, a sparse matrix or a data frame, which may hold text and blanks."""
        return self._fit(X, y, sample_weight=sample_weight, groups=groups)

    def _fit(self, X: Any, y: Any, **keywords: Any) -> Self:
        X = _two_dimensional(X)
        self._keep(trained(X, self._labels(y), keywords | self._options())[0], X)
        return self

    def _options(self) -> dict[str, Any]:
        """Those that are not None."""
        return {name: value for name in OPTIONS if (value := getattr(self, name, None)) is not None}

    def _keep(self, model: Any, X: Any) -> None:
        setattr(self, self._attribute, model)
        self.n_features_in_ = X.shape[1]
        names = list(getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def predict(self, X: Any) -> Array:
        """Each row's label, value or values. A frame's columns are matched by name."""
        return self._fitted.predict(self._rows(X))

    @property
    def n_outputs_(self) -> int:
        return len(self._fitted._model.schema.targets)

    @property
    def feature_importances_(self) -> Array:
        """Each input column's share of the model's total gain."""
        model = self._fitted._model
        shares = importances(model)
        skipped = np.array(sorted(model.schema.apart), int)
        return np.insert(shares, skipped - np.arange(len(skipped)), 0)

    @property
    def _fitted(self) -> Any:
        if not hasattr(self, self._attribute):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return getattr(self, self._attribute)

    @property
    def _criterion(self) -> Any:
        return self.criterion

    @property
    def _takes_several(self) -> bool:
        return False

    def _labels(self, y: Any) -> Any:
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return _with_shape(y) if self._takes_several else _flat(y)

    def _rows(self, X: Any) -> Any:
        X = _two_dimensional(X)
        if X.shape[1] != self.n_features_in_ and not (hasattr(X, "columns") and hasattr(self, "feature_names_in_")):
            expected = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
            raise DataError(f"X has {X.shape[1]} features, but {expected}.")
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    task: Any = "classification"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        return self._fitted.score(self._rows(X), _flat(y), sample_weight=sample_weight)

    @property
    def classes_(self) -> Array:
        return self._fitted._model.schema.target.class_array()

    @property
    def n_classes_(self) -> int:
        return self._fitted._model.schema.n_classes

    def predict_proba(self, X: Any) -> Array:
        """Each row's probability of each of `classes_`."""
        return self._fitted.predict_proba(self._rows(X))

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _labels(self, y: Any) -> Any:
        y = super()._labels(y)
        if isinstance(y, np.ndarray) and y.dtype.kind == "f" and (y > np.floor(y)).any():
            other = type(self).__name__.replace("Classifier", "Regressor")
            raise DataError(f"Unknown label type: continuous. Use {other}, or give the classes as text.")
        return y


class Regressor(RegressorMixin, Estimator):
    task: Any = "regression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None) -> Self:
        """`y` may have several columns. With an `exposure`, it holds counts, and rates are predicted."""
        return self._fit(X, y, sample_weight=sample_weight, groups=groups, exposure=exposure)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R² under any criterion, averaged over the targets. With an exposure it is of the rates, weighted by that."""
        table = self._fitted._labelled(self._rows(X), _with_shape(y), sample_weight=sample_weight, exposure=exposure)
        return r_squared(self._fitted._model, table)

    @property
    def _loss(self) -> Loss:
        return LOSSES.get(str(self._criterion), SQUARED_ERROR)

    @property
    def _takes_several(self) -> bool:
        return self._loss.takes_several

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only, tags.target_tags.multi_output = self._loss.needs_positive, self._takes_several
        return tags


def _with_shape(values: Any) -> Any:
    if hasattr(values, "shape"):
        return values
    with suppress(ValueError):  # rows of different lengths
        if (array := np.asarray(values)).dtype.kind not in "US":  # else numbers among the text became text
            return array
    return np.asarray(values, object)


def _two_dimensional(X: Any) -> Any:
    """The messages are worded as scikit-learn's tools expect them."""
    X = _with_shape(X)
    if len(X.shape) != 2:
        raise DataError("X must be a table. Reshape your data to a row per example and a column per feature.")
    if not X.shape[1]:
        raise DataError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    if isinstance(X, np.ndarray) and X.dtype.kind == "c":
        raise DataError("Complex data not supported.")
    return X


def _flat(y: Any) -> Any:
    y = _with_shape(y)
    return column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
