"""Word documents, read as they stand once every tracked change is accepted.

python-docx passes over insertions, text boxes, content controls and footnotes, so the XML is
walked here.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial

from groundwell.text.reading.builder import COMMENTS_NOTE, Builder
from groundwell.text.reading.docx_numbering import Numbering
from groundwell.text.reading.docx_styles import OFF, RUN_MARKS, Styles, is_on, value_of
from groundwell.text.reading.drawings import add_linked_drawings
from groundwell.text.reading.equations import equation_text
from groundwell.text.reading.runs import TICKED, UNTICKED, join_runs, link, styled, tick
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

# Elements that are not read: deleted text, properties, field codes, `Fallback` (a copy of a text
# box) and `rt` (a pronunciation guide).
_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "instrText", "rt"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MARKS = tuple(f"{{*}}{name}" for name in (*RUN_MARKS, "rStyle", "fldChar", "instrText"))
_SYMBOLS = {
    **dict.fromkeys([("Wingdings", "FD"), ("Wingdings", "FE"), ("Wingdings", "78")], TICKED),
    **dict.fromkeys([("Wingdings 2", "52"), ("Wingdings 2", "54")], TICKED),
    **dict.fromkeys([("Wingdings", "A8"), ("Wingdings", "6F"), ("Wingdings 2", "A3")], UNTICKED),
    **dict.fromkeys([("Wingdings", "FC"), ("Wingdings 2", "50")], "✓"),
    **{
        ("Symbol", code): sign
        for code, sign in zip(("2D", "A3", "B1", "B3", "B4"), "−≤±≥×", strict=True)
    },
}
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) \d")
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"?([^"\s][^"]*)')


def read_docx(package: Package, main: str, builder: Builder) -> None:
    body = _Body(package, main, builder)
    margins = [*package.links(main, "header").values(), *package.links(main, "footer").values()]
    builder.margins(body.margin_lines(package.parse(p) for p in margins if p in package.names))
    body.add(package.stream(main, "body"))
    add_linked_drawings(package, main, builder)
    if next(find_all(package.linked(main, "comments"), "comment"), None) is not None:
        builder.note(COMMENTS_NOTE)
    for key in list(body.imported):
        body.add_imported(key)
    for name, content in package.embedded(main):
        builder.attachment(1, name, content)


class _Body:
    def __init__(self, package: Package, main: str, builder: Builder) -> None:
        self._package, self._builder = package, builder
        self.imported = package.links(main, "aFChunk")
        """The parts in other formats, such as HTML, that have not been added yet."""
        self._styles = Styles(package.linked(main, "styles"))
        self._numbering = Numbering(package.linked(main, "numbering"), builder.note)
        self._notes = {
            (f"{kind}Reference", attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in find_all(package.linked(main, f"{kind}s"), kind)
        }
        # Text boxes and footnotes that are waiting to be added after the current paragraph.
        self._asides: list[Element] = []
        # The instruction text of each field that is open, innermost last.
        self._fields: list[str] = []

    def add(self, elements: Iterable[Element]) -> None:
        carried = ""
        for element in _unwrapped(elements, ("p", "tbl", "altChunk")):
            if name_of(element) == "altChunk":
                self.add_imported(attribute(element, "id") or "")
            elif name_of(element) == "tbl":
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

    def add_imported(self, key: str) -> None:
        if (part := self.imported.pop(key, "")) in self._package.names:
            name, content = posixpath.basename(part), self._package.archive.read(part)
            if document := self._builder.read_part(name, content):
                self._builder.include(document)

    def margin_lines(self, parts: Iterable[Element]) -> list[str]:
        lines = [self._text(paragraph) for part in parts for paragraph in find_all(part, "p")]
        self._asides.clear()
        return lines

    def _add_paragraph(self, paragraph: Element, text: str) -> None:
        properties = find(paragraph, "pPr")
        label = self._label(paragraph)
        if not text.strip() or _CONTENTS_STYLE.match(self._styles.name(properties)):
            return
        level = self._styles.heading_level(properties)
        if level is None:
            self._builder.paragraph(label + text)
        else:
            self._builder.heading(level, label + text)

    def _label(self, paragraph: Element) -> str:
        return self._numbering.next_label(*self._styles.list_position(find(paragraph, "pPr")))

    def _text(self, element: Element) -> str:
        # Check once per paragraph whether it has any formatting, because checking every run is
        # slow.
        properties = find(element, "pPr")
        is_styled = next(element.iter(*_MARKS), None) is not None or self._styles.marks_runs(
            properties
        )
        return join_runs(self._pieces(element, properties, is_styled))

    def _pieces(
        self, element: Element, paragraph: Element | None, is_styled: bool
    ) -> Iterator[str]:
        for child in element:
            name = name_of(child)
            if name == "t":
                yield child.text or ""
            elif name in _LEFT_OUT:
                continue
            elif name == "r" and is_styled:
                yield self._run(child, paragraph)
                yield from self._field_links(child)
            elif name == "r":
                yield from self._pieces(child, None, is_styled)
            elif (text := self._stand_in(child, name)) is not None:
                yield text
            elif not _is_left_out(child):
                yield from self._pieces(child, paragraph, is_styled)
                if name == "hyperlink":
                    yield link(child.get("address"))
                elif name == "fldSimple":
                    yield _field_link(attribute(child, "instr") or "")

    def _field_links(self, run: Element) -> Iterator[str]:
        """Track fields that span several runs. When a HYPERLINK field ends, yield its address."""
        for part in run.iterchildren("{*}fldChar", "{*}instrText"):
            kind = attribute(part, "fldCharType")
            if kind == "begin":
                self._fields.append("")
            elif kind == "end" and self._fields:
                yield _field_link(self._fields.pop())
            elif kind is None and self._fields:
                self._fields[-1] += part.text or ""

    def _run(self, run: Element, paragraph: Element | None) -> str:
        value = partial(self._styles.run_value, find(run, "rPr"), paragraph)
        if value("vanish") not in OFF:
            if find(run, "t") is not None:
                self._builder.note("Hidden text is not indexed.")
            return ""
        return styled(
            "".join(self._pieces(run, paragraph, is_styled=True)),
            raised=value("vertAlign") == "superscript",
            struck=value("strike") not in OFF or value("dstrike") not in OFF,
        )

    def _stand_in(self, element: Element, name: str) -> str | None:
        """The text for a special element, such as an equation or a tab.

        None means: read its children.
        """
        if name == "txbxContent":
            self._asides.append(element)
        elif name.endswith("noteReference"):
            if (note := self._notes.pop((name, attribute(element, "id")), None)) is not None:
                self._asides.append(note)
        elif name == "oMath":
            return equation_text(element)
        elif name == "ffData":
            return _field_value(element)
        elif name == "sym":
            code = (attribute(element, "char") or "")[-2:].upper()
            return _SYMBOLS.get((attribute(element, "font") or "", code), "")
        else:
            return _CHARACTERS.get(name)
        return ""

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
            self._label(part) + self._text(part)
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
    if name == "sdt":
        return is_on(find(element, "sdtPr", "showingPlcHdr"))
    return name in _LEFT_OUT


def _field_link(instruction: str) -> str:
    found = _HYPERLINK.match(instruction)
    return link(found and found[1])


def _field_value(field: Element) -> str:
    """The value of a legacy form's tick box or drop-down list.

    Its text fields are ordinary runs.
    """
    if (box := find(field, "checkBox")) is not None:
        state = find(box, "checked")
        return tick(is_on(find(box, "default") if state is None else state))
    choices = [attribute(entry, "val") or "" for entry in find_all(field, "listEntry")]
    chosen = int(value_of(field, "ddList", "result") or value_of(field, "ddList", "default") or 0)
    return choices[chosen] if chosen < len(choices) else ""


def _mark_is_deleted(paragraph: Element) -> bool:
    """Whether a tracked change deletes the paragraph's end mark, which joins it to the next."""
    mark = find(paragraph, "pPr", "rPr")
    return find(mark, "del") is not None or find(mark, "moveFrom") is not None
