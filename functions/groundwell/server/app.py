"""The server's routes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import anyio.to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from groundwell.admin.cloud.catalog import Function
from groundwell.errors import NotFoundError
from groundwell.http import agent_handler, assemble_context
from groundwell.http.indexers import create_indexer
from groundwell.server.functions import FunctionApp
from groundwell.server.user_mcp import UserMcp
from groundwell.server.workers import WorkerPool
from groundwell.settings import Settings

_PREFIX = "/functions/v1"
_READERS = {
    "assemble-context": assemble_context.create_handler,
    "agent-handler": agent_handler.create_handler,
}


def create_app(functions: Sequence[Function], settings: Settings, pool: WorkerPool) -> Starlette:
    """`/mcp` comes with `assemble-context`, whose routes its tools call."""
    names = [function.name for function in functions]
    # As in a cloud, code that answers a user is never given the service key.
    for_readers = settings.model_copy(
        update=dict.fromkeys(("service_key", "signing_secret", "database_url", "access_token"))
    )
    mcp = UserMcp(for_readers)

    async def health(_: Request) -> JSONResponse:
        body = {"ok": pool.is_healthy, "functions": names}
        return JSONResponse(body, 200 if body["ok"] else 503)

    routes = [Route("/health", health), *(mcp.routes if "assemble-context" in names else [])]
    for function in functions:
        if function.collection:
            handler = create_indexer(function.name, function.collection, settings, pool.run)
        else:
            handler = _READERS[function.name](for_readers)
        app = FunctionApp(handler, settings.max_body_bytes)
        routes += [Route(f"{_PREFIX}/{function.name}{rest}", app) for rest in ("", "/{path:path}")]

    async def not_found(*_: object) -> JSONResponse:
        hint = f"Call {_PREFIX}/NAME, where NAME is one of: {', '.join(names)}."
        return JSONResponse(NotFoundError("There is no such route.", hint).as_json(), 404)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens = len(_READERS) * settings.deploy_max_requests
        async with mcp.session_manager.run():
            yield

    return Starlette(routes=routes, lifespan=lifespan, exception_handlers={404: not_found})
