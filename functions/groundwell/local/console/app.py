"""Serves the console's files, which hold no secret, and its routes, which need the link's key.

The key travels in the link's fragment and then in a header. A cookie would not do: browsers send
it to every port of a host.
"""

import hmac
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response
from werkzeug.utils import redirect

from groundwell.errors import ForbiddenError, GroundwellError, NotFoundError, UnauthorizedError

_STATIC = Path(__file__).parent / "static"
# Listed here, because the `mimetypes` module's answers vary from machine to machine.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_LOOPBACK_NAMES = {"127.0.0.1", "localhost", "::1"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, assigning to innerHTML throws.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_console(key: str, routes: Mapping[str, Callable[[bytes], object]]) -> WSGIApplication:
    """Each of `routes` answers the body of a POST, from a page that has shown `key`."""
    files = {
        f"/{path.relative_to(_STATIC).as_posix()}": path
        for path in _STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }
    files["/"] = files.pop("/index.html")

    def answer(request: Request) -> Response:
        _check_host(request)
        if request.method == "POST" and request.path in routes:
            _check_sender(request, key)
            reply = routes[request.path](request.get_data())
            return Response(json.dumps(reply), mimetype="application/json")
        if request.method not in ("GET", "HEAD") or request.path not in files:
            raise NotFoundError("The console has no such page.")
        if not request.environ["PATH_INFO"]:
            return redirect(f"{request.script_root}/")
        file = files[request.path]
        return Response(file.read_bytes(), mimetype=_MEDIA_TYPES[file.suffix])

    @Request.application
    def app(request: Request) -> Response:
        try:
            response = answer(request)
        except GroundwellError as error:
            body = json.dumps(error.as_json())
            response = Response(body, error.status, mimetype="application/json")
        response.headers.update(_HEADERS)
        return response

    return app


def _check_host(request: Request) -> None:
    """Refuses a Host header that is not a loopback name, to stop DNS rebinding."""
    try:
        name = urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        name = None
    if name not in _LOOPBACK_NAMES:
        raise ForbiddenError(
            "The console answers only at a loopback address.", "Use 127.0.0.1 or localhost."
        )


def _check_sender(request: Request, key: str) -> None:
    own = f"http://{request.headers['Host']}"
    if request.headers.get("Origin", own) != own:
        raise ForbiddenError("Only the console's own page may ask this.")
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not hmac.compare_digest(given.encode(), key.encode()):
        raise UnauthorizedError(
            "This link's key does not belong to this stack.",
            "Run `groundwell status` and open the whole Console link.",
        )
