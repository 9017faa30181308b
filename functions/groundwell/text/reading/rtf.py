"""Rich Text Format, as paragraphs. Footnotes and text boxes follow the body."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from groundwell.text.reading.builder import Builder

_DELETION = re.compile(r"\{(?:\\[a-z]+-?\d* ?)*?\\deleted(?![a-z0])(?:\\.|[^{}\\])*+\}", re.DOTALL)
_ASIDE = re.compile(r"\{(?:\\\*)?\\(?:footnote|shptxt)\b")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def read_rtf(source: str, builder: Builder) -> None:
    source = _DELETION.sub("", source)
    # The library passes over asides, so they are copied to the end as ordinary text.
    asides = "".join(rf"\par{{{aside}}}" for aside in _asides(source))
    source = source.rstrip().removesuffix("}") + asides + "}"
    text = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the basic plane are written as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for line in text.splitlines():
        # The library ends each table cell with a bar.
        builder.paragraph(line[:-1].replace("|", " | ") if line.endswith("|") else line)


def _asides(source: str) -> Iterator[str]:
    for opening in _ASIDE.finditer(source):
        depth = 1
        for brace in _BRACE.finditer(source, opening.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                yield source[opening.end() : brace.start()]
                break
