"""The look that the charts share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hornbeam.data.schema import Column
from hornbeam.show.picture.captions import axis_caption
from hornbeam.show.picture.marks import clipped
from hornbeam.show.picture.palette import GREY, INK, MUTED
from hornbeam.tree.wording import OTHER_LEVELS

_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic")
_MOST_PIXELS = 40e6
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # or a level such as "$5 to $10" would be set as a formula
    "text.usetex": False,
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "axes.labelpad": 7,
    "legend.frameon": False,
}


class Chart(Figure):
    """A figure that a notebook shows even where pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", 100)


def rendered(figure: Figure, kind: str, dpi: float = 200) -> bytes:
    stream = BytesIO()
    figure.savefig(stream, format=kind, dpi=min(dpi, (_MOST_PIXELS / figure.get_size_inches().prod()) ** 0.5))
    return stream.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    installed = {font.name for font in fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]
    with matplotlib.rc_context(_STYLE | {"font.family": families}):
        yield


def short(text: object, width: float = 220) -> str:
    return clipped(str(text), width, 12)


@contextmanager
def panels(
    title: str, subtitle: str, size: tuple[float, float], down: int, across: int, **sharing: Any
) -> Iterator[list[Any]]:
    """The axes of a new figure, row by row."""
    with styled():
        figure = Chart(size, layout="constrained")
        top = 1 - (0.62 if subtitle else 0.4) / size[1]
        figure.set_layout_engine("constrained", rect=(0.01, 0.01, 0.98, top - 0.01))
        room = 72 * size[0] - 20
        figure.text(0.02, 1 - 0.3 / size[1], clipped(title, room, 12, True), size=12, weight="bold")
        figure.text(0.02, 1 - 0.52 / size[1], clipped(subtitle, room, 9), size=9, color=MUTED)
        yield list(figure.subplots(down, across, squeeze=False, **sharing).flat)


@contextmanager
def chart(title: str, subtitle: str = "", size: tuple[float, float] = (7.2, 4.4)) -> Iterator[Any]:
    """The axes of a new figure that has one panel."""
    with panels(title, subtitle, size, 1, 1) as (axes,):
        yield axes


def name_ticks(axis: Any, names: Sequence[object], width: float = 190, room: int = 56) -> None:
    """`room` is the characters that fit side by side along the axis."""
    labels = [short(name, width) for name in names]
    crowded = axis.axis_name == "x" and max(map(len, labels), default=0) * len(labels) > room
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(len(labels)), labels, color=INK, **slant)
    axis.set_tick_params(length=0)


def share_ticks(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 9):zg}%"))


def level_caption(column: Column, level: float) -> str:
    return "missing" if math.isnan(level) else column.levels[int(level)] if level >= 0 else OTHER_LEVELS


def value_ticks(axis: Any, column: Column, span: float) -> None:
    axis.set_label_text(short(column.name, 380))
    if column.kind != "number":
        axis.set_major_locator(MaxNLocator(5, integer=True))
        axis.set_major_formatter(FuncFormatter(lambda value, _: axis_caption(column, value, span)))
