"""What a tree remembers besides its nodes: how it turns counts into answers, and how it was fitted."""

from typing import Any

from msgspec import Struct

NO_ESTIMATE = "No estimate: the given splits may have seen these rows. To get one, evaluate the tree on other rows."


class Policy(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a node's statistics become probabilities and a decision."""

    shrink: float = 0.0  # the weight of imagined rows that pull a node's estimate toward its parent's
    class_scale: tuple[float, ...] = ()  # each class's prior over its share in training; empty for observed priors
    costs: tuple[tuple[float, ...], ...] = ()  # costs[true][predicted]; empty where every error costs one
    loss: str = ""  # that the impurities and centres are of; by default Gini or squared error
    target_weights: tuple[float, ...] = ()  # of each target's error; by default they are equal, and sum to 1
    directions: dict[int, int] = {}  # by column: 1 or -1, as the value or the second class's probability must go
    positive: int | None = None  # the class of interest, where it was named

    def weights_of(self, n_targets: int) -> tuple[float, ...]:
        return self.target_weights or (1 / n_targets,) * n_targets


class SizePoint(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One tree of the pruning sequence. Errors and `cp` are shares of the lone leaf's training error."""

    leaves: int
    cp: float
    error: float
    validated_error: float | None = None
    standard_error: float | None = None
    score: float | None = None  # on held-out rows, in the measure of the estimate


class Estimate(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, forbid_unknown_fields=True):
    """The accuracy, or R², to expect on new rows."""

    score: float
    standard_error: float
    baseline: float  # the same score with no tree
    method: str  # such as "5-fold cross-validation"
    auc: float | None = None  # for two classes
    ceiling: float | None = None  # the score of the default fit's boosted trees, on the same held-out rows
    ceiling_auc: float | None = None
    fidelity_to: str | None = None  # names the model that the tree imitates: its answers then stand for the truth


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    options: dict[str, Any] = {}  # the options that were given, as JSON values
    notes: tuple[str, ...] = ()  # the fit's notices and warnings
    sizes: tuple[SizePoint, ...] = ()  # smallest first; empty unless sizes were validated
    estimate: Estimate | None = None
    identifiers: tuple[str, ...] = ()  # the columns that were set aside because they name a row, or whom it is about
    target_limits: tuple[tuple[float, float], ...] = ()  # by target: training rows outside these were left out
    class_weights: tuple[float, ...] = ()  # what `class_weight` multiplied each class's rows by
    settings: dict[str, Any] = {}  # what the fit chose for itself, such as an ensemble's learning_rate, as JSON values
