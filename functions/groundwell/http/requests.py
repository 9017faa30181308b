"""Reads a request: who sent it, and its body within the limits."""

import re
from typing import Any

from flask import Request
from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from groundwell.api.base import RequestT
from groundwell.engine.caller import Caller
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import InvalidRequestError, TooLargeError, UnauthorizedError, limit_exceeded
from groundwell.settings import Settings

_BEARER = re.compile(r"bearer +([!-~]+) *", re.IGNORECASE)
_MOST_PROBLEMS_NAMED = 5


def token_of(request: Request) -> str | None:
    # With no user signed in, supabase-js sends a key of the newer kind in `apikey` alone.
    header = request.headers.get("Authorization", f"Bearer {request.headers.get('apikey', '')}")
    return bearer_token(header)


def bearer_token(header: str) -> str | None:
    match = _BEARER.fullmatch(header)
    return match[1] if match else None


def caller_of(request: Request, settings: Settings) -> Caller:
    if (token := token_of(request)) is None:
        raise UnauthorizedError(
            "The request has no Bearer token.",
            "Send `Authorization: Bearer` with a user's token or the service key.",
        )
    return Caller(Rpc.as_caller(settings, token), settings)


def read_body(request: Request, settings: Settings) -> bytes:
    limit = settings.max_body_bytes
    size = request.content_length or 0
    body = bytearray()
    # A chunked body declares no length, so stop reading just past the limit.
    while size <= limit and (piece := request.stream.read(65_536)):
        body += piece
        size = len(body)
    if size > limit:
        raise TooLargeError(
            limit_exceeded("The request body's size in bytes", size, "max_body_bytes", limit),
            "Send less, or raise the limit.",
        )
    return bytes(body)


def parse_request(request: Request, kind: type[RequestT], settings: Settings) -> RequestT:
    return parse_body(read_body(request, settings), kind, settings)


def parse_body(body: bytes, kind: type[RequestT], settings: Settings) -> RequestT:
    body = body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}"
    fields = _checked_json(body, settings)
    # To JSON Schema 10.0 is an integer, and some clients write every number so.
    if whole := {name: int(value) for name, value in fields.items() if _is_whole_float(value)}:
        body = to_json(fields | whole)
    try:
        return kind.model_validate_json(body, strict=True, by_alias=True, by_name=False)
    except ValidationError as error:
        problems = [_describe(problem) for problem in error.errors(include_url=False)]
        known = ", ".join(field.alias or name for name, field in kind.model_fields.items())
        raise InvalidRequestError(
            "; ".join(problems[:_MOST_PROBLEMS_NAMED]) + ".",
            f"This route takes: {known or 'no fields'}.",
        ) from None


def _is_whole_float(value: object) -> bool:
    return isinstance(value, float) and value.is_integer() and abs(value) < 2**53


def _checked_json(body: bytes, settings: Settings) -> dict[str, Any]:
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(settings) from None
        raise InvalidRequestError(
            f"The body is not valid JSON: {error}.", "Send one JSON object, in UTF-8."
        ) from None
    if not isinstance(value, dict):
        raise InvalidRequestError("The body is not a JSON object.", "Send one JSON object.")
    level: list[Any] = [value]
    for _ in range(settings.max_body_depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise _too_deep(settings)
    return value


def _too_deep(settings: Settings) -> InvalidRequestError:
    return InvalidRequestError(
        f"The body's nesting depth is over the limit of {settings.max_body_depth} "
        "(GROUNDWELL_MAX_BODY_DEPTH).",
        "Flatten it, or raise the limit.",
        code="limit_exceeded",
    )


def _describe(problem: ErrorDetails) -> str:
    # Pydantic adds the branch of a union to the location; a caller knows no such field.
    steps = [str(step)[:100] for step in problem["loc"] if "[" not in str(step)]
    place = ".".join(steps)
    if problem["type"] == "extra_forbidden":
        return f"{place or 'A field'} is not a known field"
    if problem["type"] == "missing":
        return f"{place} is required"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message[:1].upper() + message[1:]
