"""OpenDocument text, spreadsheets and presentations, which share one vocabulary."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from string import ascii_lowercase

from groundwell.text.reading.builder import COMMENTS_NOTE, LIST_NUMBERS_NOTE, Builder
from groundwell.text.reading.equations import equation_text
from groundwell.text.reading.limits import password_protected
from groundwell.text.reading.ole_objects import unwrapped
from groundwell.text.reading.runs import join_runs, link, styled
from groundwell.text.reading.slide_order import Placed, in_reading_order
from groundwell.text.reading.tables import add_sheet, add_table, fill_merged
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

FORMATS = {"text": "odt", "spreadsheet": "ods", "presentation": "odp", "graphics": "odg"}
# Elements that are not read. `tracked-changes` is where the file keeps deleted text.
_LEFT_OUT = frozenset(
    {"tracked-changes", "annotation", "table-of-content", "note-citation", "ruby-text", "desc"}
)
# Fields in a sheet's header or footer. They are blanked, since the file has only placeholder
# values.
_PAGE_FIELDS = ("sheet-name", "title", "file-name", "date", "time", "page-number", "page-count")
_OBJECTS = frozenset({"object", "object-ole"})
_FURNITURE = frozenset({"page-number", "footer", "header", "date-time"})
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_ROW_GROUPS = frozenset({"table-header-rows", "table-rows", "table-row-group"})
_RAISED = re.compile("super|[1-9]")
_MAX_COLUMNS = 16_384


def read_opendocument(package: Package, format_name: str, builder: Builder) -> None:
    manifest = package.parse("META-INF/manifest.xml")
    if next(find_all(manifest, "encryption-data"), None) is not None:
        raise password_protected("document")
    content = package.parse("content.xml")
    shared = package.parse("styles.xml") if "styles.xml" in package.names else None
    reader = _Content(package, [shared, content], builder)
    pages = find(shared, "master-styles")
    if format_name == "ods":
        for field in (field for name in _PAGE_FIELDS for field in find_all(pages, name)):
            field.text = ""
    if format_name in {"odt", "ods"}:
        builder.margins(map(reader.text, find_all(pages, "p")))
    else:
        builder.margins(map(reader.text, filter(_is_slide_margin, content.iter())))
    reader.add(content.iterchildren("{*}body"), sheets=format_name == "ods")
    reader.add_objects(1)
    if next(find_all(content, "annotation"), None) is not None:
        builder.note(COMMENTS_NOTE)
    if _has_automatic_numbers(content, shared):
        builder.note(LIST_NUMBERS_NOTE)


def _is_slide_margin(element: Element) -> bool:
    """A slide's header or footer is declared once for the deck, or is a frame on the slide."""
    is_declared = name_of(element) in {"header-decl", "footer-decl"}
    return is_declared or attribute(element, "class") in {"header", "footer"}


def _has_automatic_numbers(content: Element, shared: Element | None) -> bool:
    """Whether a list or a heading is numbered by its style. The file does not store the numbers."""
    used = {attribute(each, "style-name") for each in find_all(content, "list")}
    levels = {attribute(each, "outline-level") for each in find_all(content, "h")}
    for root in (shared, content):
        for level in find_all(root, "list-level-style-number"):
            if attribute(level, "num-format") and attribute(level.getparent(), "name") in used:
                return True
        for level in find_all(root, "outline-level-style"):
            if attribute(level, "num-format") and attribute(level, "level") in levels:
                return True
    return False


class _Content:
    def __init__(self, package: Package, roots: list[Element | None], builder: Builder) -> None:
        self._package, self._builder = package, builder
        # Maps each embedded object seen so far to whether it has been added to the document.
        self._objects: dict[str, bool] = {}
        self._raised: set[str | None] = set()
        self._struck: set[str | None] = set()
        for style in (style for root in roots for style in find_all(root, "style")):
            name, parent = attribute(style, "name"), attribute(style, "parent-style-name")
            properties = find(style, "text-properties")
            line = attribute(properties, "text-line-through-style")
            position = attribute(properties, "text-position")
            self._struck.discard(name)
            self._raised.discard(name)
            if line != "none" if line else parent in self._struck:
                self._struck.add(name)
            if _RAISED.match(position) if position else parent in self._raised:
                self._raised.add(name)

    def add(self, elements: Iterable[Element], *, sheets: bool = False) -> None:
        for element in elements:
            name, role = name_of(element), attribute(element, "class")
            if name in _LEFT_OUT or role in _FURNITURE:
                continue
            if name in {"p", "h"}:
                self._add_paragraph(element)
            elif name == "table":
                self._add_table(element, is_sheet=sheets)
            elif name == "page":
                self._add_slide(element)
            elif name in _OBJECTS:
                self._builder.paragraph(self._equation(element))
            else:
                self.add(element, sheets=sheets)

    def add_objects(self, level: int) -> None:
        """Add the embedded objects that have been met since the last call."""
        for path in [path for path, is_added in self._objects.items() if not is_added]:
            self._objects[path] = True
            if path in self._package.names:
                self._builder.attachment(level, *unwrapped(path, self._package.archive.read(path)))
            elif f"{path}/content.xml" in self._package.names:
                root = self._package.parse(f"{path}/content.xml")
                self._builder.heading(level, f"Attachment: {path}")
                inner = _Content(self._package, [root], self._builder)
                inner.add(root.iterchildren("{*}body"))
            else:
                self._builder.note("A linked or embedded object was not read.")

    def text(self, element: Element) -> str:
        return self._joined(element, None).strip()

    def _add_slide(self, page: Element) -> None:
        self._builder.page = (self._builder.page or 0) + 1
        title = next((part for part in page if attribute(part, "class") == "title"), None)
        self._builder.heading(1, "" if title is None else self.text(title), ends_section=True)
        shapes = [part for part in page if part is not title and name_of(part) != "notes"]
        self.add(in_reading_order([_placed(shape) for shape in shapes if self.text(shape)]))
        self.add(page.iterchildren("{*}notes"))
        self.add_objects(2)

    def _add_table(self, table: Element, *, is_sheet: bool) -> None:
        merged = [
            (number, number + height - 1, column)
            for number, row in _numbered(_rows(table), "rows")
            for column, cell in _numbered(row, "columns")
            if (height := int(attribute(cell, "number-rows-spanned") or 1)) > 1
        ]
        rows = fill_merged(self._cell_rows(table), merged)
        if is_sheet:
            add_sheet(self._builder, attribute(table, "name") or "", rows)
            self.add(table.iterchildren("{*}shapes"))
        else:
            add_table(self._builder, rows)

    def _add_paragraph(self, paragraph: Element) -> None:
        asides: list[Element] = []
        text = self._joined(paragraph, asides)
        if name_of(paragraph) == "h":
            self._builder.heading(int(attribute(paragraph, "outline-level") or 1), text)
        elif attribute(paragraph, "style-name") == "Title":
            self._builder.heading(0, text)
        else:
            self._builder.paragraph(text)
        self.add(asides)

    def _joined(self, element: Element, asides: list[Element] | None) -> str:
        return join_runs(self._runs(element, asides))

    def _runs(self, element: Element, asides: list[Element] | None) -> Iterable[str]:
        style = attribute(element, "style-name")
        pieces = self._pieces(element, asides)
        if style in self._raised or style in self._struck:
            text = join_runs(pieces)
            return [styled(text, raised=style in self._raised, struck=style in self._struck)]
        return pieces

    def _pieces(self, element: Element, asides: list[Element] | None) -> Iterator[str]:
        """Notes and text boxes go to `asides` if it is given, and otherwise stay in place."""
        yield element.text or ""
        for child in element:
            name = name_of(child)
            if name in _SPACES:
                yield _SPACES[name]
            elif name in _OBJECTS:
                yield self._equation(child)
            elif name == "frame" and (embedded := find(child, "object")) is not None:
                yield self._equation(embedded)
            elif asides is not None and name in {"note", "frame", "custom-shape", "g"}:
                asides.append(child)
            elif name not in _LEFT_OUT:
                yield " " if name in {"p", "h"} else ""
                yield from self._runs(child, asides)
                yield link(attribute(child, "href")) if name == "a" else ""
            yield child.tail or ""

    def _equation(self, embedded: Element) -> str:
        """An object's text if it is an equation. Any other is left for `add_objects`."""
        path = posixpath.normpath(attribute(embedded, "href") or "")
        part = f"{path}/content.xml"
        root = self._package.parse(part) if part in self._package.names else find(embedded, "math")
        if root is not None and name_of(root) == "math":
            return equation_text(root)
        self._objects.setdefault(path, False)
        return ""

    def _cell_rows(self, table: Element) -> Iterator[tuple[int, list[str]]]:
        for number, row in _numbered(_rows(table), "rows"):
            cells: list[str] = []
            for column, cell in _numbered(row, "columns"):
                if column < _MAX_COLUMNS and (text := self.text(cell)):
                    repeats = min(_repeats(cell, "columns"), _MAX_COLUMNS)
                    cells += [""] * (column - len(cells)) + [text] * repeats
            # Yield a repeated empty row only once, since a sheet ends with one repeated a million
            # times.
            for offset in range(_repeats(row, "rows") if cells else 1):
                yield number + offset, cells.copy()


def _rows(table: Element) -> Iterator[Element]:
    for row in table:
        if name_of(row) in _ROW_GROUPS:
            yield from _rows(row)
        elif name_of(row) == "table-row":
            yield row


def _repeats(element: Element, kind: str) -> int:
    return int(attribute(element, f"number-{kind}-repeated") or 1)


def _numbered(elements: Iterable[Element], kind: str) -> Iterator[tuple[int, Element]]:
    number = 0
    for element in elements:
        yield number, element
        number += _repeats(element, kind)


def _placed(shape: Element) -> Placed[Element]:
    """A shape with its position.

    A group takes its first shape's. Units are dropped, since a file uses only one.
    """
    source = next((part for part in shape.iter() if attribute(part, "x")), shape)
    lengths = (attribute(source, name) or "0" for name in ("x", "y", "width", "height"))
    return Placed(shape, *(float(length.rstrip(ascii_lowercase)) for length in lengths))
