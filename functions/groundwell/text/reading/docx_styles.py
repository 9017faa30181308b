"""What Word keeps outside the text: which paragraphs are headings, and their clause numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from groundwell.text.reading.xml import Element, attribute, find, find_all

RUN_MARKS = ("vanish", "strike", "dstrike", "vertAlign")
"""The properties of a run that change how it is read."""

_BODY_TEXT_LEVEL = 9
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def value_of(element: Element | None, *path: str) -> str | None:
    return attribute(find(element, *path), "val")


class Styles:
    """Answers questions about a paragraph's properties, following its style's ancestors."""

    def __init__(self, root: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in find_all(root, "style")}
        self._run_marks = cache(self._find_run_marks)

    def name(self, properties: Element | None) -> str:
        """Built-in styles have English names in every language; their ids are translated."""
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


class Numbering:
    """Counts list items, so that clause 4.2 can be found by its number."""

    def __init__(self, root: Element | None) -> None:
        self._lists = {attribute(item, "numId"): item for item in find_all(root, "num")}
        self._levels = {
            (attribute(scheme, "abstractNumId"), int(attribute(level, "ilvl") or 0)): level
            for scheme in find_all(root, "abstractNum")
            for level in find_all(scheme, "lvl")
        }
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[str] = set()

    def next_label(self, list_id: str | None, depth: int) -> str:
        scheme = value_of(self._lists.get(list_id), "abstractNumId")
        level = self._levels.get((scheme, depth))
        if list_id is None or level is None:
            return ""
        if value_of(level, "numFmt") == "bullet":
            return "- "
        counts = self._counts[scheme]
        if list_id not in self._begun:
            self._begun.add(list_id)
            for override in find_all(self._lists[list_id], "lvlOverride"):
                if start := value_of(override, "startOverride"):
                    counts[int(attribute(override, "ilvl") or 0)] = int(start) - 1
        counts[depth] = counts[depth] + 1 if depth in counts else self._start(scheme, depth)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        template = value_of(level, "lvlText") or ""
        label = re.sub(r"%(\d)", lambda slot: self._numeral(scheme, int(slot[1]) - 1), template)
        return f"{label} " if label else ""

    def _start(self, scheme: str | None, depth: int) -> int:
        return int(value_of(self._levels.get((scheme, depth)), "start") or 1)

    def _numeral(self, scheme: str | None, depth: int) -> str:
        count = self._counts[scheme].get(depth, self._start(scheme, depth))
        style = value_of(self._levels.get((scheme, depth)), "numFmt") or ""
        if style == "none":
            return ""
        if not 0 < count < 4000 or not style.endswith(("Letter", "Roman")):
            return str(count)
        numeral = _roman(count) if style.endswith("Roman") else _letters(count)
        return numeral.upper() if style.startswith("upper") else numeral


def _letters(count: int) -> str:
    rounds, letter = divmod(count - 1, 26)
    return chr(ord("a") + letter) * (rounds + 1)


def _roman(count: int) -> str:
    numeral = ""
    for value, digits in _ROMAN:
        times, count = divmod(count, value)
        numeral += digits * times
    return numeral
