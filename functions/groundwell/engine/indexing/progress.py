"""What a worker has done, and how long it may go on."""

import time
from dataclasses import dataclass


@dataclass
class Counts:
    indexed: int = 0
    skipped: int = 0
    failed: int = 0
    removed: int = 0
    superseded: int = 0
    """Rows that changed again while they were being indexed."""
    chunks: int = 0
    embedded: int = 0


@dataclass(frozen=True)
class Step:
    """The outcome of one look at a queue."""

    worked: bool = False
    wait_seconds: float | None = None
    """If no work is due now, how long until some is."""
    had_small_write: bool = False
    """Whether a small write was indexed together with part of a bulk write."""
    wants_partner: bool = False
    """Whether a second worker would help, although the database will not wake one."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._at = time.monotonic() + seconds

    def expire(self) -> None:
        self._at = time.monotonic()

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._at
