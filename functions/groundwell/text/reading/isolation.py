"""Reads a document in a child process, within the limits on time and memory."""

import resource
import signal
import sys
from contextlib import suppress
from typing import Any

from groundwell.errors import GroundwellError, SkippedDocumentError, UnreadableDocumentError
from groundwell.text.child import ChildEndedError, Reply, run_in_child
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.formats import Source, read_source


def read_isolated(source: Source) -> Document:
    limits = source.limits
    try:
        head, text = run_in_child(_read, source)
    except ChildEndedError as error:
        # Native parsers abort when memory runs out, which cannot be told from a crash.
        raise UnreadableDocumentError(
            f"Reading took longer than the limit of {limits.max_read_seconds:,} seconds "
            "(GROUNDWELL_MAX_READ_SECONDS)."
            if error.signal == signal.SIGALRM
            else "The file is damaged, or reading it needs more memory than the limit of "
            f"{limits.max_read_memory_bytes:,} bytes (GROUNDWELL_MAX_READ_MEMORY_BYTES).",
            "Export it again or split it; if it is sound, raise the limit.",
        ) from None
    if "error" in head:
        kind = SkippedDocumentError if head["skipped"] else UnreadableDocumentError
        raise kind(*head["error"])
    labels = [(tuple(headings), context) for headings, context in head["labels"]]
    blocks = tuple(Block(start, *labels[label], *rest) for start, label, *rest in head["blocks"])
    return Document(text, head["format"], blocks, head["note"], head["spellings"])


def _read(source: Source) -> Reply:
    # The alarm's signal ends the process even inside native code.
    signal.alarm(source.limits.max_read_seconds)
    # A stricter limit may be in force already, and macOS does not limit memory.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (source.limits.max_read_memory_bytes,) * 2)
    # openpyxl and PDFium's bindings would load numpy, whose threads reserve much of the limit.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        document = read_source(source)
    except GroundwellError as error:
        skipped = isinstance(error, SkippedDocumentError)
        return {"error": (error.message, error.hint), "skipped": skipped}, ""
    return _describe(document), document.text


def _describe(document: Document) -> dict[str, Any]:
    # Thousands of rows share one header, which is sent once.
    labels: dict[tuple[tuple[str, ...], str], int] = {}
    blocks = [
        (
            block.start,
            labels.setdefault((block.headings, block.context), len(labels)),
            block.page,
            block.speaker,
            block.time,
        )
        for block in document.blocks
    ]
    return {
        "format": document.format,
        "note": document.note,
        "spellings": document.spellings,
        "labels": [*labels],
        "blocks": blocks,
    }
