"""Caches the embedding model in use and who has rows in a scope, to save a database call.

Nothing here grants access: the search RPC checks every hit. A stale entry costs one embedding,
after which the search's own reply corrects it.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable

from groundwell.api.filters import RowsRequest
from groundwell.engine.caller import Caller
from groundwell.engine.store.scopes import ScopeInfo

_LIFETIME_SECONDS = 300
_MOST_CALLERS = 10_000

_lock = threading.Lock()
# By project and collection: the model that was serving, and when.
_models: dict[Hashable, tuple[str | None, float]] = {}
# The callers and scopes whose last search had hits, oldest first.
_reachable: OrderedDict[Hashable, None] = OrderedDict()


def recall_scope(caller: Caller, request: RowsRequest) -> ScopeInfo | None:
    with _lock:
        known = _models.get((caller.rpc.url, request.collection))
        if known is None or time.monotonic() - known[1] > _LIFETIME_SECONDS:
            return None
        # With no model there is no embedding to pay for, so any caller may skip the check.
        if known[0] is None or _key(caller, request) in _reachable:
            return ScopeInfo(known[0], role=None, reachable=True)
    return None


def remember_scope(caller: Caller, request: RowsRequest, model: str | None, has_hits: bool) -> None:
    forget_scope(caller, request)
    with _lock:
        _models[caller.rpc.url, request.collection] = model, time.monotonic()
        if has_hits:
            _reachable[_key(caller, request)] = None
        if len(_reachable) > _MOST_CALLERS:
            _reachable.popitem(last=False)


def forget_scope(caller: Caller, request: RowsRequest) -> None:
    with _lock:
        _reachable.pop(_key(caller, request), None)


def _key(caller: Caller, request: RowsRequest) -> int:
    """Hashes the caller and the scopes, so that no token is kept and every entry is small."""
    rows = (request.collection, request.scope, str(request.scopes), str(request.sources))
    return hash((caller.rpc.identity, rows))
