"""Every loss, by name. To add one, write its file and list it here."""

from hornbeam.losses.absolute_error import ABSOLUTE_ERROR
from hornbeam.losses.classes import ENTROPY, GINI, MISCLASSIFICATION
from hornbeam.losses.poisson import POISSON
from hornbeam.losses.squared_error import SQUARED_ERROR

LOSSES = {loss.name: loss for loss in (GINI, ENTROPY, MISCLASSIFICATION, SQUARED_ERROR, POISSON, ABSOLUTE_ERROR)}
CODES = {name: code for code, name in enumerate(LOSSES)}  # by which the kernels know them
USUAL = {"classification": GINI.name, "regression": SQUARED_ERROR.name}
