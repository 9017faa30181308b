"""A file's content as its table stores it. Both readers raise SkippedDocumentError."""

from groundwell.cli.mirror import rules
from groundwell.cli.mirror.files import File
from groundwell.errors import SkippedDocumentError, UnreadableDocumentError, limit_exceeded
from groundwell.settings import Settings
from groundwell.text.reading.encodings import decode_text


def read_code(file: File, settings: Settings) -> str:
    if rules.is_document(file.location):
        raise SkippedDocumentError("a binary document, which `groundwell ingest` reads")
    try:
        text = decode_text(_read_within(file, "max_code_bytes", settings.max_code_bytes))
    except UnreadableDocumentError as error:
        raise SkippedDocumentError(error.message) from None
    if rules.holds_private_key(text):
        raise SkippedDocumentError(rules.HOLDS_A_KEY)
    return text


def read_upload(file: File, settings: Settings) -> bytes:
    data = _read_within(file, "max_document_bytes", settings.max_document_bytes)
    # A key is ASCII, so this finds it in any encoding without deciding which.
    if rules.holds_private_key(data.replace(b"\0", b"").decode("latin-1")):
        raise SkippedDocumentError(rules.HOLDS_A_KEY)
    return data


def _read_within(file: File, setting: str, limit: int) -> bytes:
    if file.signature.size > limit:
        size = file.signature.size
        raise SkippedDocumentError(limit_exceeded("The size in bytes", size, setting, limit))
    return file.read()
