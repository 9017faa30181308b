"""What was added on top of a PDF page: form values, typed notes, strike-outs, files, comments."""

import math
from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.text.labels import one_line
from groundwell.text.reading.ole_objects import File
from groundwell.text.reading.pdf.geometry import Box, Row, Span, View
from groundwell.text.reading.pdf.rules import Rule
from groundwell.text.reading.runs import TICKED, UNTICKED

_TICK_BOXES = frozenset({raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON})
_CHOICES = frozenset({raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX})
_VALUE_SIZE = 10


@dataclass
class Annotations:
    values: list[tuple[Box, str]] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    has_comments: bool = False


def read_annotations(page: pdfium.PdfPage, view: View) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, area = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind, value = raw.FPDFAnnot_GetSubtype(annotation), ""
        contents = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            value = _field_value(page.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            value = contents
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            if attached := raw.FPDFAnnot_GetFileAttachment(annotation):
                found.files.append(attached_file(pdfium.PdfAttachment(attached, page.pdf)))
        elif contents and kind != raw.FPDF_ANNOT_LINK:
            found.has_comments = True
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.strikes += _strikes(annotation, view)
        if value and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            raw.FPDFAnnot_GetRect(annotation, area)
            found.values.append((view.box(area.left, area.top, area.right, area.bottom), value))
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def attached_file(attachment: pdfium.PdfAttachment) -> File:
    """An attachment's name and content. The content is empty if the PDF only links to the file."""
    try:
        return attachment.get_name(), bytes(attachment.get_data())
    except pdfium.PdfiumError:
        return attachment.get_name(), b""


def add_values(rows: list[Row], values: list[tuple[Box, str]]) -> None:
    """Insert each form value after its nearest label.

    A tick box goes on the side where it is drawn.
    """
    labels = [span for row in rows for span in row]
    for box, value in values:
        is_tick = value in {TICKED, UNTICKED}
        distances = [_distance(span, box, is_tick) for span in labels]
        if min(distances, default=math.inf) == math.inf:
            place = sum(row[0].baseline < box.bottom for row in rows)
            rows.insert(place, [Span(value, box.left, box.right, box.bottom, _VALUE_SIZE)])
            continue
        label = labels[distances.index(min(distances))]
        is_before = is_tick and box.left < label.left
        label.text = f"{value} {label.text}" if is_before else f"{label.text} {value}"


def _distance(label: Span, box: Box, is_tick: bool) -> float:
    if box.top < label.baseline - label.size / 3 < box.bottom:
        if label.left < box.left:
            # Divide the distance by 10 for a label to the left of a text field, since those can be
            # far away.
            return max(box.left - label.right, 0) / (1 if is_tick else 10)
        return max(label.left - box.right, 0) if is_tick or label.left < box.right else math.inf
    is_above = label.baseline < box.bottom and label.left < box.right and box.left < label.right
    return box.top - label.baseline + label.size * (1 + 4 * is_tick) if is_above else math.inf


def _field_value(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICK_BOXES:
        return TICKED if raw.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    if kind in _CHOICES:
        chosen = [
            _string(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
            for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
        ]
        if chosen:
            return ", ".join(chosen)
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _strikes(annotation: Any, view: View) -> list[Rule]:
    strikes, corners = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs = corners.x1, corners.x2, corners.x3, corners.x4
        ys = corners.y1, corners.y2, corners.y3, corners.y4
        box = view.box(min(xs), min(ys), max(xs), max(ys))
        strikes.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
    return strikes


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a PDFium string getter twice: once for the size, and once to fill a UTF-16 buffer."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return one_line(buffer.raw[:-2].decode("utf-16-le", "replace"))
