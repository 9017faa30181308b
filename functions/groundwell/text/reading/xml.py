"""The zipped XML that Office and OpenDocument files are made of.

Names are matched without their namespace, which differs between Strict and ordinary Office files.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias
from urllib.parse import unquote

from lxml import etree

from groundwell.text.reading.limits import Limits
from groundwell.text.reading.ole_objects import File, unwrapped

Element: TypeAlias = etree._Element

_PARSING: dict[str, Any] = {"resolve_entities": False, "huge_tree": True, "remove_comments": True}
_PIECE_BYTES = 64 * 1024


class Package:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = frozenset(self.archive.namelist())
        # Check the declared sizes. They can be trusted, because zipfile never reads past them.
        size = sum(member.file_size for member in self.archive.infolist())
        limits.check("max_unpacked_bytes", "The unpacked size in bytes", size)

    def parse(self, part: str) -> Element:
        parser: etree.XMLParser[Element] = etree.XMLParser(**_PARSING)
        with self.archive.open(part) as stream:
            return _with_addresses(etree.parse(stream, parser).getroot(), self._addresses(part))

    def stream(self, part: str, parent: str) -> Iterator[Element]:
        """The children of `parent`, one at a time, so that a long part is never whole in memory."""
        # Ask for events on the parent only, since one for every element would cost more than
        # parsing.
        parser = etree.XMLPullParser(["start"], tag="{*}" + parent, **_PARSING)
        holder, addresses = None, self._addresses(part)
        with self.archive.open(part) as stream:
            while piece := stream.read(_PIECE_BYTES):
                parser.feed(piece)
                for _, element in parser.read_events():
                    holder = element if holder is None else holder
                if holder is not None:
                    # Yield and free all the children but the last, which may still be incomplete.
                    yield from (_with_addresses(child, addresses) for child in holder[:-1])
                    del holder[:-1]
        parser.close()
        if holder is not None:
            yield from _with_addresses(holder, addresses)

    def parse_without(self, part: str, name: str) -> Element:
        """Parse a part without its one large element `name`.

        That element is cut out of the bytes, which is far quicker than parsing it.
        """
        opening, closing = (
            re.compile(tag % name.encode()) for tag in (rb"<(\w+:)?%s\b", rb"</(\w+:)?%s\s*>")
        )
        with self.archive.open(part) as stream:
            head = piece = stream.read(_PIECE_BYTES)
            while not (start := opening.search(head)) and (piece := stream.read(len(head))):
                head += piece
            rest = head
            while not (end := closing.search(rest)) and (piece := stream.read(_PIECE_BYTES)):
                rest = rest[-100:] + piece
            if not (start and end):
                return self.parse(part)
            kept = head[: start.start()] + rest[end.end() :] + stream.read()
        root = etree.fromstring(kept, etree.XMLParser(**_PARSING))
        return _with_addresses(root, self._addresses(part))

    def embedded(self, part: str) -> Iterator[File]:
        """The name and content of each file that is embedded in `part`."""
        targets = self.links(part, "package") | self.links(part, "oleObject")
        for target in sorted(self.names.intersection(targets.values())):
            yield unwrapped(posixpath.basename(target), self.archive.read(target))

    def links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the reference's id."""
        folder = posixpath.dirname(part)
        targets = {
            link.get("Id", ""): posixpath.join("/", folder, unquote(link.get("Target", "")))
            for link in self._relationships(part, kind)
            if link.get("TargetMode") != "External"
        }
        return {key: posixpath.normpath(target).lstrip("/") for key, target in targets.items()}

    def linked(self, part: str, kind: str) -> Element | None:
        target = next(iter(self.links(part, kind).values()), None)
        return self.parse(target) if target and target in self.names else None

    def _addresses(self, part: str) -> dict[str | None, str]:
        links = self._relationships(part, "hyperlink")
        return {link.get("Id"): link.get("Target", "") for link in links}

    def _relationships(self, part: str, kind: str) -> list[Element]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = self.parse(listing) if listing in self.names else ()
        return [link for link in links if link.get("Type", "").endswith(f"/{kind}")]


def _with_addresses(element: Element, addresses: dict[str | None, str]) -> Element:
    """Copy each link's URL into an `address` attribute.

    The XML itself has only a relationship id.
    """
    for link in element.iter("{*}hyperlink", "{*}hlinkClick") if addresses else ():
        link.set("address", addresses.get(attribute(link, "id"), ""))
    return element


def name_of(element: Element) -> str:
    return _local_name(tag) if isinstance(tag := element.tag, str) else ""


@lru_cache(maxsize=1024)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """The value of an attribute that has a namespace."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.endswith("}" + name)), None)


def find(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is not None:
            element = next(element.iterchildren("{*}" + name), None)
    return element


def find_all(element: Element | None, name: str) -> Iterator[Element]:
    """Every descendant with this name."""
    return iter(()) if element is None else element.iterdescendants("{*}" + name)
