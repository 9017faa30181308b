"""Waits for the workers to catch up with what was mirrored."""

import math
import time
from collections.abc import Callable

from groundwell.api import routes
from groundwell.api.routes import Backend
from groundwell.api.status import StatusReply, StatusRequest
from groundwell.errors import UnavailableError
from groundwell.mirror.scopes import Scope

# Longer than a lease, so that the work of a worker that died is taken over in time.
_STALL_SECONDS = 200.0
_DEGRADED_STALL_SECONDS = 15.0
_LONGEST_PAUSE_SECONDS = 1.0


def read_status(backend: Backend, scope: Scope, limit: int = 1) -> StatusReply:
    return backend.call(routes.STATUS, StatusRequest.model_validate({**scope.key, "limit": limit}))


def wait_until_indexed(
    backend: Backend,
    scope: Scope,
    on_status: Callable[[StatusReply], None] | None = None,
    *,
    vector_seconds: float = math.inf,
    most_seconds: float = math.inf,
) -> StatusReply:
    """Wait for keywords, then up to `vector_seconds` for vectors, and `most_seconds` in all.

    A degraded index is not waited for, as it may stay so for hours: see the reply's freshness.
    """
    deadline = time.monotonic() + most_seconds
    pause = 0.05
    progress = None
    progressed_at = searchable_at = math.inf
    while True:
        status = read_status(backend, scope)
        if on_status:
            on_status(status)
        freshness, now = status.freshness, time.monotonic()
        if progress != (progress := (freshness.pending, freshness.unembedded, status.chunks)):
            progressed_at = now
        if not freshness.pending:
            searchable_at = min(searchable_at, now)
            waited_enough = now - searchable_at >= vector_seconds
            if not freshness.unembedded or freshness.degraded or waited_enough:
                return status
        if now >= deadline:
            return status
        patience = _DEGRADED_STALL_SECONDS if freshness.degraded else _STALL_SECONDS
        if now - progressed_at > patience:
            raise UnavailableError(
                f"Indexing has stalled with {freshness.pending:,} pending and "
                f"{freshness.unembedded:,} unembedded. {freshness.degraded or ''}".strip(),
                "The files are stored, and are indexed once the workers run. "
                "See `groundwell status`.",
                code="stalled",
            )
        time.sleep(pause)
        pause = min(pause * 1.4, _LONGEST_PAUSE_SECONDS)
