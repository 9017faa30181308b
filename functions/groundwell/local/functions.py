"""The four functions under `/functions/v1/NAME`, each on functions-framework."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import httpx
from werkzeug import Request, Response
from werkzeug.middleware.dispatcher import DispatcherMiddleware

# Imported here because it sets a variable for onnxruntime, which must precede any thread's start.
import groundwell.engine.models  # noqa: F401
from groundwell.errors import GroundwellError, NotFoundError, UnavailableError
from groundwell.local.gateway.errors import json_response

PREFIX = "/functions/v1"
INDEXERS = {"code": "code-indexer", "knowledge": "knowledge-ingest"}
"""By collection."""
READERS = ("assemble-context", "agent-handler")

_HOP_HEADERS = {"connection", "host", "keep-alive", "transfer-encoding", "date", "server"}


@functools.cache
def direct_client() -> httpx.Client:
    """A shared HTTP client that ignores proxy variables and .netrc."""
    return httpx.Client(trust_env=False, limits=httpx.Limits(max_connections=None))


def set_framework_variables() -> None:
    """Call this before starting threads. functions-framework would add these when it loads a
    function, and adding a variable can crash a thread in which libpq is reading the environment."""
    os.environ.update(FUNCTION_TARGET="handle", FUNCTION_SIGNATURE_TYPE="http")


def load_function(entry_point: Path) -> Any:
    """The Flask application that a cloud would build from this file."""
    import functions_framework

    return functions_framework.create_app("handle", str(entry_point), "http")  # type: ignore[no-untyped-call]


class LazyFunction:
    """Loads at its first request, as a cold start does, so the stack is up sooner."""

    _loading = threading.Lock()

    def __init__(self, load: Callable[[], WSGIApplication]) -> None:
        self._load = load
        self._app: WSGIApplication | None = None

    def warm(self) -> WSGIApplication:
        if self._app is None:
            with self._loading:
                self._app = self._app or self._load()
        return self._app

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            app = self.warm()
        except GroundwellError as error:
            app = refusal(error)
        # Flask would redirect an empty path.
        environ["PATH_INFO"] = environ["PATH_INFO"] or "/"
        return app(environ, start_response)


def mount(functions: Mapping[str, WSGIApplication], rest: WSGIApplication) -> WSGIApplication:
    """Serve each function under its name, and every other path from `rest`."""
    unknown = NotFoundError("There is no such function.", f"Call one of: {', '.join(functions)}.")
    named = {f"{PREFIX}/{name}": app for name, app in functions.items()}
    return DispatcherMiddleware(rest, {PREFIX: refusal(unknown), **named})


def forward(url: str) -> WSGIApplication:
    """Proxy requests to a function in another process. Replies are buffered, not streamed."""

    @Request.application
    def app(request: Request) -> Response:
        headers = _end_to_end(request.headers.items())
        try:
            reply = direct_client().request(
                request.method,
                url + quote(request.path),
                headers=httpx.Headers(headers, encoding="latin-1"),
                content=iter(lambda: request.stream.read(65536), b""),
                timeout=None,
            )
        except httpx.TransportError:
            return refusal(UnavailableError("The function is restarting.", "Try again shortly."))
        return Response(reply.content, reply.status_code, _end_to_end(reply.headers.items()))

    return app


def refusal(error: GroundwellError) -> Response:
    return json_response(error.as_json(), error.status)


def _end_to_end(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_HEADERS]
