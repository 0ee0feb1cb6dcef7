"""A whole fit of an ensemble. It screens the table, and is measured, as the default tree is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.data.table import Table
from hornbeam.kernels.records import Array
from hornbeam.learn.auto.default import dated_if_it_helps
from hornbeam.learn.auto.rare_levels import Recoder, common_schema
from hornbeam.learn.auto.screening import released, screened
from hornbeam.learn.auto.sizing import TEXTBOOK_ROWS
from hornbeam.learn.boosting.booster import Binned, Booster
from hornbeam.learn.boosting.recipes import recipe_for
from hornbeam.learn.boosting.validation import MOST_ROUNDS, Trial
from hornbeam.learn.classes import class_shares, class_weighted
from hornbeam.learn.ensembles.estimate import Scorer
from hornbeam.learn.ensembles.forest import Forester
from hornbeam.learn.fitting import with_options, without_dropped
from hornbeam.learn.options import Options
from hornbeam.learn.plan import Plan, resolve
from hornbeam.learn.policies import policy_of
from hornbeam.learn.problem import check_targets
from hornbeam.learn.statistics import lone_leaf, with_statistics
from hornbeam.learn.validation.folds import Fold
from hornbeam.learn.validation.relations import without_copies
from hornbeam.learn.validation.schemes import method_of, one_part, validation_folds
from hornbeam.notices import notice, progress
from hornbeam.tree.ensemble import TreeEnsemble
from hornbeam.tree.record import Estimate
from hornbeam.tree.tree import Tree

_UNVALIDATED_ROUNDS = 100
_ONE_FOLD_FROM = 50_000  # rows, a tenth of which are enough to hold out
_SCORED_ROWS = 20_000  # out of the bags, which give a standard error of a third of a point at most
_FOLD_TREES = 50  # more would add a tenth of a point to a forest's estimate


@dataclass(frozen=True)
class _Fit:
    table: Table
    plan: Plan
    baseline: Tree
    class_shares: Array | None
    respected: str  # what the folds keep together, as `Relations.method` says it

    def folds(self) -> list[Fold]:
        if self.plan.cv is None and self.table.n_rows >= _ONE_FOLD_FROM:
            return [one_part(self.table, self.plan.seed)]
        return validation_folds(self.table, self.plan)

    def scorer(self, folds: list[Fold]) -> Scorer:
        return Scorer(self.baseline, self.table, folds, self.class_shares)

    @property
    def is_measured(self) -> bool:
        return self.plan.cv is not None or self.table.n_rows >= TEXTBOOK_ROWS and not self.plan.holds_no_rows_out

    def recorded(self, estimate: Estimate | None, settings: dict[str, Any]) -> Tree:
        chosen = {name: value for name, value in settings.items() if name not in (self.plan.given or {})}
        return self.baseline.with_record(structs.replace(self.baseline.record, estimate=estimate, settings=chosen))


def _boosted(fit: _Fit) -> TreeEnsemble:
    table, plan, recipe = fit.table, fit.plan, recipe_for(fit.table, fit.plan)
    binned = Binned(table, plan, fit.baseline.policy, recipe.max_leaf_nodes)
    rounds, estimate = plan.n_estimators or _UNVALIDATED_ROUNDS, None
    if fit.is_measured:
        scorer = fit.scorer(folds := fit.folds())
        trial = Trial(binned, recipe, scorer, plan.n_estimators or MOST_ROUNDS)
        trial.look(rounds) if plan.n_estimators else trial.run()
        rounds, estimate = trial.best_rounds, trial.estimate(method_of(folds, table) + fit.respected)
        del trial  # which holds as much memory as the fit that follows, for each fold
    booster, trees = Booster(binned, recipe, binned.problem.threads), []
    with booster.helped():
        for tree in booster.trees(rounds):
            trees.append(tree)
            progress("Boosting", len(trees) / rounds / len(booster.base))
    base = booster.base
    if scale := fit.baseline.policy.class_scale:  # priors multiply the odds
        base = base + (np.diff(np.log(scale)) if binned.link == "logit" else np.log(scale))
    return TreeEnsemble(fit.recorded(estimate, recipe.settings), "boosting", tuple(trees), base)


def _forest(fit: _Fit) -> TreeEnsemble:
    table, n_trees, estimate = fit.table, fit.plan.n_estimators or 0, None
    plan = replace(fit.plan, max_features=fit.plan.max_features or ("sqrt" if table.schema.n_classes else 0.5))
    forester, everyone = Forester(table, plan, fit.baseline.policy), np.arange(table.n_rows)
    by_bags = fit.is_measured and bool(plan.bootstrap) and plan.cv is None and not fit.respected
    scored = np.sort(np.random.default_rng(plan.seed).permutation(everyone)[: _SCORED_ROWS * by_bags])
    trees, sums = forester.grow(everyone, n_trees, scored, "Growing the forest")
    if by_bags:
        folds, sums = [(everyone, scored[sums[:, -1] > 0])], sums[sums[:, -1] > 0]
        method = f"{len(sums):,} rows, each by the trees that did not draw it"
    elif fit.is_measured:
        folds = fit.folds()
        sums = np.vstack(
            [forester.grow(train, min(n_trees, _FOLD_TREES), rows, "Validating")[1] for train, rows in folds]
        )
        method = method_of(folds, table) + fit.respected
    if fit.is_measured:
        scorer, values = fit.scorer(folds), sums[:, :-1] / sums[:, -1:] / (fit.baseline.policy.class_scale or 1.0)
        estimate = scorer.estimate(scorer.losses(values), values, method)
    baseline = fit.recorded(estimate, {"max_features": plan.max_features})
    return TreeEnsemble(baseline, "forest", trees, np.zeros(table.schema.n_outputs))


def fit_ensemble(table: Table, options: Options) -> TreeEnsemble:
    table = without_dropped(table, plan := resolve(options, table.schema))
    check_targets(table, plan.loss)
    relations = screened(table, plan)[1]
    distinct = without_copies(relations)
    recoder = Recoder(distinct.schema, common_schema(distinct), pooled=True)
    natural = distinct if relations.originals is None else relations.table.take(relations.distinct)
    if distinct.n_rows < TEXTBOOK_ROWS and plan.cv is None and not plan.holds_no_rows_out:
        notice(f"With under {TEXTBOOK_ROWS} rows nothing can be validated, and no accuracy is claimed.")

    def attempt(rows: Table) -> TreeEnsemble:
        baseline = lone_leaf(rows, policy_of(plan, rows))
        fit = _Fit(rows, plan, baseline, class_shares(natural, rows, baseline.policy), relations.method)
        return _forest(fit) if plan.algorithm == "forest" else _boosted(fit)

    rows = class_weighted(recoder.table(distinct), plan)
    model = attempt(rows) if rows.times is None or rows.n_rows < TEXTBOOK_ROWS else dated_if_it_helps(attempt, rows)
    baseline = model.baseline
    if relations.originals is not None:
        baseline = with_statistics(baseline, class_weighted(relations.table, plan))
    return released(replace(model, baseline=with_options(baseline, plan, table)), relations, plan)
