"""Runs the server until SIGTERM or SIGINT, and then stops it without losing work."""

import asyncio
import socket
from collections.abc import Sequence
from types import FrameType

import uvicorn

from groundwell.admin.cloud.catalog import Function
from groundwell.server.app import create_app
from groundwell.server.workers import WorkerPool
from groundwell.settings import Settings

# Docker and Cloud Run kill a process 10 seconds after SIGTERM.
_GRACE_SECONDS = 7
# Longer than the 60 seconds after which common load balancers close an idle connection.
_KEEP_ALIVE_SECONDS = 75


class Server(uvicorn.Server):
    def __init__(self, functions: Sequence[Function], settings: Settings) -> None:
        self._pool = WorkerPool([f.collection for f in functions if f.collection], settings)
        config = uvicorn.Config(
            create_app(functions, settings, self._pool),
            log_config=None,
            access_log=False,
            server_header=False,
            # A proxy's headers decide only which URL `/mcp` tells that same caller to use.
            forwarded_allow_ips="*",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._pool.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        workers = asyncio.to_thread(self._pool.stop, _GRACE_SECONDS)
        await asyncio.gather(workers, super().shutdown(sockets))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's handler raises the signal again, which makes a clean stop look like a crash."""
        self.should_exit = True
