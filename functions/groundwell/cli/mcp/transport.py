"""Serves MCP over streamable HTTP, either on loopback or behind a token."""

import hmac
import ipaddress
import socket

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from groundwell.errors import ConfigurationError, UnauthorizedError
from groundwell.server import sockets
from groundwell.server.origins import OriginGuard
from groundwell.settings import Settings


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is None and not _is_loopback(host):
        raise ConfigurationError(
            f"On {host}, anyone who can reach this machine could read the index.",
            "Set GROUNDWELL_MCP_TOKEN to a long random secret, or leave --host out.",
        )
    return sockets.listen(host, port)


def serve_http(server: MCPServer[None], listener: socket.socket, settings: Settings) -> None:
    token = settings.mcp_token
    # Without a token, check Host and Origin, so that a web page in the user's browser cannot call
    # it.
    hosts = [sockets.authority(listener), f"localhost:{listener.getsockname()[1]}"]
    security = TransportSecuritySettings(
        enable_dns_rebinding_protection=token is None,
        allowed_hosts=hosts,
        allowed_origins=[f"http://{host}" for host in hosts],
    )
    app: ASGIApp = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security
    )
    if token is not None:
        app = OriginGuard(_requiring(token, app), settings.allowed_origins)
    uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listener])


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _bears(token, Headers(scope=scope)):
            await app(scope, receive, send)
            return
        error = UnauthorizedError(
            "The token is missing or wrong.", "Send GROUNDWELL_MCP_TOKEN as a Bearer token."
        )
        refusal = JSONResponse(error.as_json(), error.status, {"WWW-Authenticate": "Bearer"})
        await refusal(scope, receive, send)

    return guarded


def _bears(token: str, headers: Headers) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
