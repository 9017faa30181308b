"""Excel workbooks: each sheet under its name, with values as they are displayed.

openpyxl knows the number formats and the dates. Its sheet reader is too slow for a workbook at the
size limit, so the cells are walked here.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, dropwhile

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.cell_formats import display, show_number
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

# These ids are dates and times in Chinese, Japanese and Korean, and a file does not spell them out.
_EAST_ASIAN_DATES = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd")
_REMEMBERED_VALUES = 16_384


def read_xlsx(package: Package, main: str, builder: Builder) -> None:
    workbook = package.parse(main)
    cells, parts = _Cells(package, main, workbook), package.links(main, "worksheet")
    for sheet in find_all(find(workbook, "sheets"), "sheet"):
        # A sheet that is only a chart has a part of another kind.
        if part := parts.get(attribute(sheet, "id") or ""):
            rows = dropwhile(lambda row: not row, cells.rows(package.stream(part, "sheetData")))
            if first := next(rows, None):
                builder.heading(1, _unescaped(sheet.get("name", "")))
                add_table(builder, chain([first], rows))
    if cells.lacks_results:
        builder.note(
            "Some formulas have no saved result and were left out; "
            "open the workbook in a spreadsheet program and save it."
        )


class _Cells:
    def __init__(self, package: Package, main: str, workbook: Element) -> None:
        self._strings = [
            _string(item)
            for part in package.links(main, "sharedStrings").values()
            if part in package.names
            for item in package.stream(part, "sst")
            if name_of(item) == "si"
        ]
        self._formats = _number_formats(package.linked(main, "styles"))
        self._dates = {code for code in set(self._formats.values()) if is_date_format(code)}
        properties = find(workbook, "workbookPr")
        from_1904 = properties is not None and properties.get("date1904") in {"1", "true"}
        self._epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
        self._date = lru_cache(_REMEMBERED_VALUES)(self._show_date)
        self.lacks_results = False
        """Libraries write formulas without calculating them."""

    def rows(self, elements: Iterator[Element]) -> Iterator[list[str]]:
        """An empty row stands for any number that the file passes over."""
        number = 0
        for row in elements:
            expected = number + 1
            if (number := int(float(row.get("r") or expected))) > expected:
                yield []
            yield self._row(row)

    def _row(self, row: Element) -> list[str]:
        texts: list[str] = []
        column = 0
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if not len(cell) or not (text := self._text(cell)):
                continue
            if column == len(texts) + 1:
                texts.append(text)
            else:
                texts += [""] * (column - len(texts))
                texts[column - 1] = text
        return texts

    def _text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell[-1]
        if kind == "inlineStr":
            return _string(find(cell, "is"))
        # The value comes last nearly always, and a search costs as much as all the rest.
        text = value.text if name_of(value) == "v" else cell.findtext("{*}v")
        if not text:
            self.lacks_results |= kind != "str" and find(cell, "f") is not None
            return ""
        if kind == "s":
            return self._strings[int(text)]
        code = self._formats.get(cell.get("s", "0"), "General")
        if kind == "n":
            number = int(text) if text.lstrip("-").isdigit() else float(text)
            return self._date(number, code) if code in self._dates else show_number(number, code)
        if kind == "d":
            return display(from_ISO8601(text), code)
        return display(text in {"1", "true"}, code) if kind == "b" else _unescaped(text)

    def _show_date(self, days: float, code: str) -> str:
        try:
            return display(from_excel(days, self._epoch, is_timedelta_format(code)), code)
        except (OverflowError, ValueError):
            return display(days, None)


def _number_formats(styles: Element | None) -> dict[str, str]:
    """By the number of a cell's style, as the cell writes it."""
    codes = _EAST_ASIAN_DATES | BUILTIN_FORMATS
    for custom in find_all(find(styles, "numFmts"), "numFmt"):
        codes[int(custom.get("numFmtId", 0))] = custom.get("formatCode", "")
    return {
        str(number): codes.get(int(style.get("numFmtId", 0)), "General")
        for number, style in enumerate(find_all(find(styles, "cellXfs"), "xf"))
    }


@cache
def _column(letters: str) -> int:
    return column_index_from_string(letters.replace("$", ""))


def _string(item: Element | None) -> str:
    """Plain or in runs, and without its pronunciation guide."""
    pieces = []
    for child in () if item is None else item:
        name = name_of(child)
        text = child if name == "t" else find(child, "t") if name == "r" else None
        if text is not None:
            pieces.append(text.text or "")
    return _unescaped("".join(pieces))


def _unescaped(text: str) -> str:
    """Excel writes a carriage return as `_x000D_`."""
    return unescape(text) if "_x" in text else text
