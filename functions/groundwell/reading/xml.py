"""The zipped XML that Office and OpenDocument files are made of.

Names are matched without their namespace, which differs between Strict and ordinary Office files.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from groundwell.reading.limits import Limits

Element: TypeAlias = etree._Element


class Package:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = frozenset(self.archive.namelist())
        # zipfile stops at a member's declared size, so a false declaration gains nothing.
        size = sum(member.file_size for member in self.archive.infolist())
        limits.check("max_unpacked_bytes", "The unpacked size in bytes", size)

    def parse(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
        with self.archive.open(part) as stream:
            return etree.parse(stream, parser).getroot()

    def stream(self, part: str, parent: str) -> Iterator[Element]:
        """The children of `parent`, one at a time, so that a long part is never whole in memory."""
        with self.archive.open(part) as stream:
            for _, element in etree.iterparse(stream, resolve_entities=False, huge_tree=True):
                above = element.getparent()
                if above is not None and name_of(above) == parent:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del above[0]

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
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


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
