"""Turns a provider's failure into an error that names its cause and the setting to change."""

import email.utils
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from groundwell.engine.models.embedder import (
    InputRejectedError,
    ProviderError,
    ProviderMisconfiguredError,
    ProviderRateLimitedError,
    ProviderUnavailableError,
    RequestAboveRateLimitError,
)

# Maps patterns in a provider's error to the setting at fault, as what was refused and the fix.
_SETTING_FAULTS = {
    r"dimensions|dimensionality": ("that vector width", "Switch the model to a width it offers."),
    r"reasoning[_ ]effort": (
        "that reasoning effort",
        "Change GROUNDWELL_REASONING_EFFORT; recent OpenAI models call tools only with `none`.",
    ),
    r"thinking[_ ]?level": ("that thinking level", "Set GROUNDWELL_THINKING_LEVEL=default."),
    r"max_(completion_|output_)?tokens|maxOutputTokens": (
        "that length of answer",
        "Lower GROUNDWELL_MAX_ANSWER_TOKENS.",
    ),
    r"does not support tools|requires --jinja": (
        "tools",
        "Choose a model that calls tools, or set GROUNDWELL_MAX_AGENT_STEPS=1.",
    ),
}
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(input|prompt) .{0,30}too (large|long)"
    r"|exceeds the maximum number of tokens|max .{0,12}tokens per request",
    re.I,
)


class _LostSignatureError(InputRejectedError):
    """The request's history lacks a thought signature.

    This is the caller's fault, so it is a 400.
    """

    status = 400
    code = "invalid_request"


@dataclass(frozen=True)
class Failures:
    """Makes one provider's errors, which name it and its settings."""

    name: str
    key_setting: str
    url_setting: str

    def missing_key(self) -> ProviderError:
        return ProviderMisconfiguredError(
            f"There is no key for {self.name}.", f"Set {self.key_setting}."
        )

    def bad_key(self) -> ProviderError:
        return ProviderMisconfiguredError(
            f"{self.name} refused the key, or its use of this model.",
            f"Check {self.key_setting} and the key's permissions.",
        )

    def no_credit(self) -> ProviderError:
        return ProviderMisconfiguredError(
            f"{self.name} refused the request for a billing reason: no credit or quota is left.",
            f"Add credit or raise the spending limit of the account behind {self.key_setting}.",
        )

    def unreachable(self, *, timed_out: bool) -> ProviderError:
        cause = "did not answer in time" if timed_out else "could not be reached"
        return ProviderUnavailableError(
            f"{self.name} {cause}.", f"If it persists, check the network and {self.url_setting}."
        )

    def cut_off(self) -> ProviderError:
        return ProviderUnavailableError(
            f"The reply from {self.name} ended before it was complete.",
            f"Try again. If it persists, check {self.url_setting}.",
        )

    def malformed(self) -> ProviderError:
        """The error for a reply in the wrong format.

        It counts as temporary, because it may be a proxy's error page and not a wrong address.
        """
        return ProviderUnavailableError(
            f"The reply from {self.name} is not in the API's format.",
            f"If it persists, check that {self.url_setting} is the API's address.",
        )

    def refusal(
        self, model: str, status: int, message: str, reason: str, wait: float | None
    ) -> ProviderError:
        """Classify an HTTP error. `message` is only searched; `reason` is safe to show.

        Errors about the account leave out the reason, which can name the key or the organisation.
        """
        if status in (401, 403):
            return self.bad_key()
        if status == 402:
            return self.no_credit()
        if status == 429 and "request too large" in message.lower():
            return RequestAboveRateLimitError(
                f"The request is larger than the account's tokens a minute for {model}.",
                "Raise the account's rate limit or, for chat, lower GROUNDWELL_CHAT_BUDGET and"
                " GROUNDWELL_MAX_ANSWER_TOKENS.",
            )
        if status == 429:
            return ProviderRateLimitedError(
                f"{self.name} is limiting the rate of requests.",
                "Wait, or raise the account's rate limit.",
                wait,
            )
        if status in (404, 405, 410, 501) or status < 400:
            return ProviderMisconfiguredError(
                f"{self.name} does not serve the model {model} (HTTP {status}).",
                "It may be misspelt or retired. Choose another (`groundwell model switch` or, for"
                f" chat, GROUNDWELL_CHAT_MODEL), or check {self.url_setting}.",
            )
        if is_too_long(status, message):
            return InputRejectedError(
                with_reason(f"{self.name} refused the input as too long for {model}.", reason),
                "Lower GROUNDWELL_EMBEDDING_WINDOW_BYTES or, for chat, GROUNDWELL_CHAT_BUDGET.",
            )
        if status >= 500 or status in (408, 409, 499):
            return ProviderUnavailableError(
                with_reason(f"{self.name} is unavailable (HTTP {status}).", reason),
                "Try again later.",
            )
        return self._bad_request(model, status, message, reason)

    def _bad_request(self, model: str, status: int, message: str, reason: str) -> ProviderError:
        for pattern, (what, fix) in _SETTING_FAULTS.items():
            if re.search(pattern, message, re.I):
                return ProviderMisconfiguredError(f"{model} does not accept {what}.", fix)
        if re.search(r"thought.?signature|reasoning_content", message, re.I):
            return _LostSignatureError(
                with_reason("The history has lost a thought or a thoughtSignature.", reason),
                "Send the last reply's history back unchanged.",
            )
        return InputRejectedError(
            with_reason(f"{self.name} refused the input to {model} (HTTP {status}).", reason),
            None if reason else "The provider's own log has the reason.",
        )


def with_reason(message: str, reason: str) -> str:
    return f'{message} It said: "{reason}"' if reason else message


def is_too_long(status: int, message: str) -> bool:
    # llama.cpp reports an input that is too long as a 500.
    return status == 413 or (status <= 500 and bool(_TOO_LONG.search(message)))


def requested_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds in a Retry-After header, in any of its three forms."""
    if (milliseconds := seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if date := email.utils.parsedate_tz(value):
        return max(0.0, email.utils.mktime_tz(date) - time.time())
    return seconds(value)


def seconds(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None
