"""The one way in: any content becomes a `Document`, or an error that says why not."""

import json
from dataclasses import dataclass

from groundwell.errors import SkippedDocumentError, UnreadableDocumentError, limit_exceeded
from groundwell.reading.document import Document
from groundwell.reading.markdown import looks_like_markdown, read_markdown
from groundwell.reading.plain import read_plain
from groundwell.reading.text import clean_text, decode_text
from groundwell.settings import Settings


@dataclass(frozen=True, slots=True)
class JsonContent:
    """The parsed value of a jsonb column."""

    value: object


def read_document(content: str | bytes | JsonContent, name: str, settings: Settings) -> Document:
    if isinstance(content, JsonContent):
        content = json.dumps(content.value, ensure_ascii=False, indent=1)
    if len(content) > settings.max_document_bytes:
        raise UnreadableDocumentError(
            limit_exceeded(
                "The size in bytes", len(content), "max_document_bytes", settings.max_document_bytes
            )
        )
    text = decode_text(content) if isinstance(content, bytes) else clean_text(content)
    if not text.strip():
        raise SkippedDocumentError("The document is empty.")
    if name.lower().endswith(".md") or looks_like_markdown(text):
        return read_markdown(text)
    return read_plain(text)
