"""Limits what one caller can spend on embedding queries and on reranking.

Each budget is a leaky bucket of characters. It is kept in this process, because a search is one
read-only call that may go to a replica, and so cannot count anything in the database.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence

import jwt

from groundwell.engine.caller import Caller
from groundwell.errors import RateLimitedError

# The least that one request is charged, since providers also limit or bill the number of requests.
_LEAST_EMBEDDING_CHARACTERS = 50
_LEAST_RERANKING_CHARACTERS = 10_000
_MOST_BUCKETS = 20_000
_VISITORS = "visitors"

_lock = threading.Lock()
# By project, payer and setting: the characters in the bucket, and when. Least recently used first.
_buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()


def charge_embedding(caller: Caller, query: str) -> None:
    """Call before embedding a query. Raises RateLimitedError if the caller's budget is spent."""
    cost = max(len(query), _LEAST_EMBEDDING_CHARACTERS)
    _charge(caller, "max_embedded_characters_per_minute", cost)


def charge_reranking(caller: Caller, query: str, texts: Sequence[str]) -> None:
    """Call before reranking. The query is charged once for each text, as the model reads it."""
    cost = max(sum(len(query) + len(text) for text in texts), _LEAST_RERANKING_CHARACTERS)
    _charge(caller, "max_reranked_characters_per_minute", cost)


def _charge(caller: Caller, setting: str, cost: int) -> None:
    if (payer := _payer(caller.rpc.token)) is None:
        return
    limit: int = getattr(caller.settings, setting)
    key = caller.rpc.url, payer, setting
    with _lock:
        now = time.monotonic()
        spent, since = _buckets.pop(key, (0, now))
        spent = max(0, spent - limit * (now - since) / 60)
        # A request that is larger than the whole budget passes when the bucket is empty, and the
        # caller then waits longer than a minute.
        is_allowed = spent + min(cost, limit) <= limit
        _buckets[key] = spent + (cost if is_allowed else 0), now
        if len(_buckets) > _MOST_BUCKETS:
            _buckets.popitem(last=False)
    if not is_allowed:
        who = "Callers who are not signed in have" if payer == _VISITORS else "You have"
        raise RateLimitedError(
            f"{who} reached the limit of {limit:,} characters a minute "
            f"(GROUNDWELL_{setting.upper()}).",
            "Wait a minute, or raise the limit.",
        )


def _payer(token: str) -> str | None:
    """Whose budget a token spends. None for the service key, which has no limit.

    The signature is not checked here. Nothing is charged until the database has accepted this very
    token, so a forged one can neither spend nor use up another user's budget.
    """
    if token.startswith("sb_secret_"):
        return None
    try:
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.InvalidTokenError:  # A publishable key is not a JWT.
        return _VISITORS
    if claims.get("role") == "service_role":
        return None
    # Anyone can make new anonymous users, so they share one budget with the anon key.
    if claims.get("role") == "anon" or claims.get("is_anonymous") or not claims.get("sub"):
        return _VISITORS
    return f"user {claims['sub']}"
