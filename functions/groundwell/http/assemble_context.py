"""The `assemble-context` function."""

from flask import Request, Response

from groundwell.engine.dispatch import OPERATIONS, InProcess
from groundwell.errors import NotFoundError
from groundwell.http.requests import caller_of, parse_request
from groundwell.http.serving import Handler, reply_response, serve
from groundwell.settings import Settings


def create_handler(settings: Settings) -> Handler:
    routes = {route.path: route for route in OPERATIONS}

    def answer(request: Request) -> Response:
        # Behind a proxy that routes by path, the function's own name is still there.
        path = request.path.removeprefix("/functions/v1").removeprefix("/assemble-context")
        route = routes.get(path.rstrip("/") or "/")
        if route is None:
            raise NotFoundError("There is no such route.", f"Use one of: {', '.join(routes)}.")
        backend = InProcess(caller_of(request, settings))
        return reply_response(backend.call(route, parse_request(request, route.request, settings)))

    return serve("assemble-context", settings, answer)
