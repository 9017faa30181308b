"""Finds the embedder or chat model. A provider's SDK is imported only when it is used."""

import functools
import threading

from groundwell.engine.models.chat import ChatModel
from groundwell.engine.models.embedder import Embedder
from groundwell.engine.models.spec import ModelSpec
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings

_DEFAULT_CHAT_MODELS = {"gemini": "gemini-4-hydrogen", "openai": "gpt-6-luna"}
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
        from groundwell.engine.models.gemini.embedder import GeminiEmbedder

        return GeminiEmbedder(model, settings)
    if model.provider == "openai":
        from groundwell.engine.models.openai.embedder import OpenAIEmbedder

        return OpenAIEmbedder(model, settings)
    try:
        from groundwell.engine.models.local import LocalEmbedder
    except ModuleNotFoundError:
        raise ConfigurationError(
            f"The database names the local model {model.name}, which a deployed function lacks.",
            "Choose a hosted model with `groundwell model switch`.",
        ) from None
    return LocalEmbedder(model)


def chat_model_for(settings: Settings) -> ChatModel | None:
    """The model that the settings name or, if they name none, that a key implies."""
    provider, _, name = (settings.chat_model or _implied_provider(settings)).strip().partition(":")
    provider = provider.lower()
    if provider == "none":
        return None
    if provider not in _DEFAULT_CHAT_MODELS:
        raise ConfigurationError(
            f"GROUNDWELL_CHAT_MODEL does not name a chat model: {settings.chat_model!r}.",
            "Use gemini, openai, none, gemini:NAME or openai:NAME.",
        )
    name = name or _DEFAULT_CHAT_MODELS[provider]
    if provider == "gemini":
        from groundwell.engine.models.gemini.chat import GeminiChat

        return GeminiChat(name, settings)
    from groundwell.engine.models.openai.chat import OpenAIChat

    return OpenAIChat(name, settings)


def _implied_provider(settings: Settings) -> str:
    if settings.gemini_api_key:
        return "gemini"
    return "openai" if settings.openai_api_key else "none"
