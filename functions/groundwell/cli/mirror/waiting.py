"""Waits for the workers to catch up with what was mirrored."""

import math
import time
from collections.abc import Callable, Iterator

from groundwell.api import routes
from groundwell.api.routes import Backend
from groundwell.api.status import StatusReply, StatusRequest
from groundwell.cli.mirror.scopes import Scope
from groundwell.errors import UnavailableError

# Longer than a lease, so that the work of a worker that died is taken over in time.
_STALL_SECONDS = 200.0
_SHORT_STALL_SECONDS = 20.0
_LONGEST_PAUSE_SECONDS = 1.0


def read_status(backend: Backend, scope: Scope, limit: int = 1) -> StatusReply:
    return backend.call(routes.STATUS, StatusRequest.model_validate({**scope.key, "limit": limit}))


def wait_until_indexed(
    backend: Backend,
    scope: Scope,
    on_status: Callable[[StatusReply], None],
    vector_seconds: float = math.inf,
) -> StatusReply:
    """Wait for keywords, then up to `vector_seconds` for vectors.

    A provider that is failing is not waited for, as it may stay so for hours.
    """
    searchable_at = math.inf
    for status, idle_seconds in _poll(backend, scope):
        on_status(status)
        freshness = status.freshness
        if not freshness.pending:
            searchable_at = min(searchable_at, now := time.monotonic())
            waited_enough = now - searchable_at >= vector_seconds
            if not freshness.unembedded or freshness.degraded or waited_enough:
                return status
        patience = _SHORT_STALL_SECONDS if freshness.degraded else _STALL_SECONDS
        if idle_seconds > patience and not _is_being_indexed(backend, scope, status):
            break
    raise UnavailableError(
        f"Indexing has stalled with {freshness.pending:,} pending and "
        f"{freshness.unembedded:,} unembedded. {freshness.degraded or ''}".strip(),
        "The files are stored, and are indexed once the workers run. See `groundwell status`.",
        code="stalled",
    )


def wait_for_keywords(backend: Backend, scope: Scope, deadline: float) -> StatusReply:
    """For a reader, who would rather have an answer that says what is pending than none."""
    return next(
        status
        for status, idle_seconds in _poll(backend, scope)
        if not status.freshness.pending
        or idle_seconds > _SHORT_STALL_SECONDS
        or time.monotonic() >= deadline
    )


def _is_being_indexed(backend: Backend, scope: Scope, status: StatusReply) -> bool:
    """A large document changes no count for minutes, but its worker keeps renewing the lease."""
    listed = read_status(backend, scope, max(1, status.total)).documents
    return any(document.reason == "Being indexed." for document in listed)


def _poll(backend: Backend, scope: Scope) -> Iterator[tuple[StatusReply, float]]:
    """The status again and again, with the seconds since it last showed progress."""
    pause, counts, progressed_at = 0.05, None, 0.0
    while True:
        status = read_status(backend, scope)
        latest = (status.freshness.pending, status.freshness.unembedded, status.chunks)
        if latest != counts:
            counts, progressed_at = latest, time.monotonic()
        yield status, time.monotonic() - progressed_at
        time.sleep(pause)
        pause = min(pause * 1.4, _LONGEST_PAUSE_SECONDS)
