"""Two places where the run interferes: on a wake-up's way out, and on a commit's way in."""

import io
import json
import random
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import httpx
from werkzeug import Request, Response

from groundwell.local.functions import direct_client


class WakeUpRelay:
    """Passes each wake-up to a worker; while `chance` is set, drops some and repeats others."""

    def __init__(self, worker_urls: Callable[[], list[str]]) -> None:
        self.chance: random.Random | None = None
        self.misbehaved = Counter[str]()
        self._worker_urls = worker_urls
        self._running: set[threading.Thread] = set()
        self._delivered = 0
        self.app = Request.application(self._relay)

    @property
    def workers_are_idle(self) -> bool:
        return not self._running

    def _relay(self, request: Request) -> Response:
        copies = chance.choice((0, 1, 1, 2)) if (chance := self.chance) else 1
        if copies != 1:
            self.misbehaved["wake-up repeated" if copies else "wake-up dropped"] += 1
        names = ("Content-Type", "X-Groundwell-Signature")
        headers = {name: request.headers[name] for name in names}
        urls = self._worker_urls()
        for _ in range(copies):
            self._delivered += 1
            url = urls[self._delivered % len(urls)] + request.path
            arguments = (url, headers, request.get_data())
            thread = threading.Thread(target=self._deliver, args=arguments, daemon=True)
            self._running.add(thread)
            thread.start()
        return Response(status=202)

    def _deliver(self, url: str, headers: dict[str, str], body: bytes) -> None:
        # The worker may have been killed.
        with suppress(httpx.TransportError):
            direct_client().post(url, headers=headers, content=body, timeout=600)
        self._running.remove(threading.current_thread())


@dataclass
class Commit:
    """A worker's call to commit documents, held before it reaches the database."""

    worker: int
    collection: str
    parts: list[dict[str, Any]]
    released: threading.Event = field(default_factory=threading.Event)
    answered: threading.Event = field(default_factory=threading.Event)


class CommitGate:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._arrivals: SimpleQueue[Commit] | None = None
        self._held: list[Commit] = []

    @contextmanager
    def closed(self) -> Iterator[SimpleQueue[Commit]]:
        """Hold every commit until it is released or the block ends."""
        self._arrivals = SimpleQueue()
        try:
            yield self._arrivals
        finally:
            with self._lock:
                self._arrivals = None
                while self._held:
                    self._held.pop().released.set()

    def in_front_of(self, gateway: WSGIApplication, worker: int) -> WSGIApplication:
        def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            if not environ["PATH_INFO"].endswith("/groundwell_commit_documents"):
                return gateway(environ, start_response)
            body = Request(environ).get_data()
            call = json.loads(body)
            commit = Commit(worker, call["p_collection"], call["p_parts"])
            self._await_release(commit)
            try:
                return gateway({**environ, "wsgi.input": io.BytesIO(body)}, start_response)
            finally:
                commit.answered.set()

        return app

    def _await_release(self, commit: Commit) -> None:
        with self._lock:
            if self._arrivals is None:
                return
            self._held.append(commit)
            self._arrivals.put(commit)
        commit.released.wait()
