"""Rich Text Format, as paragraphs. Footnotes and text boxes follow the body."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from groundwell.text.reading.builder import COMMENTS_NOTE, Builder
from groundwell.text.reading.ole_objects import File, packaged_file, unwrapped
from groundwell.text.reading.runs import join_runs, link, styled

_DELETION = re.compile(r"\{(?:\\[a-z]+-?\d* ?)*?\\deleted(?![a-z0])(?:\\.|[^{}\\])*+\}", re.DOTALL)
_ASIDE = re.compile(r"\{(?:\\\*)?\\(?:footnote|shptxt)\b")
_MARGIN = re.compile(r"\{\\(?:header|footer)[lrf]?\b")
_MARKED = re.compile(r"\\(?:strike|striked1|super)(?![a-z0])")
_STYLE = re.compile(r"\\(striked?|super|sub|nosupersub|plain)(?![a-z])(\d*) ?|\\.|[{}]", re.DOTALL)
# Markers for plain, raised, struck, and raised and struck text. They are Unicode noncharacters, so
# no real text holds them.
_STYLE_MARKERS = "\ufdd0\ufdd1\ufdd2\ufdd3"
# More markers: for the start of headers and footers, for a literal bar, and around a link's
# address.
_DIVIDER, _BAR, _ADDRESS_START, _ADDRESS_END = "\ufdd4\ufdd5\ufdd6\ufdd7"
_FIELD = re.compile(r"\{\\field\b")
_HYPERLINK = re.compile(r'HYPERLINK[^"]{0,200}?"([^"]*)"')
_OBJECT = re.compile(r"\{\\\*\\objdata\b")
_COMMENT = re.compile(r"\{\\\*\\annotation\b")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def read_rtf(source: str, builder: Builder) -> None:
    source = _with_links_spelled(_DELETION.sub("", source)).replace("|", _BAR)
    files = [_embedded_file(source[start:end]) for start, end in _groups(_OBJECT, source)]
    if _MARKED.search(source):
        source = "".join(_with_styles_spelled(source))
    # Copy footnotes, text boxes, headers and footers to the end as ordinary text, since striprtf
    # skips them.
    asides, margins = (
        "".join(rf"\par{{{source[start:end]}}}" for start, end in _groups(opener, source))
        for opener in (_ASIDE, _MARGIN)
    )
    source = source.rstrip().removesuffix("}") + asides + _DIVIDER + margins + "}"
    text = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # Join surrogate pairs, which is how RTF writes characters such as emoji.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    body, _, margins = text.partition(_DIVIDER)
    builder.margins(_styled_text(margins).replace(_BAR, "|").splitlines())
    for line in _styled_text(body).splitlines():
        # A line that ends in a bar is a table row, because striprtf writes one after each cell.
        is_row = line.endswith("|")
        cells = line[:-1].replace("|", " | ") if is_row else line
        builder.paragraph(cells.replace(_BAR, r"\|" if is_row else "|"))
    for file in files:
        builder.attachment(1, *file)
    if _COMMENT.search(source):
        builder.note(COMMENTS_NOTE)


def _with_links_spelled(source: str) -> str:
    """Write each link's address after its text, between two markers, since striprtf drops
    addresses.
    """
    pieces, position = [], 0
    for start, end in _groups(_FIELD, source):
        instruction = source[start:end].partition(r"\fldrslt")[0]
        if start >= position and (found := _HYPERLINK.search(instruction)):
            field = source[position : end + 1].replace("HYPERLINK", "")
            address = re.sub(r"\\[a-z]+-?\d* ?|[\\{}]", "", found[1])
            pieces.append(f"{field}{_ADDRESS_START}{address}{_ADDRESS_END}")
            position = end + 1
    return "".join(pieces) + source[position:]


def _embedded_file(digits: str) -> File:
    """Decode an OLE 1 object from hexadecimal.

    After 8 bytes it has three names and the data, each preceded by its length.
    """
    digits = re.sub(r"\\[a-z]+\d*|[^0-9a-fA-F]", "", digits)
    data, values = bytes.fromhex(digits[: len(digits) // 2 * 2])[8:], []
    for _ in range(4):
        end = 4 + int.from_bytes(data[:4], "little")
        values.append(data[4:end])
        data = data[end:]
    return unwrapped(*packaged_file(values[0].rstrip(b"\0").decode("latin-1"), values[3]))


def _with_styles_spelled(source: str) -> Iterator[str]:
    """Insert a marker at each change of superscript or strike-out, which striprtf drops."""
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
            marker = _STYLE_MARKERS[styles[-1][0] + 2 * styles[-1][1]]
            yield source[position : token.end()] + marker
            position = token.end()
    yield source[position:]


def _styled_text(text: str) -> str:
    parts = re.split(f"{_ADDRESS_START}(.*?){_ADDRESS_END}", text)
    text = join_runs(link(part) if index % 2 else part for index, part in enumerate(parts))
    first, *rest = re.split(f"([{_STYLE_MARKERS}])", text)
    styles = map(_STYLE_MARKERS.index, rest[::2])
    runs = (
        styled(run, raised=n & 1, struck=n & 2) for n, run in zip(styles, rest[1::2], strict=True)
    )
    return join_runs([first, *runs])


def _groups(opener: re.Pattern[str], source: str) -> Iterator[tuple[int, int]]:
    """The start and end of the content of each RTF group that `opener` matches."""
    for opening in opener.finditer(source):
        depth = 1
        for brace in _BRACE.finditer(source, opening.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                yield opening.end(), brace.start()
                break
