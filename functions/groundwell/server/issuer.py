"""Finds the issuer URL of the project's Supabase Auth, for MCP sign-in."""

import logging
import time

import httpx

from groundwell.engine.store.gateway import shared_pool
from groundwell.errors import GroundwellError
from groundwell.logs import log_event
from groundwell.settings import Settings

_KEEP_SECONDS = 60


class Issuer:
    """Asks Auth for its issuer URL, and caches the answer for a minute.

    An MCP client signs in only if it is given exactly that URL, which differs from
    `GROUNDWELL_SUPABASE_URL` with a custom domain or a private address. The cache keeps anonymous
    requests from each causing a call to Auth.
    """

    def __init__(self, settings: Settings) -> None:
        self._auth_url = self._url = f"{str(settings.supabase_url).rstrip('/')}/auth/v1"
        self._headers = {"apikey": settings.anon_key or ""}
        self._asked_at = -float("inf")

    def url(self) -> str:
        """The issuer URL.

        If Auth does not answer, the last known one, or else Auth's own address.
        """
        if time.monotonic() - self._asked_at > _KEEP_SECONDS:
            metadata = f"{self._auth_url}/.well-known/openid-configuration"
            try:
                reply = shared_pool().get(metadata, headers=self._headers, timeout=5)
                self._url = reply.raise_for_status().json()["issuer"] or self._url
            except (httpx.HTTPError, GroundwellError, ValueError, KeyError) as error:
                log_event("issuer_unknown", logging.WARNING, error=type(error).__name__)
            self._asked_at = time.monotonic()
        return self._url
