"""The indexing workers of one process. They find work by long polling, and need no inbound URL."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from groundwell.api.base import Collection
from groundwell.engine.indexing.progress import Counts
from groundwell.engine.indexing.worker import Worker
from groundwell.engine.store.polling import poll_for_work
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import GroundwellError, UnavailableError
from groundwell.http.serving import as_known_error
from groundwell.logs import log_event
from groundwell.settings import Settings

# How long one poll waits in the database. Long polls mean few API calls, whose log lines Supabase
# meters. It allows a call 60 seconds.
_LONG_POLL_SECONDS = 50
# The pause between polls starts at the shortest. It doubles up to the busy pause while all workers
# are in use, and up to the failing pause while polls fail.
_SHORTEST_PAUSE_SECONDS = 0.25
_BUSY_PAUSE_SECONDS = 1.0
_FAILING_PAUSE_SECONDS = 15.0
_UNHEALTHY_AFTER_SECONDS = 60


class WorkerPool:
    def __init__(self, collections: Sequence[Collection], settings: Settings) -> None:
        self._collections = collections
        self._settings = settings
        self._running: set[Worker] = set()
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._worker_failed = threading.Event()
        self._failing_since: float | None = time.monotonic()
        """When polls began to fail, or None while they succeed."""

    @property
    def is_healthy(self) -> bool:
        """False once every poll has failed for a minute."""
        since = self._failing_since
        failing_for = 0 if since is None else time.monotonic() - since
        return not self._collections or failing_for < _UNHEALTHY_AFTER_SECONDS

    def start(self) -> None:
        if self._collections:
            threading.Thread(target=self._poll_until_stopped, daemon=True).start()

    def run(self, worker: Worker) -> Counts:
        """Run a worker on this thread, and register it so that `stop` can stop it."""
        with self._changed:
            if self._stopping.is_set():
                raise UnavailableError("The server is stopping.", "Try again shortly.")
            self._running.add(worker)
        try:
            return worker.run()
        finally:
            with self._changed:
                self._running.remove(worker)
                self._changed.notify_all()

    def stop(self, grace_seconds: float) -> None:
        """Let each worker finish its current item, and release the leases of those that take too
        long.
        """
        with self._changed:
            self._stopping.set()
            for worker in self._running:
                worker.stop()
            self._changed.wait_for(lambda: not self._running, grace_seconds)
            unfinished = list(self._running)
        for worker in unfinished:
            # If the database cannot be reached, the leases expire by themselves.
            with suppress(GroundwellError):
                worker.release()

    def _poll_until_stopped(self) -> None:
        rpc, pause = Rpc.as_service(self._settings), 0.0
        while not self._stopping.wait(pause):
            try:
                pause = self._poll(rpc, pause)
            except Exception as error:
                self._failing_since = self._failing_since or time.monotonic()
                known = as_known_error(error)
                log_event("poll_failed", logging.WARNING, code=known.code, message=str(known))
                pause = _doubled(pause, _FAILING_PAUSE_SECONDS)

    def _poll(self, rpc: Rpc, pause: float) -> float:
        """Start one more worker for each collection that has unclaimed work. Returns the pause."""
        if self._worker_failed.is_set():
            self._worker_failed.clear()
            return _BUSY_PAUSE_SECONDS * 3
        # Do not wait on the first poll or after a failure, so that the database records at once
        # that this server is polling.
        wait_seconds = _LONG_POLL_SECONDS if self._failing_since is None else 0
        limits = poll_for_work(rpc, self._collections, wait_seconds)
        self._failing_since = None
        if self._stopping.is_set() or not limits:
            return _SHORTEST_PAUSE_SECONDS
        with self._changed:
            busy = [worker.collection for worker in self._running]
        short = [name for name, limit in limits.items() if busy.count(name) < limit]
        for collection in short:
            threading.Thread(target=self._work, args=[collection], daemon=True).start()
        return _SHORTEST_PAUSE_SECONDS if short else _doubled(pause, _BUSY_PAUSE_SECONDS)

    def _work(self, collection: Collection) -> None:
        try:
            counts = self.run(Worker(collection, self._settings))
        except Exception as error:
            code = as_known_error(error).code
            log_event("worker_failed", logging.WARNING, collection=collection, code=code)
            self._worker_failed.set()
        else:
            log_event("indexed", collection=collection, **asdict(counts))


def _doubled(pause: float, longest: float) -> float:
    return min(max(2 * pause, _SHORTEST_PAUSE_SECONDS), longest)
