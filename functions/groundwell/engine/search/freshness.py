"""Waiting for a caller's own writes, and reporting what is indexed."""

import time

from groundwell.api.base import ScopedRequest
from groundwell.api.filters import RowsRequest
from groundwell.api.status import StatusReply, StatusRequest
from groundwell.engine.caller import Caller
from groundwell.engine.store.scopes import awaited_writes, index_status
from groundwell.logs import stage

_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.5


def wait_for_writes(
    caller: Caller, request: ScopedRequest | RowsRequest, *, vectors: bool = True
) -> None:
    """Wait up to `waitMs` for the writes made before now. Running out of time is no error."""
    if not request.wait_ms:
        return
    caller.settings.enforce("max_wait_ms", request.wait_ms, "waitMs")
    # A replica may not have these writes yet, however long the wait.
    caller.rpc.stay_on_primary()
    deadline = time.monotonic() + request.wait_ms / 1000
    since, pause = None, _FIRST_PAUSE_SECONDS
    with stage("wait"):
        while (left := deadline - time.monotonic()) > 0:
            awaited = awaited_writes(caller.rpc, request, since, left)
            if not (awaited.keywords or (vectors and awaited.vectors)):
                return
            time.sleep(min(pause, left))
            since, pause = awaited.since, min(pause * 1.3, _LONGEST_PAUSE_SECONDS)


def status(caller: Caller, request: StatusRequest) -> StatusReply:
    wait_for_writes(caller, request)
    return index_status(
        caller.rpc, request.collection, request.scope, request.limit, request.row_filters
    )
