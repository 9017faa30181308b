"""PowerPoint decks. A slide's number is its page, and its title is its heading."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain

from groundwell.text.reading.builder import COMMENTS_NOTE, LIST_NUMBERS_NOTE, Builder, name_numbers
from groundwell.text.reading.drawings import add_linked_drawings, drawing_text
from groundwell.text.reading.slide_order import Placed, in_reading_order
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, attribute, find, find_all, name_of

_TITLES = frozenset({"title", "ctrTitle"})
_MARGINS = frozenset({"ftr", "hdr"})
_FURNITURE = _MARGINS | {"sldNum", "dt", "sldImg"}

_Templates = Callable[[str], list[Element]]


def read_pptx(package: Package, main: str, builder: Builder) -> None:
    parts = package.links(main, "slide")
    templates = cache(partial(_templates, package))
    entries = find_all(find(package.parse(main), "sldIdLst"), "sldId")
    slides = [parts[attribute(entry, "id") or ""] for entry in entries]
    shapes = (shape for part in slides for shape in find_all(package.parse(part), "sp"))
    builder.margins(drawing_text(shape) for shape in shapes if _role(shape) in _MARGINS)
    without_text = []
    for number, part in enumerate(slides, 1):
        builder.page = number
        if not _add_slide(package, part, templates, builder):
            without_text.append(number)
    if without_text:
        builder.note(f"There is no text on {name_numbers('slide', without_text)}.")


def _add_slide(package: Package, part: str, templates: _Templates, builder: Builder) -> bool:
    """Add one slide to the document, and return whether it had any text."""
    length = builder.length
    layout = next(iter(package.links(part, "slideLayout").values()), "")
    shapes = _in_order(package.parse(part), templates(layout))
    title = next((shape for shape in shapes if _role(shape) in _TITLES), None)
    builder.heading(1, drawing_text(title), ends_section=True)
    for shape in shapes:
        if (table := next(find_all(shape, "tbl"), None)) is not None:
            add_table(builder, _rows(table))
        elif shape is not title:
            builder.paragraph(drawing_text(shape))
    add_linked_drawings(package, part, builder)
    notes = "\n".join(map(drawing_text, _in_order(package.linked(part, "notesSlide"), []))).strip()
    if notes:
        builder.paragraph(f"Speaker notes: {notes}")
    for name, content in package.embedded(part):
        builder.attachment(2, name, content)
    if any(next(find_all(shape, "buAutoNum"), None) is not None for shape in shapes):
        builder.note(LIST_NUMBERS_NOTE)
    if package.links(part, "comments"):
        builder.note(COMMENTS_NOTE)
    return builder.length > length


def _rows(table: Element) -> Iterator[list[str]]:
    above: dict[int, str] = {}
    for row in find_all(table, "tr"):
        for column, cell in enumerate(find_all(row, "tc")):
            if cell.get("vMerge") not in {"1", "true"}:
                above[column] = drawing_text(cell)
        yield list(above.values())


def _templates(package: Package, layout: str) -> list[Element]:
    """The shapes of a layout and its master, from which a slide's placeholders inherit their
    position.
    """
    roots = [package.parse(layout), package.linked(layout, "slideMaster")] if layout else []
    return [shape for root in roots for shape in find_all(root, "sp")]


def _in_order(container: Element | None, templates: list[Element]) -> list[Element]:
    """The shapes that have text, in reading order. Those of a group stay together."""
    placed = [_placed(shape, templates) for shape in _children(container)]
    return [
        member
        for shape in in_reading_order(placed)
        for member in (_in_order(shape, templates) if name_of(shape) == "grpSp" else [shape])
    ]


def _children(container: Element | None) -> Iterator[Element]:
    for child in () if container is None else container:
        if name_of(child) in {"sp", "graphicFrame", "grpSp"}:
            if _role(child) not in _FURNITURE and next(find_all(child, "t"), None) is not None:
                yield child
        elif name_of(child) in {"cSld", "spTree", "AlternateContent", "Choice"}:
            yield from _children(child)


def _placed(shape: Element, templates: list[Element]) -> Placed[Element]:
    own = _placeholder(shape)
    inherited = (
        template
        for key in ("idx", "type")
        for template in templates
        if own and own[key] == _placeholder(template).get(key)
    )
    for candidate in chain([shape], inherited):
        frame = next(find_all(candidate, "xfrm"), None)
        offset, size = find(frame, "off"), find(frame, "ext")
        if offset is not None and size is not None:
            numbers = offset.get("x"), offset.get("y"), size.get("cx"), size.get("cy")
            return Placed(shape, *(float(number or 0) for number in numbers))
    return Placed(shape, 0, 0, 0, 0)


def _placeholder(shape: Element) -> dict[str, str]:
    element = find(shape, "nvSpPr", "nvPr", "ph")
    return {} if element is None else {"idx": "0", "type": "body"} | dict(element.items())


def _role(shape: Element) -> str | None:
    return _placeholder(shape).get("type")
