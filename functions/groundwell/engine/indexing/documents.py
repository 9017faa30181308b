"""Claims documents and makes them searchable by keyword."""

from collections.abc import Iterator

from groundwell.engine.indexing.content import RowChunker
from groundwell.engine.indexing.parts import part_without_chunks, parts_of
from groundwell.engine.indexing.progress import Counts, Deadline, Step
from groundwell.engine.store.document_queue import LEASE_SECONDS, DocumentQueue, Job, Part
from groundwell.errors import GroundwellError, SkippedDocumentError, UnreadableDocumentError
from groundwell.logs import log_failure, stage
from groundwell.text.reading.text import clean_text

# Short rows are committed in large batches, because each commit stems a word only once.
_CHARACTERS_PER_COMMIT = 500_000
_WORKER_LOST = "The indexer stopped each time that it tried this document; it may need more memory."


class DocumentIndexer:
    def __init__(self, queue: DocumentQueue, chunker: RowChunker, counts: Counts) -> None:
        self._queue = queue
        self._chunker = chunker
        self._counts = counts
        # Small documents wait here, to be sent in one commit.
        self._unsent: list[tuple[Job, Part]] = []
        self._unsent_characters = 0

    def step(self, deadline: Deadline) -> Step:
        with stage("claim"):
            claim = self._queue.claim(self._chunker.size_limit)
        # If the batch takes longer than this, the rest of it is released for other workers to take.
        turn = Deadline(LEASE_SECONDS / 5)
        for place, job in enumerate(claim.documents):
            if place and (deadline.passed or turn.passed):
                self._send_gathered()
                self._queue.release()
                break
            self._index(job)
        self._send_gathered()
        sizes = {job.size_class for job in claim.documents}
        return Step(bool(sizes), claim.wait_seconds, had_small_write=0 in sizes and len(sizes) > 1)

    def _index(self, job: Job) -> None:
        for part in self._parts(job):
            if part["first"] and part["last"]:
                self._unsent.append((job, part))
                self._unsent_characters += sum(len(chunk["content"]) for chunk in part["chunks"])
            elif not self._send([(job, part)]):
                return
        if self._unsent_characters >= _CHARACTERS_PER_COMMIT:
            self._send_gathered()

    def _parts(self, job: Job) -> Iterator[Part]:
        if job.row is None:
            yield part_without_chunks(job, "removed")
        elif job.attempts_left < 0:
            yield part_without_chunks(job, "failed", job.error or _WORKER_LOST)
        else:
            try:
                yield from parts_of(job, self._chunker.chunk(job.row))
            except SkippedDocumentError as error:
                yield part_without_chunks(job, "skipped", _reason(error))
            except UnreadableDocumentError as error:
                yield part_without_chunks(job, "failed", _reason(error))
            except Exception as error:  # One document's surprise must not stop the others.
                self._attempt_failed(job, error)

    def _send_gathered(self) -> None:
        gathered, self._unsent, self._unsent_characters = self._unsent, [], 0
        if gathered:
            self._send(gathered)

    def _send(self, batch: list[tuple[Job, Part]]) -> bool:
        """Whether every part was accepted. A batch that fails is sent again one by one."""
        try:
            return self._commit([part for _, part in batch])
        except (GroundwellError, UnicodeError) as error:
            if len(batch) == 1:
                self._attempt_failed(batch[0][0], error)
                return False
        accepted = [self._send([one]) for one in batch]
        return all(accepted)

    def _commit(self, parts: list[Part]) -> bool:
        with stage("commit"):
            accepted = self._queue.commit(parts)
        for part in parts:
            if part["version"] not in accepted:
                self._counts.superseded += 1
                continue
            self._counts.chunks += len(part["chunks"])
            if part["last"]:
                setattr(self._counts, part["state"], getattr(self._counts, part["state"]) + 1)
        return len(accepted) == len(parts)

    def _attempt_failed(self, job: Job, error: Exception) -> None:
        log_failure("document_failed", error)
        if job.attempts_left > 0:
            self._queue.postpone(job, _reason(error))
        else:
            self._commit([part_without_chunks(job, "failed", _reason(error))])


def _reason(error: Exception) -> str:
    known = isinstance(error, GroundwellError)
    return clean_text(str(error) if known else f"{type(error).__name__}: {error}")[:1000]
