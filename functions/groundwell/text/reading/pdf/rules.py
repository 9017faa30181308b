"""The straight lines drawn on a PDF page, which rule its tables and strike out its words."""

from collections.abc import Iterator
from ctypes import c_float, c_int
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.text.reading.pdf.geometry import Box, View

TOLERANCE = 2.5
"""Points. Lines this close together are one line, and a filled shape this thin is a line."""

# Anything larger is a drawing, such as a map, and would take long to follow.
_MOST_OBJECTS = 20_000
_MOST_SEGMENTS = 1000
_MOST_RULES = 400


class Rule(NamedTuple):
    position: float
    start: float
    end: float

    def covers(self, place: float) -> bool:
        return self.start - TOLERANCE <= place <= self.end + TOLERANCE


@dataclass(frozen=True)
class Rules:
    horizontal: list[Rule]
    vertical: list[Rule]


def find_rules(page: pdfium.PdfPage, view: View) -> Rules:
    horizontal, vertical = [], []
    handle = page.raw
    count = raw.FPDFPage_CountObjects(handle)
    objects = (raw.FPDFPage_GetObject(handle, i) for i in range(min(count, _MOST_OBJECTS)))
    for left, top, right, bottom in _edges(objects, pdfium.PdfMatrix(), view):
        if bottom - top <= TOLERANCE < right - left:
            horizontal.append(Rule((top + bottom) / 2, left, right))
        elif right - left <= TOLERANCE < bottom - top:
            vertical.append(Rule((left + right) / 2, top, bottom))
    rules = Rules(_joined(horizontal), _joined(vertical))
    return rules if len(rules.horizontal) + len(rules.vertical) <= _MOST_RULES else Rules([], [])


def _edges(objects: Iterator[Any], outer: pdfium.PdfMatrix, view: View) -> Iterator[Box]:
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind not in {raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM}:
            continue
        own = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(item, own)
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield from _path_edges(item, matrix, view)
        elif (count := raw.FPDFFormObj_CountObjects(item)) <= _MOST_OBJECTS:
            inner = (raw.FPDFFormObj_GetObject(item, index) for index in range(count))
            yield from _edges(inner, matrix, view)


def _path_edges(path: Any, matrix: pdfium.PdfMatrix, view: View) -> Iterator[Box]:
    """The box around each stroked segment, or around each filled shape."""
    count = raw.FPDFPath_CountSegments(path)
    fill, stroke, x, y = c_int(), c_int(), c_float(), c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    shapes: list[list[tuple[float, float]]] = []
    for index in range(count if count <= _MOST_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and not stroke:
            return
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in shapes:
        if stroke:
            yield from (view.box(*start, *end) for start, end in pairwise(points))
        else:
            xs, ys = zip(*points, strict=True)
            yield view.box(min(xs), min(ys), max(xs), max(ys))


def _joined(rules: list[Rule]) -> list[Rule]:
    """Many programs draw a table's lines cell by cell."""
    aligned: list[Rule] = []
    for rule in sorted(rules):
        is_same = aligned and rule.position - aligned[-1].position <= TOLERANCE
        aligned.append(rule._replace(position=aligned[-1].position) if is_same else rule)
    joined: list[Rule] = []
    for rule in sorted(aligned):
        if joined and joined[-1].position == rule.position and joined[-1].covers(rule.start):
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, rule.end))
        else:
            joined.append(rule)
    return joined
