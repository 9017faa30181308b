"""Serves a function's handler, which takes a Flask request, from an ASGI server."""

import io
from typing import Any, cast

import flask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from uvicorn.middleware.wsgi import build_environ

from groundwell.http.serving import Handler


class FunctionApp:
    """WSGI adapters do not pass on that a caller has hung up, which must stop a chat model."""

    def __init__(self, handler: Handler, max_body_bytes: int) -> None:
        self._handler = handler
        self._max_body_bytes = max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self._read(Request(scope, receive))
        except ClientDisconnect:
            return
        environ = dict(build_environ(cast(Any, scope), {"type": "http.disconnect"}, body))
        environ |= {
            # WSGI holds a path's UTF-8 bytes as Latin-1 characters.
            "PATH_INFO": scope["path_params"].get("path", "").encode().decode("latin-1"),
            "wsgi.input_terminated": True,
        }
        reply = await run_in_threadpool(self._handler, flask.Request(environ))
        status, headers = reply.status_code, dict(reply.headers)
        try:
            if reply.is_streamed:
                await StreamingResponse(reply.iter_encoded(), status, headers)(scope, receive, send)
            else:
                await Response(reply.get_data(), status, headers)(scope, receive, send)
        finally:
            reply.close()

    async def _read(self, request: Request) -> io.BytesIO:
        """Stops just past the limit. The handler then refuses the request."""
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > self._max_body_bytes:
                break
        return io.BytesIO(body)
