"""Finds the embedder for a spec. A provider's SDK is imported only when it is used."""

import functools
import threading

from groundwell.errors import ConfigurationError
from groundwell.models.embedder import Embedder
from groundwell.models.spec import ModelSpec
from groundwell.settings import Settings

_lock = threading.Lock()


def embedder_for(spec: str, settings: Settings) -> Embedder:
    """One embedder for all threads. A missing key or model is reported by its first call."""
    model = ModelSpec.parse(spec)
    if model is None:
        raise ConfigurationError("No embedding model is set.", "Run `groundwell model switch`.")
    with _lock:
        return _create(model, settings)


@functools.lru_cache(maxsize=16)
def _create(model: ModelSpec, settings: Settings) -> Embedder:
    if model.provider == "gemini":
        from groundwell.models.gemini.embedder import GeminiEmbedder

        return GeminiEmbedder(model, settings)
    if model.provider == "openai":
        from groundwell.models.openai.embedder import OpenAIEmbedder

        return OpenAIEmbedder(model, settings)
    from groundwell.models.local import LocalEmbedder

    return LocalEmbedder(model)
