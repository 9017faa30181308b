"""Reads a document in a child process, so that a crash or a runaway parser harms nothing else."""

import json
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

from groundwell.errors import (
    ConfigurationError,
    GroundwellError,
    SkippedDocumentError,
    UnreadableDocumentError,
)
from groundwell.text.interpreter import child_command, child_environment
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.formats import Source, read_source
from groundwell.text.reading.limits import Limits

_TOO_COMPLEX_HINT = "Export it again or split it; if it is sound, raise the limit."


def read_isolated(source: Source) -> Document:
    limits = source.limits
    try:
        child = subprocess.run(
            child_command(__name__),
            input=pickle.dumps(source),
            capture_output=True,
            env=child_environment(),
            timeout=limits.max_read_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableDocumentError(
            f"Reading took longer than the limit of {limits.max_read_seconds:,} seconds "
            "(GROUNDWELL_MAX_READ_SECONDS).",
            _TOO_COMPLEX_HINT,
        ) from None
    if child.returncode == 0:
        return _from_reply(child.stdout)
    last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if last_words.startswith(("ImportError", "ModuleNotFoundError")):
        raise ConfigurationError(
            f"The document reader could not start: {last_words}.", "Install Groundwell again."
        )
    # Native parsers abort when memory runs out, which cannot be told from a crash.
    raise UnreadableDocumentError(
        "The file is damaged, or reading it needs more memory than the limit of "
        f"{limits.max_read_memory_bytes:,} bytes (GROUNDWELL_MAX_READ_MEMORY_BYTES).",
        _TOO_COMPLEX_HINT,
    )


def _from_reply(reply: bytes) -> Document:
    """A line of JSON, then the text. Not a pickle: the child has handled an untrusted file."""
    end = reply.index(b"\n")
    head = json.loads(reply[:end])
    if "error" in head:
        kind = SkippedDocumentError if head["skipped"] else UnreadableDocumentError
        raise kind(*head["error"])
    labels = [(tuple(headings), context) for headings, context in head["labels"]]
    blocks = tuple(Block(start, *labels[label], *rest) for start, label, *rest in head["blocks"])
    return Document(
        str(memoryview(reply)[end + 1 :], "utf-8"), head["format"], blocks, head["note"]
    )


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
    return {"format": document.format, "note": document.note, "labels": [*labels], "blocks": blocks}


def _restrict(limits: Limits) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, value in (
        (resource.RLIMIT_AS, limits.max_read_memory_bytes),
        (resource.RLIMIT_CPU, limits.max_read_seconds + 5),  # In case the parent is killed.
        (resource.RLIMIT_CORE, 0),
    ):
        # A stricter limit may be in force already, and macOS does not limit memory.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (value, value))


def serve() -> None:
    """The child's work."""
    source: Source = pickle.load(sys.stdin.buffer)
    _restrict(source.limits)
    # openpyxl and PDFium's bindings would load numpy, whose threads reserve much of the limit.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        document = read_source(source)
        head, text = _describe(document), document.text
    except GroundwellError as error:
        skipped = isinstance(error, SkippedDocumentError)
        head, text = {"error": (error.message, error.hint), "skipped": skipped}, ""
    sys.stdout.buffer.write(json.dumps(head).encode() + b"\n")
    sys.stdout.buffer.write(text.encode())
