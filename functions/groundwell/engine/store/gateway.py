"""The connection to Supabase's API gateway, which stands before both PostgREST and Storage."""

import functools
import re
import time
from collections.abc import Callable
from typing import TypeVar
from uuid import uuid4

import httpx

from groundwell.errors import UnavailableError

# The 52x statuses are Cloudflare's, and 544 is Supabase's own timeout.
TRANSIENT_STATUSES = frozenset({"429", "502", "503", "504", "520", "521", "522", "524", "544"})
_RETRY_PAUSES = (0.1, 0.5)
_LONGEST_PAUSE_SECONDS = 2
# PostgREST's errors carry one of its own codes, or a SQLSTATE.
_DATABASE_CODE = re.compile(r'"code"\s*:\s*"(PGRST\w+|[0-9A-Z]{5})"')

_Result = TypeVar("_Result")


class TransientError(UnavailableError):
    """A failure that may be over in a moment."""

    def __init__(self, message: str, hint: str = "Try again shortly.", wait: float = 0) -> None:
        super().__init__(message, hint)
        self.wait = wait


def with_retries(request: Callable[[], _Result]) -> _Result:
    for pause in _RETRY_PAUSES:
        try:
            return request()
        except TransientError as error:
            time.sleep(min(max(pause, error.wait), _LONGEST_PAUSE_SECONDS))
    return request()


@functools.cache
def shared_pool() -> httpx.Client:
    # One HTTP/1.1 pool: it makes a client per request cheap, and HTTP/2 drops under threads.
    return httpx.Client(
        timeout=httpx.Timeout(70, connect=5),
        http2=False,
        event_hooks={"request": [_bypass_cdn], "response": [_raise_gateway_error]},
    )


def _bypass_cdn(request: httpx.Request) -> None:
    """Storage's CDN may answer for a replaced object for an hour, unless the URL is new to it.
    This is a hook because the SDK's `info` takes no query parameters."""
    if "/storage/v1/object/" in request.url.path:
        request.url = request.url.copy_add_param("cacheNonce", uuid4().hex)


def _raise_gateway_error(response: httpx.Response) -> None:
    """This is a hook because the SDK's exceptions do not keep the HTTP status."""
    if response.is_success:
        return
    response.read()
    if _DATABASE_CODE.search(response.text):
        return
    status = response.status_code
    if status == 540:
        raise UnavailableError(
            "The Supabase project is paused.",
            "Resume it in the Supabase dashboard.",
            code="project_paused",
        )
    if status == 402:
        raise UnavailableError(
            "The Supabase project is restricted, for an exceeded quota or an unpaid bill.",
            "See the organization's usage and billing in the Supabase dashboard.",
            code="project_restricted",
        )
    if str(status) in TRANSIENT_STATUSES:
        wait = response.headers.get("Retry-After", "")
        raise TransientError(
            f"The Supabase API is unavailable (HTTP {status}).",
            wait=float(wait) if wait.isdecimal() else 0,
        )
