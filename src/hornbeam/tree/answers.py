"""What a model says of some rows, whether it is one tree or many."""

from hornbeam.data.table import Features
from hornbeam.kernels.records import Array
from hornbeam.tree import linear, routing
from hornbeam.tree.ensemble import Model, TreeEnsemble
from hornbeam.tree.links import linked
from hornbeam.tree.margins import are_few, averaged
from hornbeam.tree.tree import Tree


def margins_of(ensemble: TreeEnsemble, features: Features) -> Array:
    """Rows x margins."""
    if ensemble.method == "boosting":
        return ensemble.adder.margins(features)
    if are_few(features) and ensemble.is_joinable:
        return ensemble.adder.margins(features) / len(ensemble.trees)
    return averaged(ensemble.trees, features)


def values_of(model: Model, features: Features) -> Array:
    """Each row's class probabilities, or a column for each numeric target."""
    if isinstance(model, Tree) and model.formulas:
        return linear.values_from(model, linear.margins_of(model, features))
    if isinstance(model, Tree):
        return routing.values_of(model, features)
    return linked(margins_of(model, features), model.link)


def decisions_of(model: Model, features: Features) -> Array:
    """Each row's class index, or in regression its prediction."""
    if isinstance(model, Tree) and model.formulas:
        return linear.decisions_from(model, linear.margins_of(model, features))
    if isinstance(model, Tree):
        return routing.decisions_of(model, features)
    values = values_of(model, features)
    if model.is_classifier:
        return model.baseline.decide(values)
    return values if model.schema.more_targets else values[:, 0]


def predictions_of(model: Model, features: Features) -> Array:
    """Each row's prediction, as the user's label or value."""
    if isinstance(model, Tree) and not model.formulas:
        return routing.predictions_of(model, features)
    decisions = decisions_of(model, features)
    return model.schema.target.class_array()[decisions] if model.is_classifier else decisions
