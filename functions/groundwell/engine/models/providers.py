"""The table of model providers. Everything that depends on which ones exist reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from groundwell.api.base import Collection
from groundwell.errors import ConfigurationError
from groundwell.settings import PREFIX, Settings

DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Adapter:
    """The class through which a provider's embedding or chat models are called."""

    location: str
    """`MODULE:CLASS`, below this package. It is imported on first use, since SDKs load slowly."""
    default_model: str


@dataclass(frozen=True)
class Provider:
    name: str
    """What stands before the colon in a model's name."""
    embedder: Adapter | None = None
    chat: Adapter | None = None
    dimensions: Mapping[str, int] = field(default_factory=dict)
    """The default width of each embedding model that may be named without one."""
    key_setting: str | None = None
    keyless_with: str | None = None
    """A setting that makes the key optional, such as the address of one's own server."""
    default_for: Collection | None = None
    """The collection that a deploy gives this provider's embeddings to, if it has the key."""
    canonical_name: Callable[[str], str] = str
    """The one spelling under which an embedding model's name is stored."""

    @property
    def key_variable(self) -> str:
        return PREFIX + (self.key_setting or "").upper()

    def has_key(self, settings: Settings) -> bool:
        return bool(self.key_setting and getattr(settings, self.key_setting))

    def lacks_key(self, settings: Settings) -> bool:
        is_optional = self.keyless_with and getattr(settings, self.keyless_with)
        return bool(self.key_setting) and not is_optional and not self.has_key(settings)


def _absolute_folder(name: str) -> str:
    # The name is stored, and read again by processes that run in other folders.
    return str(Path(name).expanduser().resolve()) if name.startswith((".", "~")) else name


def _gemini_name(name: str) -> str:
    name = name.removeprefix("models/")
    if name == "text-embedding-004":
        raise ConfigurationError(
            "Google shut text-embedding-004 down on 2026-01-14.",
            "Use `gemini`, which is gemini-embedding-2 at the same 768 dimensions.",
        )
    return name


# Unless a chat model is named, the first provider that has a key answers.
_TABLE = (
    Provider(
        "local",
        embedder=Adapter("local:LocalEmbedder", DEFAULT_LOCAL_MODEL),
        dimensions={DEFAULT_LOCAL_MODEL: 384},
        canonical_name=_absolute_folder,
    ),
    Provider(
        "gemini",
        embedder=Adapter("gemini.embedder:GeminiEmbedder", "gemini-embedding-2"),
        chat=Adapter("gemini.chat:GeminiChat", "gemini-4-hydrogen"),
        dimensions={"gemini-embedding-2": 768, "gemini-embedding-001": 768},
        key_setting="gemini_api_key",
        default_for="code",
        canonical_name=_gemini_name,
    ),
    Provider(
        "openai",
        embedder=Adapter("openai.embedder:OpenAIEmbedder", "text-embedding-3-small"),
        chat=Adapter("openai.chat:OpenAIChat", "gpt-6-luna"),
        dimensions={
            "text-embedding-3-small": 1536,
            "text-embedding-3-large": 3072,
            "text-embedding-ada-002": 1536,
        },
        key_setting="openai_api_key",
        keyless_with="openai_base_url",
        default_for="knowledge",
    ),
)
PROVIDERS = {provider.name: provider for provider in _TABLE}
EMBEDDERS = {provider.name: provider.embedder for provider in _TABLE if provider.embedder}
CHAT_MODELS = {provider.name: provider.chat for provider in _TABLE if provider.chat}
