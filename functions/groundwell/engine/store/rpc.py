"""Calls RPCs through supabase-py as one identity, and turns their errors into ours."""

from typing import Any

import httpx
from postgrest.exceptions import APIError
from supabase import Client, ClientOptions

from groundwell import errors
from groundwell.engine.store.gateway import TransientError, shared_pool, with_retries
from groundwell.engine.store.replica import Replica
from groundwell.settings import Settings

# Prefixes of error codes to retry: lost or exhausted connections, a restart, a serialisation
# failure and a deadlock.
_TRANSIENT = ("PGRST00", "08", "53300", "57P0", "40001", "40P01")
_ERRORS: dict[str, type[errors.GroundwellError]] = {
    "PGRST3": errors.UnauthorizedError,
    "401": errors.UnauthorizedError,
    "PT401": errors.UnauthorizedError,
    "42501": errors.ForbiddenError,
    "PT403": errors.ForbiddenError,
    "PT400": errors.InvalidRequestError,
    "22": errors.InvalidRequestError,
    "PT404": errors.NotFoundError,
    "PT409": errors.ConflictError,
    "PT413": errors.TooLargeError,
    "PT422": errors.UnprocessableError,
    "PT429": errors.RateLimitedError,
    "57014": errors.UnavailableError,
}


class Rpc:
    def __init__(self, url: str, api_key: str, token: str, replica: Replica | None = None) -> None:
        options = ClientOptions(
            headers={"Authorization": f"Bearer {token}"},
            httpx_client=shared_pool(),
            auto_refresh_token=False,
            persist_session=False,
        )
        self.client = Client(url, api_key, options)
        self.replica = replica
        self.url = url
        self.token = token
        self.identity = hash((url, token))

    @classmethod
    def as_caller(cls, settings: Settings, token: str) -> "Rpc":
        """A client that acts as the token's owner.

        The token is passed on unread; the database checks it.
        """
        # Send an `sb_` key as the API key too. It is not a JWT, so it counts only in the apikey
        # header.
        api_key = token if token.startswith("sb_") else _required(settings.anon_key, "ANON_KEY")
        replica = Replica.named_by(settings, api_key, token)
        return cls(_required(settings.supabase_url, "SUPABASE_URL"), api_key, token, replica)

    @classmethod
    def as_service(cls, settings: Settings) -> "Rpc":
        key = _required(settings.service_key, "SERVICE_KEY")
        return cls(_required(settings.supabase_url, "SUPABASE_URL"), key, key)

    def stay_on_primary(self) -> None:
        """Stop using the replica for the rest of this request."""
        self.replica = None

    def call(self, function: str, **arguments: Any) -> Any:
        """Call an RPC. It must be safe to repeat, since a lost connection is tried again."""
        return with_retries(lambda: self._call_once(function, arguments))

    def _call_once(self, function: str, arguments: dict[str, Any]) -> Any:
        try:
            return self.client.rpc(function, arguments).execute().data
        except httpx.TransportError as error:
            kind = errors.UnavailableError if type(error) is httpx.ReadTimeout else TransientError
            raise kind(
                f"The database API did not answer ({type(error).__name__}).",
                "Try again, and check GROUNDWELL_SUPABASE_URL if it persists.",
            ) from error
        except APIError as error:
            raise _translate(function, error) from error


def _translate(function: str, error: APIError) -> errors.GroundwellError:
    code, message = str(error.code or ""), error.message or "The database refused the call."
    if code == "PGRST202":
        return errors.UnavailableError(
            f"Groundwell's SQL is not installed, or is out of date: {function} is missing.",
            "Run `groundwell db migrate`.",
            code="schema_mismatch",
        )
    if code == "PGRST106":
        return errors.ConfigurationError(
            "The project's Data API does not expose the schema `public`.",
            "Add it to Exposed schemas in the Data API settings of the Supabase dashboard.",
        )
    if code == "PGRST303" and "issued at future" in message:
        return TransientError(
            "The token was issued later than the present time on the database API's clock.",
            "Try again. If it persists, check the clock of the server that signs tokens.",
        )
    if code.startswith(_TRANSIENT):
        return TransientError(f"The database is unavailable: {message}")
    if not code and "API key" in message:
        code = "401"
    for prefix, kind in _ERRORS.items():
        if code.startswith(prefix):
            sign_in = "Send a current user token or the service key as a Bearer token."
            return kind(message, error.hint or (sign_in if kind.status in (401, 403) else None))
    return errors.GroundwellError(
        f"{function} failed: {message}", error.hint, code="database_error"
    )


def _required(value: str | None, name: str) -> str:
    if not value:
        raise errors.ConfigurationError(
            f"GROUNDWELL_{name} is not set.", "Set it in this function's environment."
        )
    return value


def vector_literal(vector: list[float]) -> str:
    """Format a vector for SQL. Six digits are enough, since it is stored in half precision."""
    # Format all the values with one format string, which is quicker than one call for each.
    return f"[{','.join(['%.6g'] * len(vector))}]" % tuple(vector)
