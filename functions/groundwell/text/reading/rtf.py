"""Rich Text Format, as paragraphs. Footnotes and text boxes follow the body."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.runs import join_runs, styled

_DELETION = re.compile(r"\{(?:\\[a-z]+-?\d* ?)*?\\deleted(?![a-z0])(?:\\.|[^{}\\])*+\}", re.DOTALL)
_ASIDE = re.compile(r"\{(?:\\\*)?\\(?:footnote|shptxt)\b")
_MARGIN = re.compile(r"\{\\(?:header|footer)[lrf]?\b")
_MARKED = re.compile(r"\\(?:strike|striked1|super)(?![a-z0])")
_STYLE = re.compile(r"\\(striked?|super|sub|nosupersub|plain)(?![a-z])(\d*) ?|\\.|[{}]", re.DOTALL)
# Noncharacters, which no text holds, for plain, raised, struck, and both.
_SIGNS = "\ufdd0\ufdd1\ufdd2\ufdd3"
_DIVIDER = "\ufdd4"
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def read_rtf(source: str, builder: Builder) -> None:
    source = _DELETION.sub("", source)
    if _MARKED.search(source):
        source = "".join(_with_styles_spelled(source))
    # The library passes over these groups, so they are copied to the end as ordinary text.
    asides, margins = (
        "".join(rf"\par{{{group}}}" for group in _groups(opener, source))
        for opener in (_ASIDE, _MARGIN)
    )
    source = source.rstrip().removesuffix("}") + asides + _DIVIDER + margins + "}"
    text = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the basic plane are written as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    body, _, margins = text.partition(_DIVIDER)
    builder.margins(_styled_text(margins).splitlines())
    for line in _styled_text(body).splitlines():
        # The library ends each table cell with a bar.
        builder.paragraph(line[:-1].replace("|", " | ") if line.endswith("|") else line)


def _with_styles_spelled(source: str) -> Iterator[str]:
    """The library drops formatting, so each change of it is written into the text as a sign."""
    styles, position = [(False, False)], 0
    for token in _STYLE.finditer(source):
        before = raised, struck = styles[-1]
        if token[0] == "{":
            styles.append(before)
        elif token[0] == "}":
            styles = styles[:-1] or styles
        elif token[1] == "plain":
            styles[-1] = False, False
        elif token[1] and token[1].startswith("strike"):
            styles[-1] = raised, token[2] != "0"
        elif token[1]:
            styles[-1] = token[1] == "super" and token[2] != "0", struck
        if styles[-1] != before:
            yield source[position : token.end()] + _SIGNS[styles[-1][0] + 2 * styles[-1][1]]
            position = token.end()
    yield source[position:]


def _styled_text(text: str) -> str:
    first, *rest = re.split(f"([{_SIGNS}])", text)
    styles = map(_SIGNS.index, rest[::2])
    runs = (
        styled(run, raised=n & 1, struck=n & 2) for n, run in zip(styles, rest[1::2], strict=True)
    )
    return join_runs([first, *runs])


def _groups(opener: re.Pattern[str], source: str) -> Iterator[str]:
    for opening in opener.finditer(source):
        depth = 1
        for brace in _BRACE.finditer(source, opening.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                yield source[opening.end() : brace.start()]
                break
