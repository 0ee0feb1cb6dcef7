"""The settings that boosting takes where none are given."""

from hornbeam.data.table import Table
from hornbeam.learn.boosting.booster import Recipe
from hornbeam.learn.plan import Plan

_AMPLE_ROWS, _LEAST_SHARE = 100_000, 0.2  # that a tree is grown on; past that, more rows buy time and little else


def _customary(table: Table) -> Recipe:
    """What scikit-learn and LightGBM take, so that a given number of rounds means what it does there."""
    share = min(max(_AMPLE_ROWS / table.n_rows, _LEAST_SHARE), 1.0)
    return Recipe(0.1, 31, min(20, max(table.n_rows // 10, 1)), None, 0.0, share, 0, share < 1)


def _own(table: Table) -> list[Recipe]:
    return [Recipe(0.08, 16, 5, 0.5, 3.0, 0.8, 2, False)]


def recipes_for(table: Table, plan: Plan) -> list[Recipe]:
    """Those that validation is to choose among."""
    given = plan.given or {}
    changes = {name: given[name] for name in Recipe._fields if name in given}
    if "subsample" in given:
        changes["by_gradient"] = False
    if "splitter" in given:
        changes["n_cuts"] = 2 * (plan.splitter == "random")
    recipes = _own(table) if plan.n_estimators is None else [_customary(table)]
    return list(dict.fromkeys(recipe._replace(**changes) for recipe in recipes))
