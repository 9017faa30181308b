"""What a check reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

_Found = TypeVar("_Found")
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    message: str
    fix: str | None = None


def passed(check: str, message: str) -> Finding:
    return Finding(check, "ok", message)


def warning(check: str, message: str, fix: str) -> Finding:
    return Finding(check, "warning", message, fix)


def failed(check: str, message: str, fix: str) -> Finding:
    return Finding(check, "failed", message, fix)


def skipped(check: str, message: str) -> Finding:
    return Finding(check, "skipped", message)


def poll(look: Callable[[], _Found | None], seconds: float) -> _Found | None:
    """The first thing that `look` finds, or None once the time is up."""
    deadline = time.monotonic() + seconds
    while (found := look()) is None and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return found
