"""One run of an indexer: keywords first, then vectors, until the queues are empty or time is up."""

import time

from groundwell.api.base import Collection
from groundwell.engine.indexing.content import RowChunker
from groundwell.engine.indexing.documents import DocumentIndexer
from groundwell.engine.indexing.heartbeat import heartbeat
from groundwell.engine.indexing.progress import Counts, Deadline, Step
from groundwell.engine.indexing.topics import TopicEmbedder
from groundwell.engine.indexing.vectors import TextEmbedder
from groundwell.engine.store.document_queue import DocumentQueue
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.text_queue import TextQueue
from groundwell.errors import NotFoundError
from groundwell.logs import stage
from groundwell.settings import Settings

# An idle worker keeps polling for this long. The database sends at most one wake-up in 500 ms, so a
# write within that time may get none.
_LINGER_SECONDS = 0.8
_POLL_SECONDS = 0.04
# A worker waits for work that is due within this time. The cron sweep wakes one for later work.
_PATIENCE_SECONDS = 8.0


class Worker:
    def __init__(self, collection: Collection, settings: Settings) -> None:
        rpc = Rpc.as_service(settings)
        self.collection = collection
        self._counts = Counts()
        self._deadline = Deadline(settings.worker_deadline_seconds)
        # Keep renewing the lease past the deadline, for as long as a read or a provider call that
        # started just before it can take.
        self._renewal_deadline = Deadline(
            settings.worker_deadline_seconds
            + max(settings.max_read_seconds, settings.provider_timeout_seconds)
        )
        self._queue = DocumentQueue(rpc, collection)
        self._documents = DocumentIndexer(
            self._queue, RowChunker(rpc, collection, settings), self._counts
        )
        self._topics = TopicEmbedder(rpc, collection, settings)
        self._text_queue = TextQueue(rpc, collection, self._queue.lease)
        self._texts = TextEmbedder(self._text_queue, settings, self._counts)
        self._has_called_partner = False

    def requeue(self, scope: str, source_key: str) -> None:
        if not self._queue.requeue(scope, source_key):
            raise NotFoundError(
                f"No watched table has a row {source_key!r} in scope {scope!r}.",
                "Write the row first: its content is read from the database.",
            )

    def run(self) -> Counts:
        with heartbeat(self._queue.renew_lease, self._renewal_deadline):
            return self._work()

    def stop(self) -> None:
        """From another thread: finish the present item, give back the rest, and return."""
        self._deadline.expire()

    def release(self) -> None:
        """From another thread: give back everything, since the process is about to end."""
        self._queue.release()
        self._text_queue.release()

    def _work(self) -> Counts:
        last_work, lingering = time.monotonic(), False
        while True:
            # Measure this before reading the queues, so that the last read starts after the linger
            # time has ended, however slow a read is.
            idle = time.monotonic() - last_work
            steps = self._look(documents_only=lingering and idle < _LINGER_SECONDS)
            if any(step.worked for step in steps):
                if self._deadline.passed:
                    self._queue.wake_another_worker()
                    return self._counts
                last_work, lingering = time.monotonic(), False
                continue
            lingering = True
            waits = [step.wait_seconds for step in steps if step.wait_seconds is not None]
            due_soon = any(idle + wait < _PATIENCE_SECONDS for wait in waits)
            if self._deadline.passed or (idle > _LINGER_SECONDS and not due_soon):
                return self._counts
            time.sleep(_POLL_SECONDS if idle < _LINGER_SECONDS else 5 * _POLL_SECONDS)

    def _look(self, *, documents_only: bool) -> list[Step]:
        documents = self._documents.step(self._deadline)
        if documents.had_small_write and not self._deadline.passed:
            # Embed the small write's texts now; they are at the front of their queue. Otherwise
            # they would wait until the whole bulk write had its keywords.
            return [documents, self._texts.step(self._deadline)]
        if documents.worked or documents_only:
            return [documents]
        with stage("optimize"):
            if self._counts.chunks and self._queue.optimize_index():
                return [Step(worked=True)]
        texts = self._texts.step(self._deadline)
        if texts.wants_partner and not self._has_called_partner:
            self._has_called_partner = True
            self._queue.wake_another_worker()
        if not texts.worked:
            self._topics.embed_once(self._deadline)
        return [documents, texts]
