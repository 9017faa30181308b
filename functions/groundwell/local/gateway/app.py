"""The gateway as a WSGI application."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response

from groundwell.local.gateway.catalog import Catalog
from groundwell.local.gateway.errors import GatewayError
from groundwell.local.gateway.identity import authenticate
from groundwell.local.gateway.rpc import call_function
from groundwell.local.gateway.storage import serve_object
from groundwell.local.gateway.transactions import Transactions
from groundwell.local.keys import Keys

_RPC = "/rest/v1/rpc/"
_OBJECT = "/storage/v1/object/"
_WRITE_SIZE = 1024 * 1024


class Gateway:
    def __init__(self, authenticator_url: str, keys: Keys) -> None:
        self._keys = keys
        self._catalog = Catalog(authenticator_url)
        self._transactions = Transactions(authenticator_url)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._answer(request)
        except GatewayError as error:
            response = error.response()
        # Allow any origin, as Supabase does. That is safe because tokens are never sent in cookies.
        response.headers["Access-Control-Allow-Origin"] = "*"
        body = b"".join(response(environ, start_response))
        # The server copies what is left of a write after each send, so keep writes short.
        return (body[start : start + _WRITE_SIZE] for start in range(0, len(body), _WRITE_SIZE))

    def close(self) -> None:
        self._transactions.close()
        self._catalog.close()

    def _answer(self, request: Request) -> Response:
        if request.method == "OPTIONS":
            return _preflight(request)
        path = request.path
        if path.startswith(_RPC):
            claims = authenticate(request, self._keys)
            name = path.removeprefix(_RPC)
            return call_function(request, name, claims, self._catalog, self._transactions)
        if path.startswith(_OBJECT):
            claims = authenticate(request, self._keys)
            return serve_object(request, path.removeprefix(_OBJECT), claims, self._transactions)
        raise GatewayError(
            404,
            "PGRST125",
            "The embedded stack serves nothing at this path.",
            hint=f"It serves {_RPC}NAME, {_OBJECT}BUCKET/PATH and /functions/v1/NAME. "
            "Read and write tables through the database URL.",
        )


def _preflight(request: Request) -> Response:
    asked = request.headers.get("Access-Control-Request-Headers", "")
    return Response(
        headers={
            "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, OPTIONS",
            "Access-Control-Allow-Headers": asked,
            "Access-Control-Max-Age": "3600",
        }
    )
