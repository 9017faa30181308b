"""Finds the embedder or chat model. A provider's SDK is imported only when it is used."""

import functools
import pkgutil
import threading
from typing import Any, cast

from groundwell.engine.models.chat import ChatModel
from groundwell.engine.models.embedder import Embedder
from groundwell.engine.models.providers import CHAT_MODELS, EMBEDDERS, PROVIDERS, Adapter
from groundwell.engine.models.spec import ModelSpec
from groundwell.errors import ConfigurationError
from groundwell.settings import Settings

_lock = threading.Lock()


def embedder_for(spec: str, settings: Settings) -> Embedder:
    """One embedder for all threads. A missing key or model is reported by its first call."""
    model = ModelSpec.parse(spec)
    if model is None:
        raise ConfigurationError("No embedding model is set.", "Run `groundwell model switch`.")
    with _lock:
        return _create(model, settings)


def warm_up(spec: str, settings: Settings) -> None:
    """Load a local model or import a provider's SDK, ahead of its use. No provider is called."""
    embedder = embedder_for(spec, settings)
    if spec.startswith("local:"):
        embedder.embed_query("warm", "knowledge")


@functools.lru_cache(maxsize=16)
def _create(model: ModelSpec, settings: Settings) -> Embedder:
    try:
        embedder_class = _load(EMBEDDERS[model.provider])
    except ModuleNotFoundError:
        raise ConfigurationError(
            f"The database names the {model.provider} model {model.name}, which a deployed"
            " function lacks.",
            "Choose a hosted model with `groundwell model switch`.",
        ) from None
    return cast("Embedder", embedder_class(model, settings))


def chat_model_for(settings: Settings, agents_model: str | None = None) -> ChatModel | None:
    """An agent's own model, or else the one that the settings name, or that a key implies."""
    if (settings.chat_model or "").strip().lower() == "none":
        return None
    named = agents_model or settings.chat_model
    implied = next((name for name in CHAT_MODELS if PROVIDERS[name].has_key(settings)), "none")
    provider, _, name = (named or implied).strip().partition(":")
    if provider.lower() == "none":
        return None
    if (adapter := CHAT_MODELS.get(provider.lower())) is None:
        subject = "The agent's model" if agents_model else "GROUNDWELL_CHAT_MODEL"
        raise ConfigurationError(
            f"{subject} does not name a chat model: {named!r}.",
            f"Use {', '.join(f'{each}, {each}:NAME' for each in CHAT_MODELS)} or none.",
        )
    return cast("ChatModel", _load(adapter)(name or adapter.default_model, settings))


def _load(adapter: Adapter) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{adapter.location}")
