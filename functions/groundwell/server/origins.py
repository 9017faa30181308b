"""Which web pages may call an MCP server. The protocol requires a server to check `Origin`."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from groundwell.errors import ForbiddenError


class OriginGuard(CORSMiddleware):
    """Answers pages from these origins, with their preflights, and refuses every other page.

    CORS alone would run another page's request and only hide the reply from it. A request with no
    `Origin` is not from a page, and passes.
    """

    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        super().__init__(
            app,
            allow_origins=list(origins),
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            # Let pages read this header, from which an MCP client learns where to sign in.
            expose_headers=["WWW-Authenticate"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = Headers(scope=scope).get("origin") if scope["type"] == "http" else None
        if origin is None or self.is_allowed_origin(origin):
            await super().__call__(scope, receive, send)
            return
        error = ForbiddenError(
            "Pages from this origin may not call this server.",
            "Add the origin to GROUNDWELL_CORS_ORIGINS.",
        )
        await JSONResponse(error.as_json(), error.status)(scope, receive, send)
