"""Excel workbooks: each sheet under its name, with values as they are displayed."""

import io
import re
import warnings

import openpyxl
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from groundwell.reading.builder import Builder
from groundwell.reading.cell_formats import display
from groundwell.reading.tables import add_table
from groundwell.reading.xml import Package

_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_xlsx(data: bytes, package: Package, main: str, builder: Builder) -> None:
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        for sheet in workbook.worksheets:
            _add_sheet(sheet, builder)
    if any(_lacks_results(package, part) for part in package.links(main, "worksheet").values()):
        builder.note(
            "Some formulas have no saved result and were left out; "
            "open the workbook in a spreadsheet program and save it."
        )


def _add_sheet(sheet: ReadOnlyWorksheet, builder: Builder) -> None:
    # Some programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    if not any(value is not None for row in sheet.values for value in row):
        return
    builder.heading(1, sheet.title)
    rows = (
        ["" if cell.value is None else display(cell.value, cell.number_format) for cell in row]
        for row in sheet.rows
    )
    add_table(builder, rows)


def _lacks_results(package: Package, part: str) -> bool:
    """Libraries write formulas without calculating them."""
    with package.archive.open(part) as stream:
        return any(_UNCALCULATED.search(piece) for piece in iter(lambda: stream.read(2**20), b""))
