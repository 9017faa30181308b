"""The four functions and the two clouds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwell.api.base import Collection
from groundwell.errors import InvalidRequestError

PYTHON_VERSION = "3.13"
"""Of both clouds' runtimes."""

Install = Callable[[str, Sequence[str]], Path]
"""Given a label and conda-forge packages, installs them once and returns their prefix."""


@dataclass(frozen=True)
class Function:
    name: str
    collection: Collection | None = None
    """What it indexes. The other functions read, as their caller."""

    @property
    def module(self) -> str:
        return f"groundwell.http.{self.name.replace('-', '_')}"


@dataclass(frozen=True)
class Cloud:
    name: str
    provider: str
    provider_version: str
    """As in its folder under infra/."""
    longest_timeout_seconds: int
    location_settings: tuple[str, ...]


FUNCTIONS = (
    Function("code-indexer", "code"),
    Function("knowledge-ingest", "knowledge"),
    Function("assemble-context"),
    Function("agent-handler"),
)
INDEXERS = tuple(function for function in FUNCTIONS if function.collection)

GCP = Cloud("gcp", "google", "7.33.0", 3600, ("gcp_project", "gcp_region"))
AWS = Cloud("aws", "aws", "6.46.0", 900, ("aws_region",))


def cloud_named(name: str) -> Cloud:
    for cloud in (GCP, AWS):
        if cloud.name == name:
            return cloud
    raise InvalidRequestError(f"There is no cloud {name!r}.", "Use gcp or aws.")


def functions_named(name: str | None) -> tuple[Function, ...]:
    """One function, or all of them for None."""
    if found := tuple(function for function in FUNCTIONS if name in (None, function.name)):
        return found
    names = ", ".join(function.name for function in FUNCTIONS)
    raise InvalidRequestError(f"There is no function {name!r}.", f"Use one of: {names}.")
