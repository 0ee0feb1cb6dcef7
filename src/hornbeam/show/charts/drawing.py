"""The tree's picture as a figure."""

from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from hornbeam.show.charts.frame import Chart, styled
from hornbeam.show.picture.layout import Picture
from hornbeam.show.picture.marks import Band, Box, Text

_INCH = 96  # pixels
_CURVE = [Path.CURVE4] * 3
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def _outline(mark: Band | Box) -> Path:
    if isinstance(mark, Box):
        return BoxStyle.Round(pad=0, rounding_size=mark.radius)(mark.x, mark.y, mark.width, mark.height, 1)
    corners = [(mark.reach, mark.upper[-1][1]), (mark.reach, mark.lower[0][1])]
    codes = [Path.MOVETO, *_CURVE, *[Path.LINETO] * 3, *_CURVE, Path.CLOSEPOLY]
    return Path([*mark.upper, *corners, *mark.lower, mark.upper[0]], codes)


def tree_chart(picture: Picture) -> Figure:
    with styled():
        figure = Chart((picture.width / _INCH, picture.height / _INCH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
        axes.set_axis_off()
        paths, fills, outlines = [], [], []
        for x, y, marks, _ in picture.groups:
            for mark in marks:
                if isinstance(mark, Text):
                    font = {"size": mark.size * 72 / _INCH, "weight": "bold" if mark.bold else "normal"}
                    axes.text(x + mark.x, y + mark.y, mark.text, font, color=mark.fill, ha=_ALIGNMENTS[mark.anchor])
                else:
                    paths.append(_outline(mark).transformed(Affine2D().translate(x, y)))
                    fills.append(mark.fill)
                    outlines.append(isinstance(mark, Box) and mark.outline or "none")
        axes.add_collection(PathCollection(paths, facecolors=fills, edgecolors=outlines, linewidths=0.75), False)
    return figure
