"""Wraps each function's handler with JSON errors, CORS, a request id and a log line."""

import json
import logging
import time
from collections.abc import Callable
from uuid import uuid4

from flask import Request, Response
from werkzeug.exceptions import HTTPException

from groundwell.api.base import Message
from groundwell.errors import GroundwellError, InvalidRequestError
from groundwell.logs import Trace, log_event, log_failure, log_to_stderr, traced
from groundwell.settings import Settings

Handler = Callable[[Request], Response]


class MethodNotAllowedError(GroundwellError):
    status = 405
    code = "method_not_allowed"


def serve(function: str, settings: Settings, job: Handler) -> Handler:
    """Wrap a job that answers POST requests and raises `GroundwellError`."""
    log_to_stderr()
    origins = settings.allowed_origins

    def handle(request: Request) -> Response:
        trace, started = Trace(uuid4().hex), time.perf_counter()
        with traced(trace):
            response, code = _answer(request, job)
        # Do not log the path of a 404 or 405, since it may be any text that the caller sent.
        route = None if response.status_code in (404, 405) else request.path[:40]

        def log_request() -> None:
            with traced(trace):
                log_event(
                    "request",
                    logging.ERROR if response.status_code >= 500 else logging.INFO,
                    function=function,
                    route=route,
                    status=response.status_code,
                    code=code,
                    ms=round((time.perf_counter() - started) * 1000, 1),
                    stages=trace.stages,
                )

        # Log a streamed request when the stream closes, since most of its work is still to come.
        if response.is_streamed:
            response.call_on_close(log_request)
        else:
            log_request()
        response.headers["X-Request-Id"] = trace.request_id
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers.setdefault("Cache-Control", "no-store")
        _allow_origin(request, response, origins)
        return response

    return handle


def reply_response(reply: Message) -> Response:
    return Response(reply.model_dump_json(), mimetype="application/json")


def as_known_error(error: Exception) -> GroundwellError:
    """The error to show a caller.

    An unexpected one is logged, and replaced with a general message.
    """
    if isinstance(error, GroundwellError):
        return error
    if isinstance(error, HTTPException) and (error.code or 500) < 500:
        return InvalidRequestError("The request could not be read.", "Send it again, whole.")
    log_failure("unexpected_error", error)
    return GroundwellError(
        "An unexpected error occurred.", "Look for this reply's X-Request-Id in the function's log."
    )


def _answer(request: Request, job: Handler) -> tuple[Response, str | None]:
    try:
        if request.method == "OPTIONS":
            return Response(status=204), None
        if request.method != "POST":
            raise MethodNotAllowedError("Only POST is allowed.", "POST a JSON object.")
        return job(request), None
    except Exception as raised:
        error = as_known_error(raised)
    response = Response(json.dumps(error.as_json()), error.status, mimetype="application/json")
    if error.status == 405:
        response.headers["Allow"] = "POST, OPTIONS"
    elif error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif error.status == 429:
        response.headers["Retry-After"] = "60"
    return response, error.code


def _allow_origin(request: Request, response: Response, origins: set[str]) -> None:
    response.vary.add("Origin")
    origin = request.headers.get("Origin")
    if origin is None or not origins & {origin, "*"}:
        return
    response.headers["Access-Control-Allow-Origin"] = "*" if "*" in origins else origin
    response.headers["Access-Control-Expose-Headers"] = "X-Request-Id, Retry-After"
    if request.method == "OPTIONS":
        response.headers["Access-Control-Allow-Methods"] = "POST"
        # Allow whichever headers the browser asks for, since those of supabase-js vary by version.
        response.headers["Access-Control-Allow-Headers"] = request.headers.get(
            "Access-Control-Request-Headers", "authorization, content-type"
        )
        response.headers["Access-Control-Max-Age"] = "3600"
