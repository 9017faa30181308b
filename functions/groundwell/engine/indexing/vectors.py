"""Embeds the texts that have no vector yet. All retrying happens through the queue."""

from collections.abc import Sequence

from groundwell.engine.indexing.progress import Counts, Deadline, Step
from groundwell.engine.models.embedder import (
    Embedder,
    InputRejectedError,
    ProviderError,
    ProviderRateLimitedError,
    ProviderUnavailableError,
    RequestAboveRateLimitError,
    Vector,
)
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.store.text_queue import QueuedText, TextQueue
from groundwell.errors import GroundwellError
from groundwell.logs import log_event, stage
from groundwell.settings import Settings
from groundwell.tokens import estimate_tokens

# Back off for long after an error that a person must fix, such as a bad key or an unpaid bill.
# `retry` ends the backoff early.
_MISCONFIGURED_BACKOFF_SECONDS = 600.0
_LONGEST_REQUESTED_BACKOFF_SECONDS = 3600.0
# A text is retried this many times after a server error before it counts as refused, so that an
# occasional failure of the provider is not blamed on the text.
_SERVER_ERROR_RETRIES = 2
# Backoffs of 1, 2, 4, 8, 16 and 32 seconds outlast a per-minute limit's window.
_BACKOFFS_IN_A_MINUTE = 6
# A local model gets two workers, which share its threads. One keeps every core busy while the other
# stores its vectors and claims more.
_LOCAL_WORKERS = 2


class TextEmbedder:
    def __init__(self, queue: TextQueue, settings: Settings, counts: Counts) -> None:
        self._queue = queue
        self._settings = settings
        self._counts = counts

    def step(self, deadline: Deadline) -> Step:
        model = self._queue.next_model()
        if model is None or model.wait_seconds > 0:
            return Step(wait_seconds=model.wait_seconds if model else None)
        try:
            embedder = embedder_for(model.spec, self._settings)
        except GroundwellError as error:
            return self._back_off(model.spec, error)
        is_local = model.spec.startswith("local:")
        max_workers = _LOCAL_WORKERS if is_local else None
        texts = self._queue.claim(model.spec, embedder.lease_size, max_workers)
        try:
            for batch in embedder.batches([text.text for text in texts]):
                self._embed(model.spec, embedder, texts[batch.start : batch.stop], deadline)
                if deadline.passed:
                    self._queue.release()
                    break
        except ProviderError as error:
            return self._back_off(model.spec, error)
        except Exception:
            self._queue.release()
            raise
        return Step(
            worked=bool(texts), wants_partner=is_local and len(texts) == embedder.lease_size
        )

    def _embed(
        self,
        model: str,
        embedder: Embedder,
        texts: Sequence[QueuedText],
        deadline: Deadline,
        retries: int = _SERVER_ERROR_RETRIES,
    ) -> None:
        """Embed a batch, halving it until a text that the provider refuses stands alone."""
        try:
            vectors = self._request(model, embedder, texts)
        except ProviderRateLimitedError:
            raise
        except (InputRejectedError, ProviderUnavailableError) as error:
            # Test the provider with a harmless text, since some answer a bad text with a 500 and
            # some an outage with a 400. If that fails too, its error is raised and no text is
            # blamed.
            if len(texts) == 1 or isinstance(error, ProviderUnavailableError):
                embedder.embed_documents(["Are you there?"])
            if len(texts) == 1:
                if isinstance(error, InputRejectedError) or not retries:
                    self._queue.reject(model, texts[0], str(error))
                elif not deadline.passed:
                    self._embed(model, embedder, texts, deadline, retries - 1)
                return
            for half in (texts[: len(texts) // 2], texts[len(texts) // 2 :]):
                self._embed(model, embedder, half, deadline)
                if deadline.passed:
                    return
        else:
            tokens = sum(estimate_tokens(text.text) for text in texts)
            with stage("store"):
                self._counts.embedded += self._queue.store(model, texts, vectors, tokens)

    def _request(self, model: str, embedder: Embedder, texts: Sequence[QueuedText]) -> list[Vector]:
        """Call the provider. If the batch is above a per-minute limit, make later ones smaller."""
        try:
            with stage("embed"):
                return embedder.embed_documents([text.text for text in texts])
        except RequestAboveRateLimitError:
            self._queue.shrink_batches(model, len(texts), after_failures=0)
            raise
        except ProviderRateLimitedError as error:
            # The batch is too large only if waiting does not help. Shrinking at every 429 would
            # make a limit on the number of requests worse.
            waits = 1 if error.wait else _BACKOFFS_IN_A_MINUTE
            self._queue.shrink_batches(model, len(texts), after_failures=waits)
            raise

    def _back_off(self, model: str, error: GroundwellError) -> Step:
        seconds: float | None = _MISCONFIGURED_BACKOFF_SECONDS
        if isinstance(error, ProviderRateLimitedError) and error.wait:
            seconds = min(error.wait, _LONGEST_REQUESTED_BACKOFF_SECONDS)
        elif isinstance(error, ProviderUnavailableError):
            seconds = None
        log_event("provider_resting", model=model, code=error.code, seconds=seconds)
        self._queue.back_off(model, str(error), seconds)
        return Step(wait_seconds=0)
