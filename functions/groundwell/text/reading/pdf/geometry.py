"""Places on a PDF page, in points from the top left corner of the page as it is displayed."""

from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2 as pdfium


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True)
class Span:
    """Words on one baseline, with no wide gap or ruled line between them."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


Row = list[Span]
"""Spans that were drawn one after another on the same baseline."""


class View:
    """Converts from a page's own coordinates, which grow upwards and ignore its rotation."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        left, bottom, right, top = page.get_bbox()
        rotation = page.get_rotation()
        self.height: float = right - left if rotation in {90, 270} else top - bottom
        self._matrix: tuple[float, ...] = {
            90: (0, 1, -bottom, 1, 0, -left),
            180: (-1, 0, right, 0, 1, -bottom),
            270: (0, -1, top, -1, 0, right),
        }.get(rotation, (1, 0, -left, 0, -1, top))

    def point(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self._matrix
        return a * x + b * y + c, d * x + e * y + f

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        (left, top), (right, bottom) = self.point(x0, y0), self.point(x1, y1)
        return Box(min(left, right), min(top, bottom), max(left, right), max(top, bottom))

    def is_rightwards(self, x: float, y: float) -> bool:
        """Whether this direction is that of upright text."""
        a, b, _, d, e, _ = self._matrix
        return abs(d * x + e * y) < 0.05 * (a * x + b * y)
