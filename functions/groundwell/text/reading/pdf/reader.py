"""PDF files. Each page becomes lines and tables, and `layout` makes paragraphs of those."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.errors import UnreadableDocumentError
from groundwell.text.labels import one_line
from groundwell.text.reading.builder import COMMENTS_NOTE, Builder, name_numbers
from groundwell.text.reading.limits import damaged, password_protected
from groundwell.text.reading.ole_objects import File
from groundwell.text.reading.pdf.columns import by_column
from groundwell.text.reading.pdf.forms import add_values, attached_file, read_annotations
from groundwell.text.reading.pdf.geometry import Row, View
from groundwell.text.reading.pdf.layout import Line, Page, add_pages, without_running_lines
from groundwell.text.reading.pdf.links import add_links
from groundwell.text.reading.pdf.rules import Rule, Rules, find_rules
from groundwell.text.reading.pdf.tables import Table, with_tables
from groundwell.text.reading.pdf.text import PageText

_OCR_HINT = "Run text recognition (OCR) on it, for example with ocrmypdf."


def read_pdf(data: bytes, builder: Builder) -> None:
    with closing(_open(data)) as pdf:
        builder.limits.check("max_pdf_pages", "The number of pages", len(pdf))
        pdf.init_forms()
        files = [attached_file(pdf.get_attachment(n)) for n in range(pdf.count_attachments())]
        pages = [_read_page(pdf, index, files, builder) for index in range(len(pdf))]
        bookmarks = dict(_bookmarks(pdf))
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            builder.note("Its XFA form was not read; print it to PDF in Acrobat.")
    if empty := [number for number, lines in enumerate(pages, 1) if not lines]:
        reason = f"There is no text on {name_numbers('page', empty)}"
        if len(empty) == len(pages) and not files:
            raise UnreadableDocumentError(f"{reason}; the PDF may be a scan.", _OCR_HINT)
        builder.note(f"{reason}; a scanned page needs text recognition (OCR).")
    add_pages(without_running_lines(pages), bookmarks, builder)
    builder.page = None
    for file in dict.fromkeys(files):
        builder.attachment(0, *file)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}:
            raise password_protected("PDF") from None
        raise damaged("PDF") from None


def _read_page(pdf: pdfium.PdfDocument, index: int, files: list[File], builder: Builder) -> Page:
    """Read one page's lines and tables. Files that are attached to it are appended to `files`."""
    try:
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            view = View(page)
            rules, annotations = find_rules(page, view), read_annotations(page, view)
            # Treat each form field's left edge as a ruled line, so that the labels on either side
            # stay apart.
            edges = [Rule(box.left, box.top, box.bottom) for box, _ in annotations.values]
            marks = Rules(rules.horizontal + annotations.strikes, rules.vertical + edges)
            rows = list(PageText(text, view, marks).rows())
            add_links(rows, text, view)
    except pdfium.PdfiumError:
        return []
    files += annotations.files
    if annotations.has_comments:
        builder.note(COMMENTS_NOTE)
    add_values(rows, annotations.values)
    return list(_lines(with_tables(rows, rules), view.height))


def _lines(items: list[Row | Table], page_height: float) -> Iterator[Line | Table]:
    for _, run in groupby(items, type):
        alike = list(run)
        yield from (item for item in alike if isinstance(item, Table))
        for row in by_column([item for item in alike if isinstance(item, list)]):
            text = " ".join(span.text for span in row)
            yield Line(text, row[0].baseline - row[0].size / 3, page_height, row[0].size)


def _bookmarks(pdf: pdfium.PdfDocument) -> Iterator[tuple[tuple[int, str], int]]:
    """The level of each bookmark, by its page number and title."""
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        if target and (index := target.get_index()) is not None:
            yield (index + 1, one_line(bookmark.get_title())), bookmark.level + 1
