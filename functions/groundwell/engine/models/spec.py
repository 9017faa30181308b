"""Names an embedding model as `PROVIDER:NAME@DIMENSIONS`."""

import re
from dataclasses import dataclass
from typing import Self

from groundwell.engine.models.providers import EMBEDDERS, PROVIDERS
from groundwell.errors import ConfigurationError

MAX_DIMENSIONS = 4000

# A name may hold colons (Ollama's tags) and at signs (folders).
_SPEC = re.compile(r"(?P<provider>\w+)(?::(?P<name>\S.*?))?(?:@(?P<dimensions>[0-9]{1,9}))?")


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    name: str
    dimensions: int

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Expand a provider's bare name to its default model; `none` gives None."""
        if text.strip().lower() == "none":
            return None
        match = _SPEC.fullmatch(text.strip())
        provider = match["provider"].lower() if match else ""
        if not match or provider not in EMBEDDERS:
            raise ConfigurationError(
                f"{text!r} does not name an embedding model.",
                f"Use {', '.join(EMBEDDERS)}, none or PROVIDER:NAME@DIMENSIONS.",
            )
        name = PROVIDERS[provider].canonical_name(
            match["name"] or EMBEDDERS[provider].default_model
        )
        dimensions = int(match["dimensions"] or PROVIDERS[provider].dimensions.get(name, 0))
        if not 1 <= dimensions <= MAX_DIMENSIONS:
            raise ConfigurationError(
                f"{text!r} needs the width of its vectors, from 1 to {MAX_DIMENSIONS:,}.",
                f"Write it as {provider}:{name}@DIMENSIONS.",
            )
        return cls(provider, name, dimensions)

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}@{self.dimensions}"
