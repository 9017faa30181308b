"""What the indexing measures share: Django's source, a fresh stack, and a model that is free."""

import json
import random
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from werkzeug import Request, Response

from benchmarks.product import Product, working_folder
from benchmarks.speed.wheels import python_files
from groundwell.admin.database import Connection, connect
from groundwell.client import Client
from groundwell.local.home import Home
from groundwell.local.web import WebServer

DJANGO = "django==5.2"
HOSTED_MODEL = "openai:text-embedding-3-small@1536"
_POLL_SECONDS = 0.05
_CHAT_CHUNKS = [
    *({"choices": [{"delta": {"content": "word "}}]} for _ in range(50)),
    {"choices": [{"delta": {"content": "[1]"}, "finish_reason": "stop"}]},
]


def django_files(cache: Path) -> dict[str, str]:
    return python_files(DJANGO, cache)


@contextmanager
def folder_of(files: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="groundwell-bench-") as scratch:
        for path, text in files.items():
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, path).write_bytes(text.encode())
        yield Path(scratch)


class InstantProvider:
    """Answers as OpenAI does, at full width and at once, and counts the texts.

    To a chat it streams 50 words and a citation.
    """

    def __init__(self) -> None:
        chance = random.Random(0)
        self._vector = json.dumps([round(chance.gauss(0, 0.03), 9) for _ in range(1536)])
        self.texts: list[str] = []
        self._server = WebServer(Request.application(self._answer))
        self.settings = {
            "openai_base_url": f"{self._server.url}/v1",
            "openai_api_key": "fake-key-for-benchmarks",
        }

    def close(self) -> None:
        self._server.close()

    def _answer(self, request: Request) -> Response:
        if request.path.endswith("/chat/completions"):
            events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in _CHAT_CHUNKS)
            return Response(events + "data: [DONE]\n\n", mimetype="text/event-stream")
        texts = request.get_json()["input"]
        self.texts += texts
        data = ",".join(f'{{"index":{n},"embedding":{self._vector}}}' for n in range(len(texts)))
        return Response(f'{{"data":[{data}]}}', mimetype="application/json")


@dataclass(frozen=True)
class Workshop:
    product: Product
    client: Client
    database: Connection
    home: Home
    provider: InstantProvider

    def value(self, query: str, *parameters: object) -> Any:
        (row,) = self.database.execute(query, parameters).fetchall()
        return row[0]

    def new_scope(self, table: str) -> str:
        """Inserts a row into `projects` or `contracts`, and returns its id."""
        return str(self.value(f"insert into {table} (name) values ('Benchmark') returning id"))

    def add_files(self, project: str, files: Mapping[str, str]) -> None:
        self.database.execute(
            """insert into project_files (project_id, path, content)
            select %s, * from unnest(%b::text[], %b::text[])""",
            [project, list(files), list(files.values())],
        )

    def has_pending_documents(self) -> bool:
        return bool(
            self.value("select exists (table groundwell.changes) or exists (table groundwell.jobs)")
        )

    def await_empty_queues(self) -> None:
        while self.has_pending_documents() or self.value(
            "select exists (table groundwell.embedding_jobs)"
        ):
            time.sleep(_POLL_SECONDS)

    def processes(self, name: str) -> list[psutil.Process]:
        """A process with its descendants: `indexers`, or `supervisor` for the whole stack."""
        process = psutil.Process(self.home.lock(name).holder())
        return [process, *process.children(recursive=True)]


@contextmanager
def open_workshop(model: str) -> Iterator[Workshop]:
    with working_folder(None) as home, closing(InstantProvider()) as provider:
        product = Product(home, model, provider.settings)
        with product.running() as client, connect(product.command("up")["databaseUrl"]) as database:
            yield Workshop(product, client, database, Home(home), provider)
