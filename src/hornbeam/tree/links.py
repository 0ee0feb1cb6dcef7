"""What turns margins, which are sums of trees or of terms, into values."""

from typing import Literal

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.losses.loss import Loss

Link = Literal["identity", "log", "logit", "softmax"]


def link_of(loss: Loss, n_classes: int) -> Link:
    if n_classes:
        return "logit" if n_classes == 2 else "softmax"
    return "log" if loss.needs_positive else "identity"


def linked(margins: Array, link: Link) -> Array:
    """From rows x margins to rows x outputs."""
    if link in ("identity", "log"):
        return np.exp(margins) if link == "log" else margins
    if link == "logit":
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(margins * (1.0, -1.0)))
    powers = np.exp(margins - margins.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
