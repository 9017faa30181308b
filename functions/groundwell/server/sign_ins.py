"""Remembers for up to a minute what the database said about a user's token.

`/mcp` would otherwise make up to three extra RPCs for each tool call. Nothing here grants access:
the database still checks the token, and applies its policies, in every call that reads a row.
"""

import math
import time
from dataclasses import dataclass, field
from functools import lru_cache

import jwt

from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.scopes import describe_scope
from groundwell.errors import UnauthorizedError
from groundwell.settings import Settings

_REMEMBERED_SECONDS = 60
_MOST_TOKENS = 2000


@dataclass
class SignIn:
    """What the database has confirmed that one signed-in user can search.

    A "no" is never stored, so a scope that the user has just gained is found on the next call.
    """

    scopes: set[tuple[str, str]] = field(default_factory=set)
    """The collection and key of each confirmed scope."""
    has_knowledge: bool = False


class SignIns:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._check_once = lru_cache(_MOST_TOKENS)(self._check)

    def of(self, token: str) -> SignIn:
        """Raises UnauthorizedError unless the token is a signed-in user's."""
        now = time.time()
        # An expired token must get its 401 at once, since that makes the client refresh it.
        check = self._check_once if now < _expiry(token) else self._check
        return check(token, now // _REMEMBERED_SECONDS)

    def _check(self, token: str, _period: float) -> SignIn:
        if token:
            role = describe_scope(Rpc.as_caller(self._settings, token), "knowledge", "-").role
            if role not in ("anon", "service_role"):
                return SignIn()
        raise UnauthorizedError(
            "The request has no token of a signed-in user.",
            "Sign in with Supabase Auth, and send the access token as a Bearer token.",
        )


def _expiry(token: str) -> float:
    """When the token expires, in Unix seconds, or 0 if it is malformed.

    The signature need not be checked, since only a token that the database accepts is remembered.
    """
    try:
        expiry = jwt.decode(token, options={"verify_signature": False}).get("exp", math.inf)
    except jwt.InvalidTokenError:
        return 0
    return expiry if isinstance(expiry, int | float) else 0
