"""The losses of classes."""

import math

from hornbeam.losses.loss import Loss, flat, squared

_LN2 = math.log(2)


def _bits(surplus: float, mean: float) -> float:
    """One class's term in the Kullback-Leibler divergence."""
    share = mean + surplus
    return share * math.log2(share / mean) if share > 0 and mean > 0 else 0.0


def _chi_squared(mean: float) -> float:
    """Summed over the classes, that divergence is never the less."""
    return 1 / (max(mean, 1e-300) * _LN2)


GINI = Loss(name="gini", task="classification", divergence=squared, curvature=flat, impurity_name="Gini")
ENTROPY = Loss(name="entropy", task="classification", divergence=_bits, curvature=_chi_squared, impurity_name="entropy")
# No sum over classes gives this one, so `search/gains.py` has its own lines for it. Surrogates and TAO use them too.
MISCLASSIFICATION = Loss(
    name="misclassification",
    task="classification",
    divergence=squared,
    curvature=flat,
    impurity_name="misclassification",
)
