"""The URL by which the project's Supabase Auth names itself."""

import logging
import time

import httpx

from groundwell.engine.store.gateway import shared_pool
from groundwell.errors import GroundwellError
from groundwell.logs import log_event
from groundwell.settings import Settings

_KEEP_SECONDS = 60


class Issuer:
    """An MCP client signs in only with a server whose metadata repeats the URL that it was given.

    That is not `GROUNDWELL_SUPABASE_URL` when the project has a custom domain or is reached by a
    private address, so Auth is asked. The answer is kept, since anyone can make us ask.
    """

    def __init__(self, settings: Settings) -> None:
        self._auth_url = self._url = f"{str(settings.supabase_url).rstrip('/')}/auth/v1"
        self._headers = {"apikey": settings.anon_key or ""}
        self._asked_at = -float("inf")

    def url(self) -> str:
        """While Auth gives no answer, the last one, or at first Auth's address."""
        if time.monotonic() - self._asked_at > _KEEP_SECONDS:
            metadata = f"{self._auth_url}/.well-known/openid-configuration"
            try:
                reply = shared_pool().get(metadata, headers=self._headers, timeout=5)
                self._url = reply.raise_for_status().json()["issuer"] or self._url
            except (httpx.HTTPError, GroundwellError, ValueError, KeyError) as error:
                log_event("issuer_unknown", logging.WARNING, error=type(error).__name__)
            self._asked_at = time.monotonic()
        return self._url
