"""Evaluations as users hold them: the measures, and their text."""

from hornbeam.explain import cross_validation, evaluation
from hornbeam.show.evaluation_text import evaluation_text


class Evaluation(evaluation.Evaluation):
    """Measures of a model's answers, with those of no model in `baseline`."""

    def __repr__(self) -> str:
        return evaluation_text(self)


class CrossValidation(Evaluation, cross_validation.CrossValidation):
    """The measures of all held-out predictions together, with each fold's score and size."""
