"""From a claimed row to its chunks."""

import base64
import json
import re
from dataclasses import replace

from groundwell.api.base import Collection
from groundwell.engine.store.document_queue import SourceRow
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.storage import download_object, object_size
from groundwell.errors import SkippedDocumentError, UnreadableDocumentError, limit_exceeded
from groundwell.logs import stage
from groundwell.settings import Settings
from groundwell.text.chunking.pieces import ChunkedDocument
from groundwell.text.labels import one_line

_SIZE_SETTINGS = {"code": "max_code_bytes", "knowledge": "max_document_bytes"}
_LONGEST_AUTHOR = 120
_NUMBER_OR_UUID = re.compile(r"\d+|[0-9a-f-]{36}")


class RowChunker:
    def __init__(self, rpc: Rpc, collection: Collection, settings: Settings) -> None:
        self._rpc = rpc
        self._collection = collection
        self._settings = settings
        self.size_limit: int = getattr(settings, _SIZE_SETTINGS[collection])

    def chunk(self, row: SourceRow) -> ChunkedDocument:
        document = self._chunk_content_or_title(row)
        return _written_by(row.author, document) if row.author else document

    def _chunk_content_or_title(self, row: SourceRow) -> ChunkedDocument:
        try:
            return self._chunk_content(row)
        except SkippedDocumentError:
            # A file with no text, such as a scan, stays listed as skipped, with the reason.
            has_file = row.content and (row.bucket is not None or row.kind == "bytes")
            if self._collection == "code" or has_file or not row.has_title or row.title.isspace():
                raise
            return _chunk_title(row.title)

    def _chunk_content(self, row: SourceRow) -> ChunkedDocument:
        with stage("read"):
            content = self._content(row)
        with stage("chunk"):
            if self._collection == "code":
                return _chunk_code(row, content)
            return _chunk_knowledge(row, content, self._settings)

    def _content(self, row: SourceRow) -> str | bytes:
        self._check_size(row.size)
        if not row.content:
            raise SkippedDocumentError("It is empty.")
        if row.bucket is not None:
            if row.is_object:
                _check_object_name(row.content)
            else:
                _check_object_path(row.content, row.scope)
            self._check_size(object_size(self._rpc, row.bucket, row.content))
            data = download_object(self._rpc, row.bucket, row.content)
            self._check_size(len(data))
            return data
        return base64.b64decode(row.content) if row.kind == "bytes" else row.content

    def _check_size(self, size: int) -> None:
        if size > self.size_limit:
            setting = _SIZE_SETTINGS[self._collection]
            # Oversized code is only skipped, since it is usually generated. An oversized document
            # counts as failed, because its owner expects to find it.
            kind = SkippedDocumentError if self._collection == "code" else UnreadableDocumentError
            raise kind(
                limit_exceeded("Its size in bytes", size, setting, self.size_limit),
                "Split it, or raise the limit.",
            )


def _written_by(author: str, document: ChunkedDocument) -> ChunkedDocument:
    """Makes the row's author every chunk's speaker, since a message's text can name anyone."""
    speaker = one_line(author, _LONGEST_AUTHOR)
    name = "" if _NUMBER_OR_UUID.fullmatch(speaker) else speaker
    chunks = tuple(
        replace(
            chunk,
            speaker=speaker,
            turns=None,
            keywords=chunk.keywords if name in chunk.context else f"{name} {chunk.keywords}",
        )
        for chunk in document.chunks
    )
    return replace(document, chunks=chunks)


def _check_object_path(path: str, scope: str) -> None:
    """Refuses a path outside the row's own scope, because the worker can read every object."""
    if not path.startswith(f"{scope}/") or ".." in path.replace("\\", "/").split("/"):
        raise UnreadableDocumentError(
            f"Its Storage path must start with '{scope}/' and hold no '..'.",
            "Move the object into its scope's folder and update the row.",
        )


def _check_object_name(name: str) -> None:
    """Refuses empty, `.` and `..` parts: a URL drops them, and would then name another object."""
    if not {"", ".", ".."}.isdisjoint(name.replace("\\", "/").split("/")):
        raise UnreadableDocumentError(
            "Its Storage path has a part that is empty, '.' or '..'.", "Rename the object."
        )


# These import lazily, because each indexer's bundle has only its own collection's libraries.
def _chunk_code(row: SourceRow, content: str | bytes) -> ChunkedDocument:
    from groundwell.text.chunking.code import chunk_code
    from groundwell.text.reading.encodings import decode_text

    return chunk_code(row.title, decode_text(content) if isinstance(content, bytes) else content)


def _chunk_knowledge(row: SourceRow, content: str | bytes, settings: Settings) -> ChunkedDocument:
    from groundwell.text.chunking.prose import chunk_document
    from groundwell.text.reading.reader import JsonContent, read_document
    from groundwell.text.reading.records import read_record

    if row.kind == "record":
        return chunk_document(read_record(json.loads(content), settings), row.title)
    # The reader recognises objects and arrays itself, and parses large ones within its limits.
    is_scalar = row.kind == "json" and content.lstrip()[:1] not in {"{", "["}
    given = JsonContent(json.loads(content)) if is_scalar else content
    name = row.content if row.bucket is not None and row.content else row.title
    return chunk_document(read_document(given, name, settings), row.title)


def _chunk_title(title: str) -> ChunkedDocument:
    from groundwell.text.chunking.prose import chunk_document
    from groundwell.text.reading.document import Block, Document

    return chunk_document(Document(title, "text", (Block(0),)), title)
