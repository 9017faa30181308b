"""Names an embedding model as `PROVIDER:NAME@DIMENSIONS`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from groundwell.errors import ConfigurationError

DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_DIMENSIONS = 4000

_DEFAULT_NAMES = {
    "local": DEFAULT_LOCAL_MODEL,
    "gemini": "gemini-embedding-2",
    "openai": "text-embedding-3-small",
}
_DEFAULT_DIMENSIONS = {
    DEFAULT_LOCAL_MODEL: 384,
    "gemini-embedding-2": 768,
    "gemini-embedding-001": 768,
    "text-embedding-3-small": 1536,
    "text-embedding-3-large": 3072,
    "text-embedding-ada-002": 1536,
}
# A name may hold colons (Ollama's tags) and at signs (folders).
_SPEC = re.compile(r"(?P<provider>\w+)(?::(?P<name>\S.*?))?(?:@(?P<dimensions>[0-9]{1,9}))?")


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    dimensions: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Expand `local`, `gemini` and `openai` to their defaults; `none` gives None."""
        if text.strip().lower() == "none":
            return None
        match = _SPEC.fullmatch(text.strip())
        provider = match["provider"].lower() if match else ""
        if not match or provider not in _DEFAULT_NAMES:
            raise ConfigurationError(
                f"{text!r} does not name an embedding model.",
                "Use local, gemini, openai, none or PROVIDER:NAME@DIMENSIONS.",
            )
        name = _canonical_name(provider, match["name"] or _DEFAULT_NAMES[provider])
        dimensions = int(match["dimensions"] or _DEFAULT_DIMENSIONS.get(name, 0))
        if not 1 <= dimensions <= MAX_DIMENSIONS:
            raise ConfigurationError(
                f"{text!r} needs the width of its vectors, from 1 to {MAX_DIMENSIONS:,}.",
                f"Write it as {provider}:{name}@DIMENSIONS.",
            )
        return cls(provider, name, dimensions)

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}@{self.dimensions}"


def _canonical_name(provider: str, name: str) -> str:
    if provider == "local" and name.startswith((".", "~")):
        # The spec is stored, and read again by processes that run in other folders.
        return str(Path(name).expanduser().resolve())
    if provider == "gemini":
        name = name.removeprefix("models/")
        if name == "text-embedding-004":
            raise ConfigurationError(
                "Google shut text-embedding-004 down on 2026-01-14.",
                "Use `gemini`, which is gemini-embedding-2 at the same 768 dimensions.",
            )
    return name
