"""The zipped XML that Office and OpenDocument files are made of.

Names are matched without their namespace, which differs between Strict and ordinary Office files.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias
from urllib.parse import unquote

from lxml import etree

from groundwell.text.reading.limits import Limits

Element: TypeAlias = etree._Element

_PARSING: dict[str, Any] = {"resolve_entities": False, "huge_tree": True, "remove_comments": True}
_PIECE_BYTES = 64 * 1024


class Package:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = frozenset(self.archive.namelist())
        # zipfile stops at a member's declared size, so a false declaration gains nothing.
        size = sum(member.file_size for member in self.archive.infolist())
        limits.check("max_unpacked_bytes", "The unpacked size in bytes", size)

    def parse(self, part: str) -> Element:
        parser: etree.XMLParser[Element] = etree.XMLParser(**_PARSING)
        with self.archive.open(part) as stream:
            return etree.parse(stream, parser).getroot()

    def stream(self, part: str, parent: str) -> Iterator[Element]:
        """The children of `parent`, one at a time, so that a long part is never whole in memory."""
        # An event for every element would cost more than the parsing does.
        parser = etree.XMLPullParser(["start"], tag="{*}" + parent, **_PARSING)
        holder = None
        with self.archive.open(part) as stream:
            while piece := stream.read(_PIECE_BYTES):
                parser.feed(piece)
                for _, element in parser.read_events():
                    holder = element if holder is None else holder
                if holder is not None:
                    # The last child may still be incomplete.
                    yield from holder[:-1]
                    del holder[:-1]
        parser.close()
        yield from () if holder is None else holder

    def links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        targets = {
            link.get("Id", ""): posixpath.join("/", folder, unquote(link.get("Target", "")))
            for link in (self.parse(listing) if listing in self.names else ())
            if link.get("Type", "").endswith(f"/{kind}") and link.get("TargetMode") != "External"
        }
        return {key: posixpath.normpath(target).lstrip("/") for key, target in targets.items()}

    def linked(self, part: str, kind: str) -> Element | None:
        target = next(iter(self.links(part, kind).values()), None)
        return self.parse(target) if target and target in self.names else None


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
