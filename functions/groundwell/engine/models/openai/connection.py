"""The OpenAI client, and the meaning of its errors."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import httpx2
import openai

from groundwell.engine.models.embedder import ProviderError
from groundwell.engine.models.failures import Failures, requested_wait
from groundwell.engine.models.reasons import reason_in
from groundwell.settings import Settings

_OPENAI = Failures("OpenAI", "GROUNDWELL_OPENAI_API_KEY", "GROUNDWELL_OPENAI_BASE_URL")
_COMPATIBLE = dataclasses.replace(_OPENAI, name="The OpenAI-compatible server")
_URL = "https://api.openai.com/v1"
_NO_CREDIT = re.compile(r"insufficient_quota|billing|credit_balance|spend_limit")


def failures_of(settings: Settings) -> Failures:
    return _COMPATIBLE if settings.openai_base_url else _OPENAI


def client_for(settings: Settings) -> openai.OpenAI:
    if not (settings.openai_api_key or settings.openai_base_url):
        raise _OPENAI.missing_key()
    # Pass a dummy key if none is set. Otherwise the SDK would send OPENAI_API_KEY to a local
    # server.
    return _client((settings.openai_api_key or "none").strip(), settings.openai_base_url or _URL)


@functools.cache
def _client(key: str, url: str) -> openai.OpenAI:
    # Turn off the SDK's retries, which would repeat even billing failures.
    client = openai.OpenAI(api_key=key, base_url=url, max_retries=0)
    # Clear the fields that the SDK fills from OPENAI_ variables. It has no option to stop that.
    client.admin_api_key = client.organization = client.project = None
    client._custom_headers = {}
    return client


def time_limit(timeout: float) -> openai.Timeout:
    return openai.Timeout(timeout, connect=min(timeout, 5))


@contextmanager
def translated_errors(model: str, settings: Settings, sent: Sequence[str]) -> Iterator[None]:
    """Turn the SDK's exceptions into ours.

    They are not chained, since they can quote the key or `sent`.
    """
    failures = failures_of(settings)
    try:
        yield
    except (openai.APITimeoutError, httpx2.TimeoutException):
        raise failures.unreachable(timed_out=True) from None
    except (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL):
        raise failures.unreachable(timed_out=False) from None
    except openai.APIError as error:
        reason = reason_in(error.body, [settings.openai_api_key or "", *sent])
        raise _refusal(failures, model, error, reason) from None
    except (ValueError, TypeError, AttributeError):
        raise failures.malformed() from None


def _refusal(failures: Failures, model: str, error: openai.APIError, reason: str) -> ProviderError:
    if _NO_CREDIT.search(f"{error.type} {error.code}"):
        return failures.no_credit()
    if not isinstance(error, openai.APIStatusError):  # It came in the middle of a stream.
        return failures.refusal(model, 500, error.message, reason, None)
    status = 404 if error.code == "model_not_found" else error.status_code
    wait = requested_wait(error.response.headers)
    return failures.refusal(model, status, error.message, reason, wait)
