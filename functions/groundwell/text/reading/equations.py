"""Equations on one line, from Office's markup or MathML. A third is `1/3`, and never 13."""

import re

from groundwell.text.labels import one_line
from groundwell.text.reading.runs import Standalone
from groundwell.text.reading.xml import Element, attribute, find, name_of

# For each element, how its parts are written, in the order that they are stored.
_LAYOUTS = {
    **dict.fromkeys(("f", "mfrac"), "{}/{}"),
    **dict.fromkeys(("sSup", "msup", "limUpp", "mover"), "{}^{}"),
    **dict.fromkeys(("sSub", "msub", "limLow", "munder"), "{}_{}"),
    **dict.fromkeys(("sSubSup", "msubsup", "munderover"), "{}_{}^{}"),
    "sPre": "_{}^{} {}",
    "mroot": "{}^(1/{})",
}
_SEPARATORS = {"m": "; ", "mtable": "; ", "eqArr": "; ", "mr": ", ", "mtr": ", ", "func": " "}
_TOKENS = frozenset({"t", "mi", "mn", "mo", "ms", "mtext"})
_LEFT_OUT = frozenset({"annotation", "annotation-xml", "del", "mphantom"})
_ONE_TERM = re.compile(r"[\d.,]*|[^\W\d]+|\W|\([^()]*\)")


def equation_text(equation: Element) -> str:
    return Standalone(one_line(_text(equation)))


def _text(element: Element) -> str:
    name = name_of(element)
    if name in _TOKENS:
        return element.text or ""
    parts = [_text(child) for child in element if _is_content(name_of(child))]
    if (layout := _LAYOUTS.get(name)) and len(parts) == layout.count("{}"):
        # Office stacks the two halves of a binomial as a fraction without a bar.
        layout = "{} over {}" if _option(element, "type", "") == "noBar" else layout
        # The spaces keep `2 1/3` and `10^6 7` from running together.
        return f" {layout.format(*map(_term, parts))} "
    match name, parts:
        case "rad", [degree, base] if degree.strip():
            return f" {_term(base)}^(1/{_term(degree)}) "
        case "rad" | "msqrt", _:
            return f"√{_term(''.join(parts))} "
        case "nary", [low, high, body]:
            limits = "".join(sign + _term(part) for sign, part in (("_", low), ("^", high)) if part)
            return f" {_option(element, 'chr', '∫')}{limits} {body}"
        case "d" | "mfenced", _:
            inside = _option(element, "sepChr", ",").join(part.strip() for part in parts)
            return _option(element, "begChr", "(") + inside + _option(element, "endChr", ")")
    return _SEPARATORS.get(name, "").join(parts)


def _is_content(name: str) -> bool:
    return name not in _LEFT_OUT and not name.endswith("Pr")


def _term(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _option(element: Element, name: str, default: str) -> str:
    value = attribute(find(element, f"{name_of(element)}Pr", name), "val")
    return default if value is None else value
