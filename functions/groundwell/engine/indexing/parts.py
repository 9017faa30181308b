"""Lays a document out for the commit RPC, in parts that each fit one short transaction."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, Literal

from groundwell.engine.store.document_queue import Job, Part
from groundwell.text.chunking.pieces import Chunk, ChunkedDocument, Entity

_CHUNKS_PER_PART = 1000
_ENTITIES_PER_PART = 2000

State = Literal["indexed", "skipped", "failed", "removed"]


def part_without_chunks(job: Job, state: State, reason: str | None = None) -> Part:
    return {
        "watch_id": job.watch_id,
        "source_key": job.source_key,
        "version": job.version,
        "row": job.row and job.row.model_dump(),
        "state": state,
        "reason": reason,
        "role": "source",
        "first": True,
        "last": True,
        "chunks": [],
        "entities": [],
    }


def parts_of(job: Job, document: ChunkedDocument) -> Iterator[Part]:
    head = part_without_chunks(job, "indexed", document.note)
    head |= {"language": document.language, "role": document.role}
    count = 1 + max(
        0,
        (len(document.chunks) - 1) // _CHUNKS_PER_PART,
        (len(document.entities) - 1) // _ENTITIES_PER_PART,
    )
    for index in range(count):
        chunks = _rows(document.chunks, index, _CHUNKS_PER_PART)
        for chunk in chunks:
            chunk["content"] = document.text[chunk["start"] : chunk["end"]]
        yield head | {
            "first": index == 0,
            "last": index == count - 1,
            "chunks": chunks,
            "entities": _rows(document.entities, index, _ENTITIES_PER_PART),
        }


def _rows(items: tuple[Chunk | Entity, ...], index: int, size: int) -> list[dict[str, Any]]:
    start = index * size
    return [
        {"ordinal": ordinal, **{field.name: getattr(item, field.name) for field in fields(item)}}
        for ordinal, item in enumerate(items[start : start + size], start)
    ]
