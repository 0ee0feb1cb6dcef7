"""Marks as SVG. It has no ids, styles or scripts, so any number of pictures can share a page."""

from html import escape
from itertools import groupby

from hornbeam.show.picture.layout import Picture
from hornbeam.show.picture.marks import Band, Box, Group, Mark, Point, Text, printable
from hornbeam.show.picture.palette import PAPER

FONTS = "-apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, 'DejaVu Sans Condensed', sans-serif"


def _n(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")


def _curve(points: tuple[Point, ...]) -> str:
    start, *rest = (f"{_n(x)} {_n(y)}" for x, y in points)
    return f"{start}C{' '.join(rest)}"


def _element(mark: Mark) -> str:
    if isinstance(mark, Band):
        path = f"M{_curve(mark.upper)}H{_n(mark.reach)}V{_n(mark.lower[0][1])}L{_curve(mark.lower)}Z"
        return f'<path d="{path}" fill="{mark.fill}"/>'
    place = f'x="{_n(mark.x)}" y="{_n(mark.y)}" fill="{mark.fill}"'
    if isinstance(mark, Text):
        weight = ' font-weight="600"' if mark.bold else ""
        anchor = f' text-anchor="{mark.anchor}"' if mark.anchor != "start" else ""
        return f'<text {place} font-size="{_n(mark.size)}"{weight}{anchor}>{escape(mark.text)}</text>'
    outline = f' stroke="{mark.outline}"' if mark.outline else ""
    return f'<rect {place} width="{_n(mark.width)}" height="{_n(mark.height)}" rx="{_n(mark.radius)}"{outline}/>'


def elements(marks: list[Mark]) -> str:
    """Neighbouring plain boxes of one colour become one path, which keeps histograms small."""
    parts = []
    for fill, run in groupby(marks, lambda m: m.fill if isinstance(m, Box) and not (m.outline or m.radius) else None):
        if fill:
            boxes = (box for box in run if isinstance(box, Box))
            path = "".join(f"M{_n(b.x)} {_n(b.y)}h{_n(b.width)}v{_n(b.height)}h{_n(-b.width)}z" for b in boxes)
            parts.append(f'<path d="{path}" fill="{fill}"/>')
        else:
            parts.extend(map(_element, run))
    return "".join(parts)


def _group(group: Group) -> str:
    tip = f"<title>{escape(printable(group.tip))}</title>" if group.tip else ""
    return f'<g transform="translate({_n(group.x)} {_n(group.y)})">{tip}{elements(group.marks)}</g>'


def svg_text(picture: Picture) -> str:
    width, height = round(picture.width), round(picture.height)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            f' font-family="{FONTS}" role="img" aria-label="{escape(printable(picture.title))}">',
            _element(Box(0, 0, width, height, PAPER, radius=8)),
            *map(_group, picture.groups),
            "</svg>\n",
        ]
    )
