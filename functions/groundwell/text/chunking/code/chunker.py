"""The steps from a file's path and text to a `ChunkedDocument`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from groundwell.errors import SkippedDocumentError
from groundwell.text.chunking.code.containers import notebook_script, script_blocks
from groundwell.text.chunking.code.cuts import TYPICAL_CHUNK, cut_points
from groundwell.text.chunking.code.isolation import outline_in_child
from groundwell.text.chunking.code.languages import GRAMMARS
from groundwell.text.chunking.code.outline import Definition, Outline, entities_of
from groundwell.text.chunking.code.prisma import read_prisma
from groundwell.text.chunking.code.sql import read_sql
from groundwell.text.chunking.lines import LINE_END, LineIndex
from groundwell.text.chunking.pieces import Chunk, ChunkedDocument
from groundwell.text.chunking.prose import chunk_document
from groundwell.text.languages import language_named, language_of
from groundwell.text.reading.markdown import read_markdown
from groundwell.text.reading.plain import read_plain
from groundwell.text.reading.text import clean_text
from groundwell.text.roles import role_of

_MINIFIED_LINE = 5000
_NAMES_IN_HEADING = 3
_LONGEST_LABEL = 200
# `groundwell.heading_scores` knows an import block by this heading, which no definition can have.
_IMPORTS = "(imports)"
_LEAST_IMPORT_SHARE = 2 / 3


def chunk_code(path: str, text: str) -> ChunkedDocument:
    """Cut a file at its definitions or sections, or else into windows, and list its entities.

    The result's text is the given text, except for a notebook, where it is the cells as a script.
    Raises `SkippedDocumentError` for an empty or minified file.
    """
    text = clean_text(text)
    language = language_of(path, text)
    note = None
    if language == "notebook":
        text, language, note = notebook_script(text)
    if not text.lstrip("\ufeff").strip():
        raise SkippedDocumentError("The file is empty.")
    if _is_minified(language, text):
        raise SkippedDocumentError("The file is minified.", "Index its source instead.")
    role = role_of(path, language, text)
    if language_named(language).content == "docs":
        read = read_markdown if language == "markdown" else read_plain
        sections = chunk_document(read(text), path, TYPICAL_CHUNK)
        return replace(sections, language=language, role=role)

    lines = LineIndex(text)
    outline = _outline(path, language, text)
    definitions = outline.definitions if outline else []
    import_lines = set(outline.import_lines if outline else ())
    chunks = _chunks(path, cut_points(text, lines, definitions), lines, definitions)
    return ChunkedDocument(
        text=text,
        chunks=tuple(_headed_if_imports(chunk, text, import_lines) for chunk in chunks),
        entities=entities_of(outline, path, len(lines)) if outline else (),
        language=language,
        role=role,
        note=outline.note if outline else note,
    )


def _is_minified(language: str | None, text: str) -> bool:
    """Only scripts and style sheets get minified; one long line of data is worth searching."""
    line_count = 1 + max(text.count("\n"), text.count("\r"))
    return language_named(language).gets_minified and len(text) > _MINIFIED_LINE * line_count


def _outline(path: str, language: str | None, text: str) -> Outline | None:
    # An outline speaks only of lines, so parsers may see a tidier text with the same lines.
    source = LINE_END.sub("\n", text.lstrip("\ufeff"))
    if language == "sql":
        return read_sql(source)
    if language == "prisma":
        return read_prisma(source)
    if language in ("vue", "svelte", "astro"):
        source, language = script_blocks(source)
    elif path.lower().endswith(".tsx"):
        language = "tsx"
    if language is None or language not in GRAMMARS:
        return None
    outline = outline_in_child(language, source)
    if outline.errors and path.lower().endswith(".h"):
        # C and C++ share this suffix.
        as_cpp = outline_in_child("cpp", source)
        return as_cpp if as_cpp.errors < outline.errors else outline
    return outline


def _chunks(
    path: str, cuts: Sequence[int], lines: LineIndex, definitions: Sequence[Definition]
) -> Iterator[Chunk]:
    upcoming = sorted(definitions, key=lambda definition: definition.comment_line)[::-1]
    around: list[Definition] = []
    for start, end in pairwise(cuts):
        first, last = lines.line_of(start), lines.line_of(end - 1)
        while around and around[-1].end_line < first:
            around.pop()
        begun = []
        while upcoming and upcoming[-1].comment_line <= last:
            begun.append(upcoming.pop())
        yield Chunk(
            start=start,
            end=end,
            start_line=first,
            end_line=last,
            heading=_heading(around[-1] if around else None, begun, first),
            context=path[-_LONGEST_LABEL:],
            # The text names the definitions that begin in it. If the one around it were in the
            # context, renaming a class would embed all of it again.
            keywords=around[-1].local_name[-_LONGEST_LABEL:] if around else "",
        )
        around.extend(definition for definition in begun if definition.end_line > last)


def _headed_if_imports(chunk: Chunk, text: str, import_lines: set[int]) -> Chunk:
    if chunk.heading or not import_lines:
        return chunk
    numbered = enumerate(LINE_END.split(text[chunk.start : chunk.end]), start=chunk.start_line)
    written = [number in import_lines for number, line in numbered if line.strip()]
    is_imports = any(written) and sum(written) >= _LEAST_IMPORT_SHARE * len(written)
    return replace(chunk, heading=_IMPORTS) if is_imports else chunk


def _heading(
    enclosing: Definition | None, begun: Sequence[Definition], first_line: int
) -> str | None:
    """The definition that a chunk continues, if any, and the outermost that begin in it."""
    opens_definition = bool(begun) and begun[0].comment_line == first_line
    named = [enclosing] if enclosing and not opens_definition else []
    for definition in begun:
        if not named or definition.line > named[-1].end_line:
            named.append(definition)
    names = list(dict.fromkeys(definition.local_name for definition in named))
    shown = names if len(names) <= _NAMES_IN_HEADING else [*names[:_NAMES_IN_HEADING], "…"]
    return ", ".join(shown)[:_LONGEST_LABEL] or None
