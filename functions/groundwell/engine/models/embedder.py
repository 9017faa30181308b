"""The interface to an embedding model, and the ways in which a provider fails."""

from collections.abc import Sequence
from typing import Protocol

from groundwell.api.base import Collection
from groundwell.errors import GroundwellError

Vector = list[float]


class ProviderError(GroundwellError):
    """Its message is shown to users, so it holds neither keys nor anyone's text."""

    status = 502
    code = "provider_error"


class ProviderUnavailableError(ProviderError):
    """An outage, a timeout or a garbled reply: the same request may work later."""

    status = 503
    code = "provider_unavailable"


class ProviderRateLimitedError(ProviderUnavailableError):
    code = "provider_rate_limited"

    def __init__(self, message: str, hint: str | None = None, wait: float | None = None) -> None:
        super().__init__(message, hint)
        self.wait = wait


class ProviderMisconfiguredError(ProviderError):
    """A bad key, no credit, a retired model or the wrong width: a person has to act."""

    code = "provider_misconfigured"


class InputRejectedError(ProviderError):
    """The provider refused these texts; fewer or other texts may work."""

    code = "provider_rejected_input"


class RequestAboveRateLimitError(InputRejectedError):
    """One request is larger than a whole minute's allowance, so waiting would not help."""


class Embedder(Protocol):
    """Returns vectors of unit length and of the model's width, or raises `ProviderError`."""

    @property
    def lease_size(self) -> int:
        """How many texts a worker should take at a time: a few seconds of work."""

    def batches(self, texts: Sequence[str]) -> list[range]:
        """Split the texts into runs that each fit one request."""

    def embed_documents(self, texts: Sequence[str]) -> list[Vector]:
        """Embed one batch, without retrying: the queue does that."""

    def embed_query(self, query: str, collection: Collection) -> Vector: ...
