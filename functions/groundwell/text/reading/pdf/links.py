"""Writes the address of each link on a PDF page after the words that it covers."""

import re
from collections.abc import Iterator
from ctypes import create_string_buffer

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.text.labels import one_line
from groundwell.text.reading.pdf.geometry import Row, View
from groundwell.text.reading.runs import join_runs, link, shows_address


def add_links(rows: list[Row], text: pdfium.PdfTextPage, view: View) -> None:
    spans = [span for row in rows for span in row]
    # Keep only the last area of each address, since a link has one for each line that it covers.
    areas = dict(_links(text.page))
    printed = "".join(span.text for span in spans) if areas else ""
    for address, area in areas.items():
        box = view.box(area.left, area.top, area.right, area.bottom)
        covered = [
            span
            for span in spans
            if box.top < span.baseline - span.size / 3 < box.bottom
            and span.left < box.right
            and box.left < span.right
        ]
        if covered and not shows_address(printed, address):
            span = covered[-1]
            words = one_line(text.get_text_bounded(area.left, area.bottom, area.right, area.top))
            found = re.search(rf"{re.escape(words)}\w*", span.text) if words else None
            end = found.end() if found else len(span.text)
            span.text = join_runs([span.text[:end], address, span.text[end:]])


def _links(page: pdfium.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, area = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, area)
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        path = create_string_buffer(raw.FPDFAction_GetURIPath(page.pdf, action, None, 0) + 1)
        raw.FPDFAction_GetURIPath(page.pdf, action, path, len(path))
        raw.FPDFPage_CloseAnnot(annotation)
        if address := link(path.value.decode(errors="replace")):
            yield address, area
