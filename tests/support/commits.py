"""A worker's calls in SQL alone, for tests of the index that need no functions."""

import json
from uuid import uuid4


def index_all(database, collection="knowledge"):
    """Each line of a row becomes a chunk."""
    while jobs := database.value(
        """select groundwell_claim_documents(%s, %s, 60, 0, 1000, 10000000, 10000000,
        groundwell.schema_version())""",
        [collection, uuid4()],
    )["documents"]:
        parts = json.dumps([_part(job) for job in jobs])
        database.execute("select groundwell_commit_documents(%s, %s)", [collection, parts])


def optimize(database):
    while database.value("select groundwell.optimize_index()"):
        pass


def _part(job):
    chunks, start = [], 0
    for ordinal, line in enumerate(job["row"]["content"].splitlines(True) if job["row"] else []):
        place = {"ordinal": ordinal, "start_line": ordinal + 1, "end_line": ordinal + 1}
        chunks.append(place | {"start": start, "end": start + len(line), "content": line})
        start += len(line)
    whole = {"state": "indexed", "role": "source", "chunker_version": 0}
    return (
        job | whole | {"first": True, "last": True, "chunks": [{"context": ""} | c for c in chunks]}
    )
