"""Excel 97-2003 workbooks, read as `xlsx` reads newer ones."""

import io

import xlrd
from xlrd.sheet import Cell

from groundwell.text.reading.builder import COMMENTS_NOTE, Builder
from groundwell.text.reading.cell_formats import EAST_ASIAN_DATES, display, show_date, show_number
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.runs import join_runs, styled
from groundwell.text.reading.tables import add_sheet, fill_merged

_SUPERSCRIPT = 1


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
    for sheet in book:
        runs = sheet.rich_text_runlist_map
        rows = (
            (row, [_text(book, cell, runs.get((row, at), [])) for at, cell in enumerate(cells)])
            for row, cells in enumerate(sheet.get_rows())
        )
        merged = [(first, end - 1, column) for first, end, column, _ in sheet.merged_cells]
        add_sheet(builder, sheet.name, fill_merged(rows, merged))
        if sheet.cell_note_map:
            builder.note(COMMENTS_NOTE)
        book.unload_sheet(sheet.name)


def _text(book: xlrd.Book, cell: Cell, runs: list[tuple[int, int]]) -> str:
    """`runs` holds the offset and font of each change of font within the cell."""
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
    return join_runs(
        styled(text[start:end], raised=font.escapement == _SUPERSCRIPT, struck=font.struck_out)
        for start, end, font in zip(starts, [*starts[1:], None], fonts, strict=True)
    )
