"""The one way in: any content becomes a `Document`, or an error that says why not."""

import json
from dataclasses import dataclass, fields

from groundwell.errors import SkippedDocumentError
from groundwell.settings import Settings
from groundwell.text.reading import signatures
from groundwell.text.reading.document import Document
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.formats import Source, read_source
from groundwell.text.reading.isolation import read_isolated
from groundwell.text.reading.limits import Limits, nested_too_deeply

# Text up to this size cannot take long or much memory, and is not worth a child process.
_SMALL_TEXT = 256 * 1024


@dataclass(frozen=True, slots=True)
class JsonContent:
    """The parsed value of a jsonb column."""

    value: object


def read_document(content: str | bytes | JsonContent, name: str, settings: Settings) -> Document:
    """Read a column's value or a file. `name` is its title or path, and is only a hint.

    Raises SkippedDocumentError if there is no text, and UnreadableDocumentError if the content is
    damaged, encrypted, unsupported or over a limit.
    """
    limits = limits_of(settings)
    if isinstance(content, JsonContent):
        content = _as_text(content.value)
    size = len(content if isinstance(content, bytes) else content.encode(errors="replace"))
    limits.check("max_document_bytes", "The document's size in bytes", size)
    if not content or content.isspace():
        raise SkippedDocumentError("The document is empty.")
    source = Source(content, name, limits)
    return read_source(source) if _is_harmless(source) else read_isolated(source)


def limits_of(settings: Settings) -> Limits:
    return Limits(**{field.name: getattr(settings, field.name) for field in fields(Limits)})


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    except RecursionError:
        raise nested_too_deeply() from None


def _is_harmless(source: Source) -> bool:
    """Whether the content is small, and in no format that can unpack or enclose another."""
    content = source.content
    if isinstance(content, bytes) and signatures.binary_format(content):
        return False
    if len(content) > _SMALL_TEXT:
        return False
    text = decode_text(content) if isinstance(content, bytes) else content.removeprefix("\ufeff")
    return not signatures.is_rtf(text) and not signatures.is_mail(text, source.suffix)
