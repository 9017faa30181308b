"""Excel 97-2003 workbooks, read as `xlsx` reads newer ones."""

import io
import struct
from collections.abc import Iterator

import xlrd
from xlrd.biffh import unpack_string, unpack_unicode
from xlrd.sheet import Sheet

from groundwell.text.reading.builder import COMMENTS_NOTE, Builder
from groundwell.text.reading.cell_formats import (
    EAST_ASIAN_DATES,
    display,
    margin_lines,
    show_date,
    show_number,
)
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.runs import join_runs, link, styled
from groundwell.text.reading.tables import add_sheet, fill_merged

_SUPERSCRIPT = 1
# The record types of headers and footers, and of drawn text, from Microsoft's MS-XLS.
_MARGINS = frozenset({0x0014, 0x0015})
_DRAWN_TEXTS = frozenset({0x01B6, 0x100D})


def read_xls(data: bytes, builder: Builder) -> None:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise password_protected("workbook") from None
        raise
    records = list(_records(book, _MARGINS | _DRAWN_TEXTS))
    builder.margins(margin_lines(_margin(book, data) for kind, data in records if kind in _MARGINS))
    comments = 0
    for sheet in book:
        rows = (
            (row, [_text(book, sheet, row, column) for column in range(sheet.row_len(row))])
            for row in range(sheet.nrows)
        )
        merged = [(first, end - 1, column) for first, end, column, _ in sheet.merged_cells]
        add_sheet(builder, sheet.name, fill_merged(rows, merged))
        comments += len(sheet.cell_note_map)
        book.unload_sheet(sheet.name)
    if comments:
        builder.note(COMMENTS_NOTE)
    # Comments and text boxes use the same record type, so more records than comments means unread
    # text.
    if sum(kind in _DRAWN_TEXTS for kind, _ in records) > comments:
        builder.note("Text boxes and charts are not indexed; save the workbook as .xlsx.")


def _records(book: xlrd.Book, kinds: frozenset[int]) -> Iterator[tuple[int, bytes]]:
    """Yield the non-empty records of these types, which xlrd skips."""
    position, end = book.base, min(book.base + book.stream_len, len(book.mem))
    while position + 4 <= end:
        kind, size = struct.unpack_from("<HH", book.mem, position)
        position += 4 + size
        if size and kind in kinds:
            yield kind, book.mem[position - size : position]


def _margin(book: xlrd.Book, record: bytes) -> str:
    is_unicode = book.biff_version >= 80
    return str(unpack_unicode(record, 0) if is_unicode else unpack_string(record, 0, book.encoding))


def _text(book: xlrd.Book, sheet: Sheet, row: int, column: int) -> str:
    cell, target = sheet.cell(row, column), sheet.hyperlink_map.get((row, column))
    # The offset and font of each change of font within the cell.
    runs = sheet.rich_text_runlist_map.get((row, column), [])
    style = book.xf_list[cell.xf_index]
    known = book.format_map.get(style.format_key)
    code = (known and known.format_str) or EAST_ASIAN_DATES.get(style.format_key, "General")
    match cell.ctype:
        case xlrd.XL_CELL_DATE:
            text = show_date(cell.value, code, from_1904=bool(book.datemode))
        case xlrd.XL_CELL_NUMBER:
            text = show_number(cell.value, code)
        case xlrd.XL_CELL_BOOLEAN:
            text = display(bool(cell.value), code)
        case xlrd.XL_CELL_ERROR:
            text = xlrd.error_text_from_code.get(cell.value, "")
        case _:
            text = cell.value
    starts = [0, *(offset for offset, _ in runs)]
    fonts = [book.font_list[index] for index in (style.font_index, *(font for _, font in runs))]
    parts = (
        styled(text[start:end], raised=font.escapement == _SUPERSCRIPT, struck=font.struck_out)
        for start, end, font in zip(starts, [*starts[1:], None], fonts, strict=True)
    )
    return join_runs([*parts, link(target and target.url_or_path)])
