"""What the console needs beyond the public API: a token, its menus' choices and a change marker."""

import time
from collections.abc import Callable
from typing import Literal
from uuid import UUID

from pydantic import Field

from groundwell.admin.database import open_database
from groundwell.api.base import Collection, Jsonb, Key, Request
from groundwell.http.requests import parse_body
from groundwell.local.console import catalog
from groundwell.local.keys import Keys
from groundwell.settings import Settings

_SESSION_SECONDS = 15 * 60


class _SessionRequest(Request):
    """Whom the token is for. With no `user`, it is for `role`."""

    role: Literal["service_role", "anon"] = "service_role"
    user: UUID | None = None
    claims: Jsonb = Field(default_factory=dict)


class _ChoicesRequest(Request):
    collection: Collection
    scope: Key | None = None


def console_routes(keys: Keys, owner_url: str) -> dict[str, Callable[[bytes], object]]:
    def session(body: bytes) -> object:
        request = parse_body(body, _SessionRequest, Settings())
        expiry = {"exp": int(time.time()) + _SESSION_SECONDS}
        if request.user is None:
            token = keys.sign({"role": request.role, **expiry})
        else:
            with open_database(owner_url) as database:
                claims = catalog.user_claims(database, request.user) | request.claims | expiry
            token = keys.user_token(request.user, **claims)
        return {"anonKey": keys.anon_key, "token": token}

    def choices(body: bytes) -> object:
        request = parse_body(body, _ChoicesRequest, Settings())
        with open_database(owner_url) as database:
            return catalog.choices(database, request.collection, request.scope)

    def users(_: bytes) -> object:
        with open_database(owner_url) as database:
            return catalog.users(database)

    def revision(_: bytes) -> object:
        with open_database(owner_url) as database:
            return catalog.revision(database)

    return {"/session": session, "/choices": choices, "/users": users, "/revision": revision}
