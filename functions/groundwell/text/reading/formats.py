"""Picks the reader for some content. Readers that need a library are imported when first used."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

from groundwell.errors import GroundwellError, SkippedDocumentError, UnreadableDocumentError
from groundwell.text.reading import signatures
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.captions import caption_format, read_captions
from groundwell.text.reading.delimited import find_separator, read_delimited
from groundwell.text.reading.document import Document
from groundwell.text.reading.embedded import without_base64
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.json_values import parse_json, read_json
from groundwell.text.reading.limits import Limits, damaged, nested_too_deeply
from groundwell.text.reading.markdown import looks_like_markdown, read_markdown
from groundwell.text.reading.plain import read_plain
from groundwell.text.reading.text import clean_text
from groundwell.text.reading.turns import with_typed_turns

_MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx"})
_WORD_PROCESSORS = frozenset({"docx", "odt", "rtf", "pdf"})
_JSON_START = re.compile(r"\s*+[\[{]")
_WORDS = re.compile(r"[^\s\ufeff\u200b]")
_MAX_ATTACHMENT_DEPTH = 5


@dataclass(frozen=True)
class Source:
    content: str | bytes
    name: str
    limits: Limits
    depth: int = 0
    """How many files enclose it."""

    @cached_property
    def suffix(self) -> str:
        suffix = posixpath.splitext(f"name{self.name[-20:].strip()}")[1].lower()
        return ".md" if suffix in _MARKDOWN_SUFFIXES else suffix


def read_source(source: Source) -> Document:
    """Read in this process. Bad content raises a GroundwellError, or else a MemoryError."""
    try:
        document = without_base64(_read(source))
        if document.format in _WORD_PROCESSORS:
            document = with_typed_turns(document)
    except (GroundwellError, MemoryError, ImportError):
        raise
    except RecursionError:
        raise nested_too_deeply() from None
    except Exception as error:
        # Treat any other exception as a damaged file, since parsers raise all kinds. The exception
        # is lxml running out of memory, which only its message shows.
        if re.match(r"(?i)unknown error|.{0,100}(?:memory|alloc)", str(error)):
            raise MemoryError from error
        raise damaged("file") from error
    if not _WORDS.search(document.text):
        raise SkippedDocumentError("The document has no text.", document.note)
    return document


def _read(source: Source) -> Document:
    content, builder = source.content, Builder(source.limits, partial(_read_enclosed, source))
    if isinstance(content, bytes):
        match signatures.binary_format(content):
            case "pdf":
                from groundwell.text.reading.pdf.reader import read_pdf

                read_pdf(content, builder)
                return builder.finish("pdf")
            case "zip":
                from groundwell.text.reading.office import read_office

                return builder.finish(read_office(content, builder))
            case "ole":
                from groundwell.text.reading.ole import read_ole

                return builder.finish(read_ole(content, builder))
    text = decode_text(content) if isinstance(content, bytes) else clean_text(content)
    body = text.removeprefix("\ufeff")
    if format_name := _extract_markup(body, source, builder) or _extract_data(
        body, source, builder
    ):
        return builder.finish(format_name)
    is_markdown = source.suffix == ".md" or looks_like_markdown(text)
    document = read_markdown(text) if is_markdown else read_plain(text)
    if source.suffix == ".json":
        return replace(document, note="It is not valid JSON, so it was read as text.")
    return document


def _extract_markup(text: str, source: Source, builder: Builder) -> str | None:
    """Read RTF, e-mail or HTML, and return the format's name. None if the text is none of them."""
    if signatures.is_rtf(text):
        from groundwell.text.reading.rtf import read_rtf

        read_rtf(text, builder)
        return "rtf"
    if signatures.is_mail(text, source.suffix):
        from groundwell.text.reading.mail import read_mail

        # Parse the original bytes, since each MIME part declares its own encoding. UTF-16 is
        # converted first.
        raw = source.content
        data = raw if isinstance(raw, bytes) and 0 not in raw[:8] else text.encode()
        read_mail(data, builder)
        return "email"
    if signatures.is_html(text, source.suffix):
        from groundwell.text.reading.html import read_html

        read_html(text, builder)
        return "html"
    return None


def _extract_data(text: str, source: Source, builder: Builder) -> str | None:
    if captions := caption_format(text):
        read_captions(text, builder)
        return captions
    if _JSON_START.match(text) and (value := parse_json(text)) is not None:
        return read_json(value, builder)
    named_csv = source.suffix in {".csv", ".tsv"}
    if not named_csv and (source.suffix == ".md" or looks_like_markdown(text)):
        return None
    if separator := find_separator(text, named_csv=named_csv):
        read_delimited(text, separator, builder)
        return "csv"
    return None


def _read_enclosed(outer: Source, content: str | bytes, name: str) -> Document:
    if outer.depth >= _MAX_ATTACHMENT_DEPTH:
        raise UnreadableDocumentError("Attachments are nested too deeply.", "Add it by itself.")
    return read_source(Source(content, name, outer.limits, outer.depth + 1))
