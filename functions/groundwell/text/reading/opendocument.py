"""OpenDocument text, spreadsheets and presentations, which share one vocabulary."""

from collections.abc import Iterable, Iterator

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

FORMATS = {"text": "odt", "spreadsheet": "ods", "presentation": "odp", "graphics": "odg"}
# Deleted text is kept under `tracked-changes`, away from where it stood.
_LEFT_OUT = frozenset(
    {"tracked-changes", "annotation", "table-of-content", "note-citation", "ruby-text", "desc"}
)
_FURNITURE = frozenset({"page-number", "footer", "header", "date-time"})
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_ROW_GROUPS = frozenset({"table-header-rows", "table-rows", "table-row-group"})
_MAX_COLUMNS = 16_384


def read_opendocument(package: Package, format_name: str, builder: Builder) -> None:
    manifest = package.parse("META-INF/manifest.xml")
    if next(find_all(manifest, "encryption-data"), None) is not None:
        raise password_protected("document")
    body = find(package.parse("content.xml"), "body")
    _add(() if body is None else body, builder, sheets=format_name == "ods")


def _add(elements: Iterable[Element], builder: Builder, *, sheets: bool = False) -> None:
    for element in elements:
        name, role = name_of(element), attribute(element, "class")
        if name in _LEFT_OUT or role in _FURNITURE:
            continue
        if name in {"p", "h"}:
            _add_paragraph(element, builder)
        elif name == "table":
            if sheets and any(map(any, _rows(element))):
                builder.heading(1, attribute(element, "name") or "")
            add_table(builder, _rows(element))
        elif name == "page":
            builder.page = (builder.page or 0) + 1
            title = next((part for part in element if attribute(part, "class") == "title"), None)
            builder.heading(1, "" if title is None else _text(title), ends_section=True)
            _add((part for part in element if part is not title), builder)
        else:
            _add(element, builder, sheets=sheets)


def _add_paragraph(paragraph: Element, builder: Builder) -> None:
    asides: list[Element] = []
    text = "".join(_pieces(paragraph, asides))
    if name_of(paragraph) == "h":
        builder.heading(int(attribute(paragraph, "outline-level") or 1), text)
    elif attribute(paragraph, "style-name") == "Title":
        builder.heading(0, text)
    else:
        builder.paragraph(text)
    _add(asides, builder)


def _pieces(element: Element, asides: list[Element] | None) -> Iterator[str]:
    """Notes and text boxes go to `asides` if it is given, and otherwise stay in place."""
    yield element.text or ""
    for child in element:
        name = name_of(child)
        if name in _SPACES:
            yield _SPACES[name]
        elif asides is not None and name in {"note", "frame", "custom-shape", "g"}:
            asides.append(child)
        elif name not in _LEFT_OUT:
            yield " " if name in {"p", "h"} else ""
            yield from _pieces(child, asides)
        yield child.tail or ""


def _text(element: Element) -> str:
    return "".join(_pieces(element, None)).strip()


def _rows(table: Element) -> Iterator[list[str]]:
    for row in table:
        if name_of(row) in _ROW_GROUPS:
            yield from _rows(row)
        elif name_of(row) == "table-row":
            cells = _cells(row)
            # A sheet ends with one empty row that is repeated a million times.
            for _ in range(int(attribute(row, "number-rows-repeated") or 1) if cells else 1):
                yield cells


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    empty = 0
    for cell in row:
        repeats = int(attribute(cell, "number-columns-repeated") or 1)
        if text := _text(cell):
            cells += [""] * min(empty, _MAX_COLUMNS) + [text] * min(repeats, _MAX_COLUMNS)
            empty = 0
        else:
            empty += repeats
    return cells
