"""The numbers that Word prints before list items, so that clause 4.2 can be found by its number."""

import re
from collections import defaultdict
from collections.abc import Callable

from groundwell.text.labels import ordinal
from groundwell.text.reading.docx_styles import is_on, value_of
from groundwell.text.reading.xml import Element, attribute, find, find_all

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_HAN_DIGITS = ("", *"一二三四五六七八九")

_Levels = dict[int, Element]


class Numbering:
    """Counts list items as Word does.

    Each list (`num`) uses a scheme (`abstractNum`) and may override its levels. Lists with the same
    scheme share their counters.
    """

    def __init__(self, root: Element | None, note: Callable[[str], None]) -> None:
        self._note = note
        schemes = {attribute(each, "abstractNumId"): each for each in find_all(root, "abstractNum")}
        by_style = {value_of(each, "styleLink"): each for each in schemes.values()}
        self._lists: dict[str | None, tuple[Element | None, _Levels]] = {}
        self._restarts: dict[str | None, dict[int, int]] = defaultdict(dict)
        for item in find_all(root, "num"):
            list_id, scheme = attribute(item, "numId"), schemes.get(value_of(item, "abstractNumId"))
            if style := value_of(scheme, "numStyleLink"):
                scheme = by_style.get(style)
            levels = (*find_all(scheme, "lvl"), *find_all(item, "lvl"))
            self._lists[list_id] = scheme, {_depth(level): level for level in levels}
            for override in find_all(item, "lvlOverride"):
                if start := value_of(override, "startOverride"):
                    self._restarts[list_id][_depth(override)] = int(start)
        self._counts: defaultdict[Element | None, dict[int, int]] = defaultdict(dict)

    def next_label(self, list_id: str | None, depth: int) -> str:
        scheme, levels = self._lists.get(list_id, (None, {}))
        if (level := levels.get(depth)) is None:
            return ""
        counts, restarts = self._counts[scheme], self._restarts[list_id]
        if depth in restarts:
            counts[depth] = restarts.pop(depth)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else _start(level)
        for other, definition in levels.items():
            if other < depth:
                # Start the counter of any higher level that has had no item yet, as Word does.
                counts.setdefault(other, restarts.pop(other, _start(definition)))
            elif other > depth and depth < int(value_of(definition, "lvlRestart") or other):
                counts.pop(other, None)
        if value_of(level, "numFmt") == "bullet":
            return "- "

        def numeral(slot: re.Match[str]) -> str:
            shown = int(slot[1]) - 1
            style = value_of(levels.get(shown), "numFmt") or "decimal"
            # Legal numbering writes every level in digits, as in Section 1.01 under Article I.
            if is_on(find(level, "isLgl")) and style not in {"decimalZero", "none"}:
                style = "decimal"
            return self._numeral(counts.get(shown, _start(levels.get(shown))), style)

        label = re.sub(r"%(\d)", numeral, value_of(level, "lvlText") or "")
        return f"{label} " if label else ""

    def _numeral(self, count: int, style: str) -> str:
        match style:
            case "none" | "bullet":
                return ""
            case "decimalZero":
                return f"{count:02}"
            case "ordinal":
                return ordinal(count)
            case "lowerLetter" | "upperLetter" | "lowerRoman" | "upperRoman" if 0 < count < 4000:
                numeral = _roman(count) if style.endswith("Roman") else _letters(count)
                return numeral.upper() if style.startswith("upper") else numeral
            case _ if re.match("(chin|japan|taiwan)eseCounting", style) and 0 < count < 100:
                tens, ones = divmod(count, 10)
                return _HAN_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _HAN_DIGITS[ones]
            case _ if not style.startswith("decimal"):
                self._note(
                    "Some list numbers are given in digits, though Word prints them otherwise."
                )
        return str(count)


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)


def _start(level: Element | None) -> int:
    return int(value_of(level, "start") or 0)


def _letters(count: int) -> str:
    rounds, letter = divmod(count - 1, 26)
    return chr(ord("a") + letter) * (rounds + 1)


def _roman(count: int) -> str:
    numeral = ""
    for value, digits in _ROMAN:
        times, count = divmod(count, value)
        numeral += digits * times
    return numeral
