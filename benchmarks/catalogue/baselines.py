"""Meilisearch and a pg_trgm query, each as a function from a query to row ids."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.labelled import Json, Query, Row
from groundwell.admin.database import Connection
from groundwell.errors import InvalidRequestError, UnavailableError
from groundwell.local.ports import HOST, free_port, is_listening, url_of

Search = Callable[[Query], list[str]]

_POLL_SECONDS = 0.1
# Send rows in batches, since Meilisearch accepts at most 100 MB in one request.
_BATCH = 200_000
_TRIGRAM_TABLE = """
create extension if not exists pg_trgm schema extensions;
set search_path = public, extensions;
create temporary table catalogue (
  id text, title text, body text,
  words tsvector generated always as (
    setweight(to_tsvector('english', title), 'A') || to_tsvector('english', body)) stored)"""
# Raise the cache for temporary tables, which is only 8 MB by default.
_TRIGRAM_BUFFERS = "set temp_buffers = '256MB'"
_TRIGRAM_INDEXES = """
create index on catalogue using gin (words);
create index on catalogue using gin (title gin_trgm_ops);
analyze catalogue"""
_TRIGRAM_SEARCH = """
select id, title, body from catalogue, plainto_tsquery('english', %(query)s) query
where words @@ query or title %% %(query)s
order by ts_rank(words, query) + similarity(title, %(query)s) desc, id limit %(limit)s"""


def trigrams(database: Connection, rows: Sequence[Row], limit: int) -> Search:
    """Full-text rank plus the title's trigram similarity, on a copy of the rows with no policy."""
    database.execute(_TRIGRAM_BUFFERS)
    database.execute(_TRIGRAM_TABLE)
    with database.cursor().copy("copy catalogue (id, title, body) from stdin") as copy:
        for row in rows:
            copy.write_row((row.id, row.title, row.text))
    database.execute(_TRIGRAM_INDEXES)

    def search(query: Query) -> list[str]:
        # Plan each query for its own words: a generic plan may not use the indexes.
        given = {"query": query.query, "limit": limit}
        return [row[0] for row in database.execute(_TRIGRAM_SEARCH, given, prepare=False)]

    return search


def find_meilisearch() -> str:
    if program := shutil.which("meilisearch"):
        return str(Path(program).absolute())
    raise InvalidRequestError(
        "meilisearch is not on PATH.", "Install it, from conda-forge say, or pass --no-baselines."
    )


@contextmanager
def meilisearch(program: str, rows: Sequence[Row], limit: int) -> Iterator[Search]:
    """Start Meilisearch with its default ranking, and yield a function that searches it."""
    with meilisearch_index(program, [{"title": r.title, "body": r.text} for r in rows]) as ask:

        def search(query: Query) -> list[str]:
            return [rows[hit["id"]].id for hit in ask({"q": query.query, "limit": limit})["hits"]]

        yield search


@contextmanager
def meilisearch_index(
    program: str, rows: Sequence[Json], **settings: list[str]
) -> Iterator[Callable[[Json], Json]]:
    """Indexes the rows' `title` and `body`, and gives a function from a request to its reply."""
    with _meilisearch_server(program) as http:
        settings["searchableAttributes"] = ["title", "body"]
        _await_task(http, http.patch("/indexes/rows/settings", json=settings))
        for start in range(0, len(rows), _BATCH):
            # Use the row's position as its key, because Meilisearch allows few characters in a key.
            batch = [row | {"id": n} for n, row in enumerate(rows[start : start + _BATCH], start)]
            _await_task(http, http.post("/indexes/rows/documents", json=batch))
        yield lambda request: _body(http.post("/indexes/rows/search", json=request))


@contextmanager
def _meilisearch_server(program: str) -> Iterator[httpx.Client]:
    port = free_port()
    command = [program, "--no-analytics", "--http-addr", f"{HOST}:{port}", "--log-level", "ERROR"]
    with (
        tempfile.TemporaryDirectory(prefix="groundwell-bench-") as folder,
        # Run it in an empty folder and environment, so that it reads no existing Meilisearch
        # settings.
        subprocess.Popen(
            command, cwd=folder, env={}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server,
        httpx.Client(base_url=url_of(port), trust_env=False, timeout=300) as http,
    ):
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    raise UnavailableError(
                        f"Meilisearch exited with status {server.returncode}.",
                        f"To see why, run: {' '.join(command)}",
                    )
                time.sleep(_POLL_SECONDS)
            yield http
        finally:
            server.terminate()


def _await_task(http: httpx.Client, accepted: httpx.Response) -> None:
    path = f"/tasks/{_body(accepted)['taskUid']}"
    while (task := _body(http.get(path)))["status"] in ("enqueued", "processing"):
        time.sleep(_POLL_SECONDS)
    if task["status"] != "succeeded":
        raise UnavailableError(f"Meilisearch did not index the rows: {task['error']}")


def _body(response: httpx.Response) -> Any:
    return response.raise_for_status().json()
