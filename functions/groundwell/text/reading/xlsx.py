"""Excel workbooks: each sheet under its name, with values as they are displayed.

openpyxl knows the number formats and the dates. Its sheet reader is too slow for a workbook at the
size limit, so the cells are walked here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import from_ISO8601
from openpyxl.utils.escape import unescape

from groundwell.text.reading.builder import COMMENTS_NOTE, Builder
from groundwell.text.reading.cell_formats import (
    EAST_ASIAN_DATES,
    display,
    margin_lines,
    show_date,
    show_number,
)
from groundwell.text.reading.drawings import add_linked_drawings, drawing_text
from groundwell.text.reading.runs import join_runs, link, styled
from groundwell.text.reading.tables import add_sheet, fill_merged
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

_REMEMBERED_VALUES = 16_384
_RANGE = re.compile(r"([A-Z]+)(\d+)(?::[A-Z]+(\d+))?")

_Rows = Iterator[tuple[int, list[str]]]


def read_xlsx(package: Package, main: str, builder: Builder) -> None:
    workbook = package.parse(main)
    cells = _Cells(package, main, workbook)
    parts = package.links(main, "worksheet") | package.links(main, "chartsheet")
    # Parse each sheet without its rows first, since merged cells and links are stored after the
    # rows.
    sheets = [
        (_unescaped(sheet.get("name", "")), part, package.parse_without(part, "sheetData"))
        for sheet in find_all(find(workbook, "sheets"), "sheet")
        if (part := parts.get(attribute(sheet, "id") or ""))
    ]
    margins = (each for *_, rest in sheets for each in rest.iterfind("{*}headerFooter/*"))
    builder.margins(margin_lines(_unescaped(each.text or "") for each in margins))
    for name, part, rest in sheets:
        merged = [each for each in map(_range, find_all(rest, "mergeCell")) if each[0] != each[1]]
        rows = _with_links(cells.rows(package.stream(part, "sheetData")), rest)
        drawings = [
            each for each in package.links(part, "drawing").values() if each in package.names
        ]
        files = list(package.embedded(part))
        add_sheet(builder, name, fill_merged(rows, merged), has_more=bool(drawings or files))
        for drawing in drawings:
            _add_drawing(package, drawing, builder)
        for file in files:
            builder.attachment(2, *file)
        if package.links(part, "comments"):
            builder.note(COMMENTS_NOTE)
    if cells.lacks_results:
        builder.note(
            "Some formulas have no saved result and were left out; "
            "open the workbook in a spreadsheet program and save it."
        )


def _range(element: Element) -> tuple[int, int, int]:
    """The first row, last row and first column of the cells that the element refers to."""
    found = _RANGE.match(element.get("ref", "").replace("$", ""))
    letters, first, last = found.groups() if found else ("A", 0, 0)
    return int(first), int(last or first), _column(str(letters)) - 1


def _with_links(rows: _Rows, sheet: Element) -> _Rows:
    links = defaultdict(list)
    for element in find_all(sheet, "hyperlink"):
        number, _, column = _range(element)
        links[number].append((column, link(element.get("address"))))
    for number, cells in rows:
        for column, address in links.get(number, ()):
            if column < len(cells):
                cells[column] = join_runs([cells[column], address])
        yield number, cells


def _add_drawing(package: Package, part: str, builder: Builder) -> None:
    # Drop repeated texts, because Excel may store a shape twice for older programs.
    for text in dict.fromkeys(map(drawing_text, find_all(package.parse(part), "txBody"))):
        builder.paragraph(text)
    add_linked_drawings(package, part, builder)


class _Cells:
    def __init__(self, package: Package, main: str, workbook: Element) -> None:
        self._strings = [
            _string(item)
            for part in package.links(main, "sharedStrings").values()
            if part in package.names
            for item in package.stream(part, "sst")
            if name_of(item) == "si"
        ]
        styles = package.linked(main, "styles")
        self._formats, self._struck = _number_formats(styles), _struck_styles(styles)
        self._dates = {code for code in set(self._formats.values()) if is_date_format(code)}
        properties = find(workbook, "workbookPr")
        from_1904 = properties is not None and properties.get("date1904") in {"1", "true"}
        self._date = lru_cache(_REMEMBERED_VALUES)(partial(show_date, from_1904=from_1904))
        self.lacks_results = False
        """True once a formula without a saved result is found. Libraries often write those."""

    def rows(self, elements: Iterator[Element]) -> _Rows:
        """Yield each row with its number. A gap in the numbers becomes one empty row."""
        number = 0
        for row in elements:
            expected = number + 1
            if (number := int(float(row.get("r") or expected))) > expected:
                yield expected, []
            yield number, self._row(row)

    def _row(self, row: Element) -> list[str]:
        texts: list[str] = []
        column = 0
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if not len(cell) or not (text := self._text(cell)):
                continue
            if self._struck and cell.get("s", "0") in self._struck:
                text = join_runs([styled(text, struck=True)])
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
        # Try the last child first. It is nearly always the value, and searching for it is slow.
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


def _number_formats(styles: Element | None) -> dict[str, str]:
    """Each cell style's number format, keyed by the style's index as text."""
    codes = EAST_ASIAN_DATES | BUILTIN_FORMATS
    for custom in find_all(find(styles, "numFmts"), "numFmt"):
        codes[int(custom.get("numFmtId", 0))] = custom.get("formatCode", "")
    return {
        str(number): codes.get(int(style.get("numFmtId", 0)), "General")
        for number, style in enumerate(find_all(find(styles, "cellXfs"), "xf"))
    }


def _struck_styles(styles: Element | None) -> set[str]:
    fonts = enumerate(find_all(find(styles, "fonts"), "font"))
    struck = {str(number) for number, font in fonts if _is_struck(font)}
    formats = enumerate(find_all(find(styles, "cellXfs"), "xf"))
    return {str(number) for number, style in formats if style.get("fontId") in struck}


def _is_struck(font: Element | None) -> bool:
    strike = find(font, "strike")
    return strike is not None and strike.get("val") not in {"0", "false"}


@cache
def _column(letters: str) -> int:
    return column_index_from_string(letters.replace("$", ""))


def _string(item: Element | None) -> str:
    """The text of a string item, plain or in styled runs, without its pronunciation guide."""
    pieces = []
    for child in () if item is None else item:
        name = name_of(child)
        if name == "t":
            pieces.append(child.text or "")
        elif name == "r":
            font = find(child, "rPr")
            height = find(font, "vertAlign")
            raised = height is not None and height.get("val") == "superscript"
            text = child.findtext("{*}t") or ""
            pieces.append(styled(text, raised=raised, struck=_is_struck(font)))
    return _unescaped(join_runs(pieces))


def _unescaped(text: str) -> str:
    """Decode Excel's escapes, such as `_x000D_` for a carriage return."""
    return unescape(text) if "_x" in text else text
