"""HTML pages, and the fragments that rich-text editors save."""

import re
from collections.abc import Callable, Iterator

from lxml import etree

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.equations import equation_text
from groundwell.text.reading.runs import join_runs, link, styled, tick
from groundwell.text.reading.tables import add_table, spread_spans
from groundwell.text.reading.xml import Element

_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "nav", "svg", "iframe", "del", "rt", "rp"}
)
_UNSEEN_INPUTS = frozenset({"hidden", "password", "submit", "reset", "button", "image", "file"})
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
        *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li"),
        *("main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "title", "tr", "ul"),
        *_HEADINGS,
    }
)
_SPACE = re.compile(r"\s+")
_CONTAINERS = frozenset({"html", "body", "main", "article", "section", "div"})
_PIECE_BYTES = 256 * 1024


def read_html(text: str, builder: Builder) -> None:
    page = _Page(builder)
    if (root := _parse(text, page.visit_finished)) is not None:
        page.visit(root)
        page.end_paragraph()


def html_words(fragment: str) -> str:
    """The words of a short piece of HTML, on one line."""
    root = _parse(fragment)
    return "" if root is None else _words(root)


def _parse(text: str, on_progress: Callable[[Element], None] | None = None) -> Element | None:
    """Parse HTML in pieces. `on_progress` is called with the partial tree between them."""
    # Remove `</body>` and `</html>`. The parser would drop what follows them, but a browser shows
    # it.
    source = re.sub(r"(?i)</(?:body|html)\s*>", "", text).encode("utf-8", "replace")
    if not source.strip():
        return None
    parser = etree.HTMLPullParser(
        ["start"],
        tag="html",
        encoding="utf-8",
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,
    )
    root = None
    for start in range(0, len(source), _PIECE_BYTES):
        if root is not None and on_progress:
            on_progress(root)
        parser.feed(source[start : start + _PIECE_BYTES])
        root = next((element for _, element in parser.read_events()), root)
    whole: Element | None = parser.close()
    # Raise if the parser ran out of memory or depth. It would otherwise return a silently truncated
    # page.
    for error in parser.feed_error_log:
        if error.type == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError
        if "depth" in error.message:
            raise RecursionError
    return whole


class _Page:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._parts: list[str] = []
        self._marker = ""

    def end_paragraph(self) -> None:
        text = "\n".join(one_line(line) for line in join_runs(self._parts).split("\n")).strip()
        self._parts.clear()
        if text:
            self._builder.paragraph(self._marker + text)
            self._marker = ""

    def visit(self, element: Element, marker: str = "") -> None:
        if _is_unseen(element):
            return
        if element.tag in _BLOCKS:
            self.end_paragraph()
        if element.tag in _HEADINGS:
            self._builder.heading(int(str(element.tag)[1]), _words(element))
        elif element.tag == "pre":
            self._builder.paragraph(join_runs(_pieces(element)).replace("\r\n", "\n"))
        elif element.tag == "table" and _holds_data(element):
            for caption in element.iterchildren("caption"):
                self._builder.paragraph(_words(caption))
            add_table(self._builder, _table_rows(element))
        elif element.tag in {"math", "select", "sup"} or _is_struck(element):
            self._marker = marker or self._marker
            self._parts += _pieces(element)
        else:
            self._marker = marker or self._marker
            self._visit_children(element)
            self._parts.append(_link(element))
        if element.tag in _BLOCKS:
            self.end_paragraph()

    def visit_finished(self, container: Element) -> None:
        """Visit and remove the elements that are completely parsed, to save memory: a whole tree
        takes 20 times the size of its source.
        """
        if container.tag not in _CONTAINERS or _is_unseen(container) or not len(container):
            return
        *finished, last = container
        if finished or container.text:
            self.end_paragraph()
        self._parts.append(_SPACE.sub(" ", container.text or ""))
        container.text = None
        for child in finished:
            self.visit(child)
            self._parts.append(_SPACE.sub(" ", child.tail or ""))
            container.remove(child)
        self.visit_finished(last)

    def _visit_children(self, element: Element) -> None:
        self._parts += [_stand_in(element), _SPACE.sub(" ", element.text or "")]
        number = _number(element.get("start")) - 1
        for child in element:
            marker = ""
            if child.tag == "li":
                number += 1
                marker = f"{number}. " if element.tag == "ol" else "- "
            self.visit(child, marker)
            self._marker = "" if marker else self._marker
            self._parts.append(_SPACE.sub(" ", child.tail or ""))


def _is_unseen(element: Element) -> bool:
    hidden = element.get("hidden") is not None or _HIDDEN_STYLE.search(element.get("style", ""))
    return element.tag in _UNSEEN or bool(hidden)


def _stand_in(element: Element) -> str:
    """What a browser shows for an element that has no text of its own."""
    match element.tag:
        case "br":
            return "\n"
        case "img" if description := element.get("alt"):
            return f" {one_line(description)} "
        case "input" if (kind := element.get("type", "").lower()) not in _UNSEEN_INPUTS:
            if kind in {"checkbox", "radio"}:
                return f" {tick(element.get('checked') is not None)}"
            return f" {element.get('value', '')} "
    return ""


def _is_struck(element: Element) -> bool:
    return element.tag in {"s", "strike"} or "line-through" in element.get("style", "")


def _pieces(element: Element) -> Iterator[str]:
    if _is_unseen(element):
        return
    if element.tag == "math":
        yield equation_text(element)
    elif element.tag == "select":
        yield from (f" {option.text or ''} " for option in element.iterfind(".//*[@selected]"))
    elif element.tag == "sup" or _is_struck(element):
        text = _SPACE.sub(" ", join_runs(_inner_pieces(element)))
        yield styled(text, raised=element.tag == "sup", struck=_is_struck(element))
    else:
        yield from _inner_pieces(element)


def _inner_pieces(element: Element) -> Iterator[str]:
    edge = "\n" if element.tag in _BLOCKS else ""
    yield edge + _stand_in(element) + (element.text or "")
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
    yield _link(element)
    yield edge


def _link(element: Element) -> str:
    """A link's address, or "" if it has no text, like an icon."""
    if element.tag != "a" or not (address := link(element.get("href"))):
        return ""
    words = "".join(element.xpath(".//text() | .//img/@alt"))
    return address if words.strip() else ""


def _words(element: Element) -> str:
    return one_line(join_runs(_pieces(element)))


def _holds_data(table: Element) -> bool:
    """Whether a table holds data.

    One that only lays out a page, as in e-mail, is read as paragraphs.
    """
    nested = next(table.iterdescendants("table", *_HEADINGS), None)
    parts = {"caption", "col", "colgroup", "thead", "tbody", "tfoot", "tr"}
    return (
        nested is None
        and table.get("role") != "presentation"
        and all(child.tag in parts for child in table)
        and any(len(row) > 1 for row in table.iter("tr"))
    )


def _table_rows(table: Element) -> Iterator[list[str]]:
    return spread_spans(
        ((_words(cell), _number(cell.get("rowspan")), _number(cell.get("colspan"))) for cell in row)
        for row in table.iter("tr")
        if not _is_unseen(row)
    )


def _number(value: str | None) -> int:
    return int(value[:9]) if value and value.isdecimal() else 1
