"""Reads Word's styles, which say which paragraphs are headings and how runs are formatted."""

import re
from collections.abc import Iterator
from functools import cache

from groundwell.text.reading.xml import Element, attribute, find, find_all

RUN_MARKS = ("vanish", "strike", "dstrike", "vertAlign")
"""The properties of a run that change how it is read."""

OFF = frozenset({None, "0", "false", "off"})
_BODY_TEXT_LEVEL = 9


def value_of(element: Element | None, *path: str) -> str | None:
    return attribute(find(element, *path), "val")


def is_on(switch: Element | None) -> bool:
    return switch is not None and (attribute(switch, "val") or "on") not in OFF


class Styles:
    """Answers questions about a paragraph's properties, following its style's ancestors."""

    def __init__(self, root: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in find_all(root, "style")}
        self._run_marks = cache(self._find_run_marks)

    def name(self, properties: Element | None) -> str:
        """The paragraph style's name.

        Unlike its id, a built-in style's name is English in any language.
        """
        identifier = value_of(properties, "pStyle") or ""
        return (value_of(self._styles.get(identifier), "name") or identifier).lower()

    def heading_level(self, properties: Element | None) -> int | None:
        name = self.name(properties)
        if name == "title":
            return 0
        if numbered := re.fullmatch(r"heading ?(\d)", name):
            return int(numbered[1])
        level = int(self._inherited(properties, "outlineLvl") or _BODY_TEXT_LEVEL)
        return level + 1 if level < _BODY_TEXT_LEVEL else None

    def list_position(self, properties: Element | None) -> tuple[str | None, int]:
        depth = self._inherited(properties, "numPr", "ilvl")
        return self._inherited(properties, "numPr", "numId"), int(depth or 0)

    def marks_runs(self, properties: Element | None) -> bool:
        return bool(self._run_marks(value_of(properties, "pStyle")))

    def run_value(self, run: Element | None, paragraph: Element | None, name: str) -> str | None:
        """One of `RUN_MARKS`, from the run's properties, its style or its paragraph's style."""
        styles = value_of(run, "rStyle"), value_of(paragraph, "pStyle")
        values = (_switch(run, name), *(self._run_marks(style).get(name) for style in styles))
        return next(filter(None, values), None)

    def _find_run_marks(self, identifier: str | None) -> dict[str, str]:
        return {
            name: value
            for style in reversed(list(self._lineage(identifier)))
            for name in RUN_MARKS
            if (value := _switch(find(style, "rPr"), name))
        }

    def _inherited(self, properties: Element | None, *path: str) -> str | None:
        styles = self._lineage(value_of(properties, "pStyle"))
        values = (value_of(style, "pPr", *path) for style in styles)
        return value_of(properties, *path) or next(filter(None, values), None)

    def _lineage(self, identifier: str | None) -> Iterator[Element]:
        for _ in range(10):  # Styles can be based on each other in a circle.
            if (style := self._styles.get(identifier)) is None:
                return
            yield style
            identifier = value_of(style, "basedOn")


def _switch(properties: Element | None, name: str) -> str | None:
    element = find(properties, name)
    return None if element is None else attribute(element, "val") or "on"
