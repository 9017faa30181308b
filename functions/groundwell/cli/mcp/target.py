"""What the server was started to serve."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    folder: Path | None = None
    project: str | None = None
    contract: str | None = None
    """If given, no other contract can be read."""

    @property
    def serves_code(self) -> bool:
        """False when it was started for a contract alone."""
        return bool(self.folder or self.project or not self.contract)
