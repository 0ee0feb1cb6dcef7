"""What a picture is made of, in pixels with y pointing down, and how much room its text takes."""

import re
import unicodedata
from functools import cache
from typing import Literal, NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str = ""
    radius: float = 0


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float
    fill: str
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"


class Band(NamedTuple):
    """The area between two cubic curves, the first drawn rightward and the second back."""

    upper: tuple[Point, Point, Point, Point]
    lower: tuple[Point, Point, Point, Point]
    reach: float  # where the straight run that follows the curves ends
    fill: str


Mark = Box | Text | Band


class Group(NamedTuple):
    """Marks that are placed together."""

    x: float
    y: float
    marks: list[Mark]
    tip: str = ""  # shown under the pointer


# In ems, for a wide sans-serif face: the reader's font is unknown, and a narrower one only leaves more room.
_EMS = {
    0.32: " ',./:;IJ\\ijl|·",
    0.4: "!()-[]frt",
    0.53: '"*?_`csz',
    0.7: "ABCKNRUVXZ",
    0.8: "#&+<=>DGHOQ^w~≤≥≠",
    0.97: "%@MWm…",
}


@cache
def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    return next((ems for ems, characters in _EMS.items() if character in characters), 0.635)


def text_width(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_ems, text)) * size * (1.12 if bold else 1)


def printable(text: str) -> str:
    """Text that XML and fonts can hold, on one line."""
    return text if text.isprintable() else "".join(c if c.isprintable() or c == "\xa0" else " " for c in text)


def clipped(text: str, width: float, size: float, bold: bool = False) -> str:
    """Text that fits, if need be without its middle, since long names often differ only at the end."""
    text = printable(text)
    if text_width(text[:400], size, bold) <= width:
        return text
    for kept in range(min(len(text), int(width / size * 3)), 0, -1):
        short = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
        if text_width(short, size, bold) <= width:
            return short
    return "…"


def wrapped(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Lines that fit, broken between words where they can be."""
    lines = [""]
    for word in re.findall(r"[^ ]+ *", printable(text[:400])):
        too_long = text_width(word.rstrip(), size, bold) > width
        for piece in re.findall(r"[^_-]{0,16}[_-] *|[^_-]{1,8}", word) if too_long else [word]:
            if lines[-1] and text_width((lines[-1] + piece).rstrip(), size, bold) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]
