"""PowerPoint decks. A slide's number is its page, and its title is its heading."""

from collections.abc import Iterator

from groundwell.text.reading.builder import Builder, name_numbers
from groundwell.text.reading.drawings import add_linked_drawings, drawing_text
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

_TITLES = frozenset({"title", "ctrTitle"})
_FURNITURE = frozenset({"sldNum", "ftr", "hdr", "dt", "sldImg"})


def read_pptx(package: Package, main: str, builder: Builder) -> None:
    parts = package.links(main, "slide")
    without_text = []
    for number, entry in enumerate(find_all(find(package.parse(main), "sldIdLst"), "sldId"), 1):
        builder.page = number
        if not _add_slide(package, parts[attribute(entry, "id") or ""], builder):
            without_text.append(number)
    if without_text:
        builder.note(f"There is no text on {name_numbers('slide', without_text)}.")


def _add_slide(package: Package, part: str, builder: Builder) -> bool:
    """Returns whether the slide had any text."""
    length = builder.length
    shapes = list(_shapes(package.parse(part)))
    title = next((shape for shape in shapes if _role(shape) in _TITLES), None)
    builder.heading(1, drawing_text(title), ends_section=True)
    for shape in shapes:
        if (table := next(find_all(shape, "tbl"), None)) is not None:
            rows = find_all(table, "tr")
            add_table(
                builder, ([drawing_text(cell) for cell in find_all(row, "tc")] for row in rows)
            )
        elif shape is not title:
            builder.paragraph(drawing_text(shape))
    add_linked_drawings(package, part, builder)
    notes = "\n".join(map(drawing_text, _shapes(package.linked(part, "notesSlide")))).strip()
    if notes:
        builder.paragraph(f"Speaker notes: {notes}")
    return builder.length > length


def _shapes(container: Element | None) -> Iterator[Element]:
    for child in () if container is None else container:
        if name_of(child) in {"sp", "graphicFrame"}:
            if _role(child) not in _FURNITURE:
                yield child
        elif name_of(child) in {"cSld", "spTree", "grpSp", "AlternateContent", "Choice"}:
            yield from _shapes(child)


def _role(shape: Element) -> str | None:
    placeholder = find(shape, "nvSpPr", "nvPr", "ph")
    return None if placeholder is None else placeholder.get("type")
