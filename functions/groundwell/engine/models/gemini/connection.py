"""The Gemini client, and the meaning of its errors."""

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx
import httpx2
from google import genai
from google.genai import errors, types
from google.genai.client import DebugConfig

from groundwell.engine.models.embedder import ProviderError
from groundwell.engine.models.failures import Failures, requested_wait, seconds
from groundwell.engine.models.reasons import reason_in
from groundwell.settings import Settings

GEMINI = Failures("Gemini", "GROUNDWELL_GEMINI_API_KEY", "GROUNDWELL_GEMINI_BASE_URL")
_URL = "https://generativelanguage.googleapis.com/"
# Matches errors about credit. The word "billing" alone is not enough: rate-limit errors have it
# too.
_NO_CREDIT = re.compile(r"credits are depleted|spend(ing)? cap|limit: 0\b|enable billing", re.I)


def client_for(settings: Settings) -> genai.Client:
    if not settings.gemini_api_key:
        raise GEMINI.missing_key()
    return _client(settings.gemini_api_key, settings.gemini_base_url or _URL)


@functools.cache
def _client(key: str, url: str) -> genai.Client:
    # Give every option explicitly, or the SDK would read it from GOOGLE_ and GEMINI_ variables.
    return genai.Client(
        api_key=key,
        vertexai=False,
        debug_config=DebugConfig(client_mode=None),
        http_options=types.HttpOptions(base_url=url, api_version="v1"),
    )


def time_limit(timeout: float) -> types.HttpOptions:
    # Set the server's deadline to at least 10 seconds. The SDK would send our timeout as the
    # deadline, and the API refuses a shorter one.
    deadline = {"X-Server-Timeout": str(max(10, round(timeout)))}
    return types.HttpOptions(timeout=max(1, round(timeout * 1000)), headers=deadline)


@contextmanager
def translated_errors(model: str, settings: Settings, sent: Sequence[str]) -> Iterator[None]:
    """Turn the SDK's exceptions into ours.

    They are not chained, since they can quote the key or `sent`.
    """
    try:
        yield
    except errors.APIError as error:
        reason = reason_in(error.message, [settings.gemini_api_key or "", *sent])
        raise _refusal(model, error, reason) from None
    except (httpx.TimeoutException, httpx2.TimeoutException):
        raise GEMINI.unreachable(timed_out=True) from None
    except (httpx.HTTPError, httpx2.HTTPError, httpx2.InvalidURL):
        raise GEMINI.unreachable(timed_out=False) from None
    except (ValueError, TypeError, AttributeError):
        raise GEMINI.malformed() from None


def _refusal(model: str, error: errors.APIError, reason: str) -> ProviderError:
    message, details = str(error.message), str(error.details)
    if "API_KEY_INVALID" in details:  # Comes as a 400.
        return GEMINI.bad_key()
    if error.code in (400, 429) and _NO_CREDIT.search(message):
        return GEMINI.no_credit()
    if error.status == "FAILED_PRECONDITION":  # Not offered in this region or on this plan.
        return GEMINI.bad_key()
    delay = re.search(r"'retryDelay': '([\d.]+)s'", details)
    headers = getattr(error.response, "headers", {})
    wait = seconds(delay[1]) if delay else requested_wait(headers)
    return GEMINI.refusal(model, error.code or 500, message, reason, wait)
