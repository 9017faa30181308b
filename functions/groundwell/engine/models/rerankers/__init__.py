"""Rerankers: models that read a query and a text together, and score their relevance."""

import functools
import threading
from collections.abc import Sequence
from typing import Protocol

from groundwell.engine.models.rerankers.server import ServerReranker
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings

_lock = threading.Lock()


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A finite score for each text, higher for the more relevant, or a `GroundwellError`."""


def reranker_for(settings: Settings) -> Reranker:
    """One reranker for all threads."""
    with _lock:
        return _create(settings)


@functools.lru_cache(maxsize=4)
def _create(settings: Settings) -> Reranker:
    if settings.rerank_url:
        return ServerReranker(settings.rerank_url, settings)
    if settings.rerank_model:
        try:
            from groundwell.engine.models.rerankers.local import LocalReranker
        except ModuleNotFoundError:
            raise ConfigurationError(
                "A deployed function cannot run a local reranker.", "Set GROUNDWELL_RERANK_URL."
            ) from None
        return LocalReranker(settings.rerank_model, settings)
    raise ConfigurationError(
        "No reranker is set.", "Set GROUNDWELL_RERANK_MODEL or GROUNDWELL_RERANK_URL."
    )
