"""The lines of a PDF, with their places on the page. `pdf_layout` makes paragraphs of them."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.errors import UnreadableDocumentError
from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder, name_numbers
from groundwell.text.reading.limits import damaged, password_protected
from groundwell.text.reading.pdf_layout import Line, add_pages, without_running_lines

_OCR_HINT = "Run text recognition (OCR) on it, for example with ocrmypdf."
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd-\uffff]")


def read_pdf(data: bytes, builder: Builder) -> None:
    with closing(_open(data)) as pdf:
        builder.limits.check("max_pdf_pages", "The number of pages", len(pdf))
        pdf.init_forms()
        pages = without_running_lines([_page_lines(pdf, index) for index in range(len(pdf))])
        bookmarks = dict(_bookmarks(pdf))
    if empty := [number for number, lines in enumerate(pages, 1) if not lines]:
        reason = f"There is no text on {name_numbers('page', empty)}"
        if len(empty) == len(pages):
            raise UnreadableDocumentError(f"{reason}; the PDF may be a scan.", _OCR_HINT)
        builder.note(f"{reason}; a scanned page needs text recognition (OCR).")
    add_pages(pages, bookmarks, builder)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise password_protected("PDF") from None
        raise damaged("PDF") from None


def _page_lines(pdf: pdfium.PdfDocument, index: int) -> list[Line]:
    try:
        if pdf.get_formtype() != raw.FORMTYPE_NONE:
            # What was typed into a form becomes page text only when the page is flattened.
            with closing(pdf[index]) as page:
                page.flatten()
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            return list(_lines(page, text))
    except pdfium.PdfiumError:
        return []


def _lines(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Line]:
    content = text.get_text_range(errors="replace")
    # A font with no map to Unicode yields noise, which is no better than a scan.
    if 2 * len(_UNMAPPED.findall(content)) > len("".join(content.split())):
        return
    left, bottom, right, top = page.get_bbox()
    rotation = page.get_rotation()
    position = 0
    for source in content.split("\n"):
        indent = len(source) - len(source.lstrip())
        if words := _words(source, position, text):
            first = raw.FPDFText_GetCharIndexFromTextIndex(text, position + indent)
            x0, y0, x1, y1 = text.get_charbox(max(first, 0), loose=True)
            if rotation in {90, 270}:
                depth, extent = (x0 + x1) / 2 - left, right - left
            else:
                depth, extent = top - (y0 + y1) / 2, top - bottom
            depth = extent - depth if rotation >= 180 else depth
            yield Line(words, depth, extent, _font_size(text, max(first, 0)))
        position += _utf16_length(source) + 1


def _words(line: str, position: int, text: pdfium.PdfTextPage) -> str:
    def replacement(unmapped: re.Match[str]) -> str:
        # PDFium joins a word that is hyphenated across lines, and leaves a mark in between.
        offset = position + _utf16_length(line[: unmapped.start()])
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, offset)
        return "" if raw.FPDFText_IsHyphen(text, index) == 1 else " "

    words = _UNMAPPED.sub(replacement, line).replace("\xad", "")
    return one_line(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), words))


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _font_size(text: pdfium.PdfTextPage, index: int) -> float:
    """Many programs set every font at size 1 and scale it."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    return round(float(raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)), 1)


def _bookmarks(pdf: pdfium.PdfDocument) -> Iterator[tuple[tuple[int, str], int]]:
    """The level of each bookmark, by its page number and title."""
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        if target and (index := target.get_index()) is not None:
            yield (index + 1, one_line(bookmark.get_title())), bookmark.level + 1
