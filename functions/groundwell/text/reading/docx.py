"""Word documents, read as they stand once every tracked change is accepted.

python-docx passes over insertions, text boxes, content controls and footnotes, so the XML is
walked here.
"""

import re
from collections.abc import Iterable, Iterator

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.docx_styles import Numbering, Styles, value_of
from groundwell.text.reading.drawings import add_linked_drawings
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

# `Fallback` repeats a text box for older programs; `rt` is a pronunciation guide.
_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "instrText", "rt"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) \d")


def read_docx(package: Package, main: str, builder: Builder) -> None:
    _Body(package, main, builder).add(package.stream(main, "body"))
    add_linked_drawings(package, main, builder)
    if next(find_all(package.linked(main, "comments"), "comment"), None) is not None:
        builder.note("Reviewers' comments are not indexed.")
    if package.links(main, "aFChunk"):
        builder.note("A part embedded in another format was not read; save the file in Word.")


class _Body:
    def __init__(self, package: Package, main: str, builder: Builder) -> None:
        self._builder = builder
        self._styles = Styles(package.linked(main, "styles"))
        self._numbering = Numbering(package.linked(main, "numbering"))
        self._notes = {
            (f"{kind}Reference", attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in find_all(package.linked(main, f"{kind}s"), kind)
        }
        # Text boxes and notes, which follow the paragraph that holds them.
        self._asides: list[Element] = []

    def add(self, elements: Iterable[Element]) -> None:
        carried = ""
        for element in _unwrapped(elements, ("p", "tbl")):
            if name_of(element) == "tbl":
                self._builder.paragraph(carried)
                carried = ""
                add_table(self._builder, self._rows(element))
            elif _mark_is_deleted(element):
                carried += self._text(element)
            else:
                self._add_paragraph(element, carried + self._text(element))
                carried = ""
            asides, self._asides = self._asides, []
            for aside in asides:
                self.add(aside)
        self._builder.paragraph(carried)

    def _add_paragraph(self, paragraph: Element, text: str) -> None:
        properties = find(paragraph, "pPr")
        label = self._numbering.next_label(*self._styles.list_position(properties))
        if not text.strip() or _CONTENTS_STYLE.match(self._styles.name(properties)):
            return
        level = self._styles.heading_level(properties)
        if level is None:
            self._builder.paragraph(label + text)
        else:
            self._builder.heading(level, label + text)

    def _text(self, element: Element) -> str:
        # Asked once, since asking of every run would take most of the reading time.
        may_hide = next(find_all(element, "vanish"), None) is not None
        return "".join(self._pieces(element, may_hide))

    def _pieces(self, element: Element, may_hide: bool) -> Iterator[str]:
        for child in element:
            name = name_of(child)
            if name in _LEFT_OUT:
                continue
            if name == "t":
                text = child.text or ""
                raised = text[:1].isdigit() and value_of(element, "rPr", "vertAlign")
                yield f"^{text}" if raised == "superscript" else text
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "txbxContent":
                self._asides.append(child)
            elif name.endswith("noteReference"):
                if (note := self._notes.pop((name, attribute(child, "id")), None)) is not None:
                    self._asides.append(note)
            elif (name == "r" and not may_hide) or not _is_left_out(child):
                yield from self._pieces(child, may_hide)

    def _rows(self, table: Element) -> Iterator[list[str]]:
        above: list[str] = []
        for row in _unwrapped(table, ("tr",)):
            if find(row, "trPr", "del") is not None:
                continue
            cells = [""] * min(int(value_of(row, "trPr", "gridBefore") or 0), 63)
            for cell in _unwrapped(row, ("tc",)):
                merge = find(cell, "tcPr", "vMerge")
                continued = merge is not None and attribute(merge, "val") != "restart"
                inherited = above[len(cells)] if continued and len(cells) < len(above) else ""
                cells.append(self._cell_text(cell).strip() or inherited)
                cells += [""] * (min(int(value_of(cell, "tcPr", "gridSpan") or 1), 63) - 1)
            above = cells
            yield cells

    def _cell_text(self, cell: Element) -> str:
        return " ".join(
            self._text(part)
            if name_of(part) == "p"
            else "; ".join(", ".join(filter(None, row)) for row in self._rows(part))
            for part in _unwrapped(cell, ("p", "tbl"))
        )


def _unwrapped(elements: Iterable[Element], names: tuple[str, ...]) -> Iterator[Element]:
    """The elements with these names, looking inside content controls and other wrappers."""
    for element in elements:
        if name_of(element) in names:
            yield element
        elif not _is_left_out(element):
            yield from _unwrapped(element, names)


def _is_left_out(element: Element) -> bool:
    name = name_of(element)
    if name == "r":
        return _is_on(find(element, "rPr", "vanish"))
    if name == "sdt":
        return _is_on(find(element, "sdtPr", "showingPlcHdr"))
    return name in _LEFT_OUT


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in {"0", "false", "off"}


def _mark_is_deleted(paragraph: Element) -> bool:
    """Deleting a paragraph's mark joins it to the next."""
    mark = find(paragraph, "pPr", "rPr")
    return find(mark, "del") is not None or find(mark, "moveFrom") is not None
