"""The settings that boosting takes where none are given."""

import math

from hornbeam.data.table import Table
from hornbeam.learn.boosting.booster import Recipe
from hornbeam.learn.plan import Plan

_AMPLE_ROWS, _LEAST_SHARE = 100_000, 0.2  # to grow one tree on: more rows cost time and change little
_RANDOM_CUTS = 2


def _drawing(recipe: Recipe, n_rows: int) -> Recipe:
    share = max(_AMPLE_ROWS / n_rows, _LEAST_SHARE)
    return recipe._replace(subsample=share, by_gradient=True) if share < recipe.subsample else recipe


def customary_recipe(table: Table) -> Recipe:
    """What scikit-learn and LightGBM take, so that a given number of rounds means what it does there."""
    return _drawing(Recipe(0.1, 31, min(20, max(table.n_rows // 10, 1)), None, 0.0, 1.0, 0, False), table.n_rows)


def own_recipe(table: Table) -> Recipe:
    """Many short steps by trees that differ at random, which averages out noise. More rows bear more of both."""
    n_columns, size = len(table.schema.columns), (table.n_rows / 1000) ** (1 / 3)
    recipe = Recipe(
        learning_rate=round(min(max(0.04 * size, 0.03), 0.15), 2),
        max_leaf_nodes=min(max(round(16 * size), 8), 64),
        min_samples_leaf=3 if table.n_rows >= 30 else 1,
        max_features=max(math.ceil(n_columns / 3), 4),
        l2_regularization=3.0 * _unit_of_hessians(table),
        subsample=0.8,
        n_cuts=_RANDOM_CUTS,
        by_gradient=False,
    )
    return _drawing(recipe, table.n_rows)


def _unit_of_hessians(table: Table) -> float:
    """A row's weight; or one event, where the weights are an exposure, whose unit the rates cancel."""
    is_exposure = table.schema.exposure and not table.schema.weighs_exposure
    return 1.0 if table.weights is None or is_exposure else float(table.weights.mean())


def recipe_for(table: Table, plan: Plan) -> Recipe:
    given = plan.given or {}
    changes = {name: given[name] for name in Recipe._fields if name in given}
    if "subsample" in given:
        changes["by_gradient"] = False
    if "splitter" in given:
        changes["n_cuts"] = _RANDOM_CUTS * (plan.splitter == "random")
    return (own_recipe(table) if plan.n_estimators is None else customary_recipe(table))._replace(**changes)
