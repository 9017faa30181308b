"""What all embedding models behind an HTTP API have in common."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

from groundwell.api.base import Collection
from groundwell.engine.models.batching import RequestLimits, plan_requests, split_to_window
from groundwell.engine.models.embedder import (
    ProviderRateLimitedError,
    ProviderUnavailableError,
    Vector,
)
from groundwell.engine.models.spec import ModelSpec
from groundwell.engine.models.vectors import combine
from groundwell.settings import Settings

_QUERY_RETRY_PAUSE = 0.2
# Between the provider's JSON and the database's, each takes over 100 bytes of a worker's memory.
_FLOATS_A_LEASE = 200 * 1536


class HostedEmbedder(ABC):
    def __init__(self, model: ModelSpec, settings: Settings, limits: RequestLimits) -> None:
        self._model = model
        self._settings = settings
        self._limits = limits

    @property
    def lease_size(self) -> int:
        return min(2 * self._limits.inputs, 400, _FLOATS_A_LEASE // self._model.dimensions)

    def batches(self, texts: Sequence[str]) -> list[range]:
        return plan_requests([self._pieces(text) for text in texts], self._limits)

    def embed_documents(self, texts: Sequence[str]) -> list[Vector]:
        return self._embed(texts, None, self._settings.provider_timeout_seconds)

    def embed_query(self, query: str, collection: Collection) -> Vector:
        """Someone is waiting, and keywords can answer without it: give up soon."""
        timeout = self._settings.query_timeout_seconds
        try:
            return self._embed([query], collection, timeout)[0]
        except ProviderUnavailableError as error:
            if isinstance(error, ProviderRateLimitedError) and (error.wait or 0) > 1:
                raise
            time.sleep(getattr(error, "wait", None) or _QUERY_RETRY_PAUSE)
        return self._embed([query], collection, timeout)[0]

    @abstractmethod
    def _request(
        self, inputs: list[str], query_of: Collection | None, timeout: float
    ) -> list[Vector]:
        """Make one request. `query_of` is None for documents."""

    def _pieces(self, text: str) -> list[str]:
        window = self._settings.embedding_window_bytes or self._limits.window_bytes
        return split_to_window(text, window)

    def _embed(
        self, texts: Sequence[str], query_of: Collection | None, timeout: float
    ) -> list[Vector]:
        groups = [self._pieces(text) for text in texts]
        inputs = [piece for group in groups for piece in group]
        vectors: list[Vector] = []
        for run in plan_requests([[piece] for piece in inputs], self._limits):
            returned = self._request(inputs[run.start : run.stop], query_of, timeout)
            if len(returned) != len(run) or not all(returned):
                count = sum(map(bool, returned))
                raise ProviderUnavailableError(
                    f"{self._model.name} returned {count} vectors for {len(run)} texts.",
                    "If it persists, check that it is an embedding model.",
                )
            vectors += returned
        remaining = iter(vectors)
        return [
            combine(
                self._model,
                list(itertools.islice(remaining, len(group))),
                [len(piece) for piece in group],
            )
            for group in groups
        ]
