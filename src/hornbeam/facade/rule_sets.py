"""The rules that `DecisionTree.rules` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.data.table import Table
from hornbeam.errors import ModelError, OptionError
from hornbeam.explain import evaluation
from hornbeam.explain.rule_list import OrderedRules, ordered_rules
from hornbeam.explain.rules import Clause, is_weighted, leaf_clauses, leaf_probabilities, leaf_scores, scores_centres
from hornbeam.facade.results import Evaluation
from hornbeam.kernels.records import Array
from hornbeam.learn.editing.edits import teaching
from hornbeam.losses.squared_error import SQUARED_ERROR
from hornbeam.show.formula_text import formula_text, reading_lines
from hornbeam.show.outcomes import WEIGHTED, caveats, count_texts, decision_text, error_text, targets_text, weight_text
from hornbeam.show.rule_text import RuleWriter
from hornbeam.tree.routing import predictions_of, values_of
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted, share_text

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Rule:
    id: int  # the leaf's node, or the rule's place in a simplified list, from 1
    conditions: tuple[str, ...]  # one for each column
    prediction: Any  # None where the leaf is linear
    rows: float
    accuracy: float | None  # on those rows
    rmse: float | None  # under squared error, of one target
    error: float | None  # in any regression: the RMSE, the MAE or the mean deviance
    exposure: float | None  # of those rows
    formula: str | None  # of a linear leaf, with all the terms that hold for it
    _text: str = field(repr=False)
    _clauses: list[Clause] = field(repr=False, compare=False)
    _source: Tree = field(repr=False, compare=False)

    def matches(self, data: Any, **reading: Any) -> Array:
        """Whether each row meets all the conditions."""
        from hornbeam.data.inputs import matching_table

        features = matching_table(data, self._source.schema, columns=self._source.used_columns, **reading).features
        return np.all([np.ones(features.n_rows, bool), *(clause.passes(features) for clause in self._clauses)], axis=0)

    def __str__(self) -> str:
        return self._text


class Rules(Sequence[Rule]):
    """A rule for each leaf."""

    def __init__(self, tree: Tree, table: Table | None = None) -> None:
        self._source = tree
        self._fill(dict(leaf_clauses(tree)), tree, table)

    def _fill(self, premises: dict[int, list[Clause]], scored: Tree, table: Table | None) -> None:
        """`premises` are by the leaves of `scored`."""
        self._scored, self._rules, self._decisions = scored, [], scored.plain.decisions.tolist()
        self._caveats = [note for note in caveats(scored) if note != WEIGHTED or table is None]
        self._caveats += _measure_notes(scored, table is None) + reading_lines(scored, whole=True)
        writer, classifies, schema = RuleWriter(self._source.schema), scored.is_classifier, scored.schema
        counts, totals, means = leaf_scores(scored, table)
        rows, scores, predictions = (a.tolist() for a in (counts, scored.loss.measure(means), scored.plain.predictions))
        exposures = totals.tolist() if schema.exposure else [None] * len(rows)
        has_rmse = scored.loss is SQUARED_ERROR and not schema.more_targets
        for leaf, clauses in premises.items():
            score = None if math.isnan(scores[leaf]) else scores[leaf]
            conditions, text = tuple(writer.conditions(clauses)), self._sentence(writer, leaf, clauses)
            accuracy, error = (score, None) if classifies else (None, score)
            figures = rows[leaf], accuracy, error if has_rmse else None, error, exposures[leaf]
            prediction, formula = (None, self._outcome(leaf)) if scored.formulas else (predictions[leaf], None)
            self._rules.append(Rule(leaf, conditions, prediction, *figures, formula, text, clauses, self._source))

    def _outcome(self, leaf: int) -> str:
        tree = self._scored
        return formula_text(tree, leaf, whole=True) if tree.formulas else decision_text(tree, self._decisions[leaf])

    def _sentence(self, writer: RuleWriter, leaf: int, clauses: list[Clause]) -> str:
        outcome = self._outcome(leaf)
        return (
            f"if {writer.premise(clauses)} then {outcome}"
            if clauses
            else f"{'otherwise' if leaf else 'always'} {outcome}"
        )

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, index: Any) -> Any:
        return self._rules[index]

    @property
    def n_conditions(self) -> int:
        """In all the rules together. A range or a list of levels counts once."""
        return sum(len(rule.conditions) for rule in self._rules)

    def _sentences(self, full: bool) -> list[str]:
        writer = RuleWriter(self._source.schema, full)
        return [self._sentence(writer, rule.id, rule._clauses) if full else str(rule) for rule in self._rules]

    def to_frame(self, full: bool = False) -> "pl.DataFrame":
        import polars as pl

        writer, measure = RuleWriter(self._source.schema, full), self._scored.loss.measure_name.lower()
        outcome = "formula" if self._scored.formulas else "prediction"
        columns = {
            "id": [rule.id for rule in self._rules],
            "conditions": [writer.premise(rule._clauses) for rule in self._rules],
            outcome: [getattr(rule, outcome) for rule in self._rules],
            "rows": [rule.rows for rule in self._rules],
            **({"exposure": [rule.exposure for rule in self._rules]} if self._scored.schema.exposure else {}),
            measure: [rule.accuracy if rule.error is None else rule.error for rule in self._rules],
        }
        return pl.DataFrame(columns, schema_overrides={measure: pl.Float64}, strict=False)

    def _head(self) -> tuple[str, str, str]:
        """How the rules are read, the title of their ids, and the mark before each."""
        return "one for each leaf", "leaf", "#"

    def to_text(self, full: bool = False) -> str:
        """With `full`, the conditions spell out every level, blank and surrogate."""
        tree, (reading, title, mark) = self._scored, self._head()
        cells = [[title, "rows", *["exposure"] * bool(tree.schema.exposure), tree.loss.measure_name]]
        for rule, rows in zip(self._rules, count_texts(rule.rows for rule in self._rules), strict=True):
            score = "" if rule.error is None else error_text(tree, rule.error)
            score = score if rule.accuracy is None else share_text(rule.accuracy)
            cells.append(
                [f"{mark}{rule.id}", rows, *([] if rule.exposure is None else [weight_text(rule.exposure)]), score]
            )
        is_adjusted = tree.policy.shrink or tree.policy.class_scale or self._source.policy.directions
        if tree.is_classifier and not tree.formulas and (is_adjusted or is_weighted(tree)):
            probabilities = map(share_text, leaf_probabilities(tree)[[rule.id for rule in self._rules]].tolist())
            cells = [[*row, cell] for row, cell in zip(cells, ["probability", *probabilities], strict=True)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([*map(str.rjust, row, widths), sentence]).rstrip()
            for row, sentence in zip(cells, ["", *self._sentences(full)], strict=True)
        ]
        size = f"{counted(len(self), 'rule')} for {targets_text(tree)}"
        head = f"{size}, with {counted(self.n_conditions, 'condition')}: {reading}"
        return "\n".join([head, *self._caveats, "", *lines])

    def __repr__(self) -> str:
        return self.to_text()


class RuleList(Rules):
    """Rules in order: the first that a row meets decides, and the last is the default. It predicts as a tree does."""

    def __init__(self, tree: Tree, ordered: OrderedRules) -> None:
        self._source, self._ordered = tree, ordered
        self._needed = sorted({source for index in ordered.tested_columns for source in tree.schema.sources(index)})
        leaves = np.flatnonzero(ordered.stump.is_leaf).tolist()
        self._fill(dict(zip(leaves, ordered.premises, strict=True)), ordered.stump, None)

    def _head(self) -> tuple[str, str, str]:
        return "the first that a row meets decides", "rule", ""

    @property
    def classes(self) -> list[Any]:
        return self._source.schema.target.class_array().tolist()

    def _table(self, data: Any, **reading: Any) -> Table:
        from hornbeam.data.inputs import matching_table

        return self._ordered.numbered(matching_table(data, self._source.schema, columns=self._needed, **reading))

    def _labelled(self, data: Any, y: Any, **reading: Any) -> Table:
        from hornbeam.data.inputs import labelled_table

        return self._ordered.numbered(labelled_table(data, self._source.schema, y, columns=self._needed, **reading))

    def predict(self, data: Any, **reading: Any) -> Array:
        """Each row's label or value."""
        return predictions_of(self._scored, self._table(data, **reading).features)

    def predict_proba(self, data: Any, **reading: Any) -> Array:
        """Each row's probability of each of `classes`, from the rows that its rule decided when the list was made."""
        if not self._scored.is_classifier:
            raise ModelError("Regression rules have no probabilities. Use predict.")
        return values_of(self._scored, self._table(data, **reading).features)

    def apply(self, data: Any, **reading: Any) -> Array:
        """The id of the rule that decides each row."""
        return self._table(data, **reading).features.column(0).astype(np.intp) + self._rules[0].id

    def score(self, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any) -> float:
        """Accuracy, R² or D², against `y` or else the data's own target column."""
        return evaluation.score(self._scored, self._labelled(data, y, sample_weight=sample_weight, **reading))

    def evaluate(self, data: Any, y: Any = None, *, sample_weight: Any = None, **reading: Any) -> Evaluation:
        """The measures of `DecisionTree.evaluate`."""
        table = self._labelled(data, y, sample_weight=sample_weight, **reading)
        return Evaluation(**vars(evaluation.evaluate(self._scored, table)))


def _measure_notes(tree: Tree, in_training: bool) -> list[str]:
    loss, scaled = tree.loss, ", each in units of its standard deviation" * bool(tree.policy.target_weights)
    if tree.schema.more_targets:
        return [f"The {loss.measure_name} is of all the targets together{scaled}."]
    if in_training and scores_centres(tree):
        return [f"The {loss.measure_name} is about each {loss.centre_name}, and not about the prediction."]
    return []


def rules_of(tree: Tree, table: Table | None, simplify: bool) -> Rules:
    if not simplify:
        return Rules(tree, table)
    if table is None:
        raise OptionError("Simplifying needs the data that the tree was fitted on.")
    return RuleList(tree, ordered_rules(tree, teaching(tree, table)))
