"""Sends a search to a read replica. Whatever goes wrong there, the primary answers instead."""

import functools
import logging
import time
from typing import Any, Self

import httpx
from postgrest.exceptions import APIError
from supabase import Client, ClientOptions, SupabaseException

from groundwell.logs import log_event, stage
from groundwell.settings import Settings

_BACKOFF_SECONDS = 30
# When each unreachable replica may be tried again, by URL. All requests in the process share this,
# so that a replica that is down does not delay every search.
_skipped_until: dict[str, float] = {}


@functools.cache
def _shared_pool() -> httpx.Client:
    # Turn off httpx's request log, because these URLs hold the user's query.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    return httpx.Client(timeout=httpx.Timeout(10, connect=2), http2=False)


class Replica:
    def __init__(self, url: str, api_key: str, token: str, longest_url: int) -> None:
        self._url = url
        self._api_key = api_key
        self._token = token
        self._longest_url = longest_url
        self.last_failure: str | None = None

    @classmethod
    def named_by(cls, settings: Settings, api_key: str, token: str) -> Self | None:
        if not settings.replica_url:
            return None
        return cls(settings.replica_url, api_key, token, settings.max_replica_url_bytes)

    def get(self, function: str, arguments: dict[str, str]) -> dict[str, Any] | None:
        """The function's reply, or None if the primary has to be asked."""
        if time.monotonic() < _skipped_until.get(self._url, 0):
            self.last_failure = "backing_off"
            return None
        address = f"{self._url}/rest/v1/rpc/{function}?{httpx.QueryParams(arguments)}"
        if len(address) > self._longest_url:
            self._pass_over("url_too_long", logging.INFO)
            return None
        try:
            with stage("replica"):
                # Use GET, which is all that a replica serves. Turn off retries, which would take
                # seconds.
                call = self._client().rpc(function, arguments, get=True)
                reply = call.retry(False).execute().data
            if isinstance(reply, dict):
                return reply
            self._pass_over("unexpected_reply")
        except (httpx.RequestError, httpx.InvalidURL, SupabaseException) as error:
            _skipped_until[self._url] = time.monotonic() + _BACKOFF_SECONDS
            self._pass_over(type(error).__name__)
        except APIError as error:
            self._pass_over(str(error.code))
        return None

    def _pass_over(self, reason: str, level: int = logging.WARNING) -> None:
        self.last_failure = reason
        log_event("replica_passed_over", level, reason=reason)

    def _client(self) -> Client:
        options = ClientOptions(
            headers={"Authorization": f"Bearer {self._token}"},
            httpx_client=_shared_pool(),
            auto_refresh_token=False,
            persist_session=False,
        )
        return Client(self._url, self._api_key, options)
