"""The functions that make a `DecisionTree` or an `Ensemble`, or measure a way of making one."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, signature
from typing import Any, Literal, TypeVar, overload

from hornbeam.data.reading import Reading
from hornbeam.explain.cross_validation import cross_validated
from hornbeam.facade import partitioned
from hornbeam.facade.decision_tree import DecisionTree
from hornbeam.facade.ensemble import Ensemble, held
from hornbeam.facade.results import CrossValidation
from hornbeam.facade.training import (
    READING,
    fit_model,
    is_for_dask,
    prepared,
    refuse_unknown,
    separated,
    trained,
    trained_on_dask,
    with_given_tree,
)
from hornbeam.files import PathLike
from hornbeam.learn.options import Options
from hornbeam.learn.plan import plan_of
from hornbeam.tree.from_sklearn import imported
from hornbeam.tree.model_file import read_model
from hornbeam.tree.monotonic import check_monotonic

Function = TypeVar("Function", bound=Callable[..., Any])
_OfOneTree = Literal["auto", "greedy", "cart", "c4.5", "id3"]


def _listing_options(function: Function) -> Function:
    """Spell `**options` out in the signature, for `help` and for completion in notebooks."""
    own = list(signature(function).parameters.values())[:-1]
    declared = (*fields(Options), *fields(Reading))
    options = [Parameter(field.name, Parameter.KEYWORD_ONLY, default=field.default) for field in declared]
    function.__signature__ = signature(function).replace(parameters=own + options)  # type: ignore[attr-defined]
    return function


@overload
def fit(data: Any, target: Any, *, algorithm: Literal["forest", "boosting"], **options: Any) -> Ensemble: ...
@overload
def fit(data: Any, target: Any = None, *, algorithm: _OfOneTree = ..., **options: Any) -> DecisionTree: ...
@overload
def fit(data: Any, target: Any, *, algorithm: str, **options: Any) -> DecisionTree | Ensemble: ...
@_listing_options
def fit(
    data: Any,
    target: Any = None,
    *,
    teacher: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    scheduler: str | None = None,
    **options: Any,
) -> DecisionTree | Ensemble:
    """Learn a tree from a file, a data frame or an array; with `algorithm="forest"` or `"boosting"`, an `Ensemble`.

    `target`, `sample_weight`, `groups` and `exposure` are each a column's name, or a value per row. Several numeric
    targets are a list of names, or a table of values. Rows of one group, such as one customer's, stay in one fold.
    With an `exposure`, such as the years insured, the target is a count and the tree predicts its rate per unit.
    An option left at None takes the value that `algorithm` presets.

    With a `teacher`, which is any fitted model or the path of a saved one of ours, the tree imitates that model's
    answers on the rows. It needs no target, and its estimate says how faithful it is.

    A Dask frame, a folder or a pattern is fitted in partitions, on the current Dask client if there is one. So is one
    large file, given a `scheduler`: "local", or a cluster's address. That is for a single tree only.
    """
    keywords = {**options, "sample_weight": sample_weight, "groups": groups, "exposure": exposure}
    if is_for_dask(data, scheduler, options.get("algorithm"), teacher):
        return trained_on_dask(data, target, keywords, scheduler)
    return trained(data, target, keywords, teacher)[0]


@_listing_options
def cross_validate(
    data: Any,
    target: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    scheduler: str | None = None,
    **options: Any,
) -> CrossValidation:
    """Measure `fit`, with these options, on rows that it has not seen.

    `cv` gives the folds that are held out in turn. By default they are those of the default fit: five, which keep
    copies and an identifier's rows together, or later rows.
    """
    keywords = {**options, "sample_weight": sample_weight, "groups": groups, "exposure": exposure}
    if is_for_dask(data, scheduler, options.get("algorithm")):
        reading, chosen = separated(keywords)
        return CrossValidation(
            **vars(partitioned.cross_validated(data, target, chosen, scheduler=scheduler, **reading))
        )
    table, chosen = prepared(data, target, keywords, measuring=True)
    return CrossValidation(**vars(cross_validated(table, chosen, fit_model)))


def load(path: PathLike) -> DecisionTree | Ensemble:
    """Read a model file that `save` wrote."""
    return held(read_model(path, also_check=plan_of))


def from_text(
    text: str | PathLike, data: Any, target: Any, *, sample_weight: Any = None, exposure: Any = None, **options: Any
) -> DecisionTree:
    """Read a tree that a person wrote, given as text or as a file, and fill in its statistics from the data.

    The options are those of `fit` that say how the table is read, and `criterion`.
    """
    refuse_unknown(options, ("task", "criterion", "ignore", "categorical", "ordered", *READING))
    keywords = {**options, "sample_weight": sample_weight, "exposure": exposure, "start": text or ""}
    check_monotonic(tree := with_given_tree(data, target, keywords)[1].start)
    return DecisionTree(tree)


def from_sklearn(model: Any) -> DecisionTree:
    """A fitted scikit-learn tree as one of ours, with the same predictions."""
    return DecisionTree(imported(model))
