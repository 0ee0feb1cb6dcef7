"""Colours that colour-blind readers can tell apart. Every leaf also names its class in words."""

from typing import Any

import numpy as np

from hornbeam.kernels.records import Array
from hornbeam.tree.tree import Tree
from hornbeam.tree.wording import counted

INK, MUTED, RULE, PAPER, GREY = "#1c2530", "#5b6775", "#c9d0d8", "#ffffff", "#a9b1ba"

# Okabe and Ito's hues, and a violet. Further classes take them lighter or darker, since lightness survives every
# kind of colour blindness.
HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#5b3f99", "#d9c826")
_SHADES = ((PAPER, 0.0), ("#000000", 0.42), (PAPER, 0.55), ("#6b6b6b", 0.55))
_RAMP = ("#f3cf4e", "#86c377", "#2fa198", "#2a6ca3", "#3b2f80")  # ever darker


def mixed(colour: str, other: str, share: float) -> str:
    """A colour that is `share` of the way to another."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + share * (b - a)) for a, b in pairs).hex()


def ramp(share: float) -> str:
    place = min(max(share, 0), 1) * (len(_RAMP) - 1)
    below = min(int(place), len(_RAMP) - 2)
    return mixed(_RAMP[below], _RAMP[below + 1], place - below)


def confusion_colour(share: float, is_right: bool) -> str:
    """For a cell with this share of its true class's rows. Dark text stays legible on it."""
    return mixed("#f7f8fa", "#56b4e9" if is_right else "#f08a3c", share**0.6)


class Palette:
    """A colour for each class, or in regression for each value of the first target."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        colours = [mixed(hue, *shade) for shade in _SHADES for hue in HUES]
        self.named: list[int] = np.sort(np.argsort(-tree.counts[0], kind="stable")[: len(colours)]).tolist()
        self.classes = [GREY] * tree.schema.n_classes
        for index, colour in zip(self.named, colours, strict=False):
            self.classes[index] = colour
        self.low, self.high = 0.0, 0.0
        if not tree.is_classifier:  # a few extreme rows must not use up the scale
            values = tree.plain.values[tree.nodes["weight"] >= tree.nodes["weight"][0] / 100, 0]
            self.low, self.high = float(values.min()), float(values.max())

    def legend(self) -> list[tuple[str, str]]:
        """The classes' names and colours."""
        entries = [(str(self.tree.schema.target.classes[index]), self.classes[index]) for index in self.named]
        others = len(self.classes) - len(entries)
        return entries + [(counted(others, "other"), GREY)] * bool(others)

    def of_value(self, value: float) -> str:
        return ramp((value - self.low) / (self.high - self.low) if self.high > self.low else 0.5)

    def of_decision(self, decision: Any) -> str:
        return self.classes[int(decision)] if self.tree.is_classifier else self.of_value(np.ravel(decision)[0])

    def of_node(self, node: int) -> str:
        """With linear leaves, that of the node's training rows: their mean, or a blend of their classes."""
        plain = self.tree.plain
        if self.tree.formulas and plain.is_classifier:
            return mixed(self.classes[0], self.classes[1], float(plain.values[node, 1]))
        return self.of_decision(plain.decisions[node])

    def stripes(self, counts: Array, least: float) -> list[tuple[str, float]]:
        """The classes' colours and shares. Those of a share under `least` are grey, together and last."""
        if not (total := counts.sum()):
            return []
        shares = counts / total
        seen = [index for index in self.named if shares[index] >= least]
        stripes = [(self.classes[index], float(shares[index])) for index in seen]
        rest = 1 - sum(share for _, share in stripes)
        if rest >= least or not stripes:
            return [*stripes, (GREY, rest)]
        return [(colour, share / (1 - rest)) for colour, share in stripes]
