"""Errors that a user can act on. Each names its cause and, in `hint`, the fix."""


class GroundwellError(Exception):
    """The base of every expected failure; `status` and `code` are what HTTP callers see."""

    status = 500
    code = "internal_error"

    def __init__(self, message: str, hint: str | None = None, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code or self.code

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message

    def as_json(self) -> dict[str, dict[str, str | None]]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


class InvalidRequestError(GroundwellError):
    status = 400
    code = "invalid_request"


class UnauthorizedError(GroundwellError):
    status = 401
    code = "unauthorized"


class ForbiddenError(GroundwellError):
    status = 403
    code = "forbidden"


class NotFoundError(GroundwellError):
    status = 404
    code = "not_found"


class ConflictError(GroundwellError):
    status = 409
    code = "conflict"


class TooLargeError(GroundwellError):
    status = 413
    code = "too_large"


class UnprocessableError(GroundwellError):
    status = 422
    code = "unprocessable"


class RateLimitedError(GroundwellError):
    status = 429
    code = "rate_limited"


class ConfigurationError(GroundwellError):
    code = "misconfigured"


class UnavailableError(GroundwellError):
    status = 503
    code = "unavailable"


class SkippedDocumentError(GroundwellError):
    """A document that is left out on purpose, such as an empty or minified file."""

    code = "skipped"


class UnreadableDocumentError(GroundwellError):
    """A document that cannot be indexed as it is, so trying again would not help."""

    status = 422
    code = "unreadable"


def limit_exceeded(what: str, actual: int, setting: str, limit: int) -> str:
    """The one wording for a refused limit: it gives the setting's name and value."""
    return f"{what} is {actual:,}, over the limit of {limit:,} (GROUNDWELL_{setting.upper()})."
