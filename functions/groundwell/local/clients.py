"""Tells when a stack that is to stop by itself has had no client for long enough.

Each program that uses the stack holds a shared lock on one file until it ends. The kernel frees
that lock however the program ends, so no client has to say goodbye. The console and other HTTP
clients cannot hold a lock, so each of their requests updates the file's modification time.
"""

import fcntl
import os
import time
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from groundwell.local.home import Home, Record

_held: dict[Path, int] = {}


class IdleStop(Record):
    """Without this record, the stack runs until `down`."""

    seconds: float


def join_as_client(home: Home) -> None:
    """Counts this process as a client until it ends. Waits for an idle stop that has begun."""
    descriptor = _open_lock(home)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    # Replace any earlier lock, since `down --erase` may have deleted its file.
    if home.path in _held:
        os.close(_held[home.path])
    _held[home.path] = descriptor


def counting_requests(app: WSGIApplication, home: Home) -> WSGIApplication:
    """Wraps `app` so that each request postpones the idle stop."""
    descriptor = _open_lock(home)

    def counted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        os.utime(descriptor)
        return app(environ, start_response)

    return counted


class IdleTimer:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._descriptor = _open_lock(home)
        self._last_client = time.monotonic()
        self._last_request = 0

    def has_run_out(self) -> bool:
        """Whether the idle time is up. If so, it keeps the lock, to hold off new clients."""
        if (requested := os.fstat(self._descriptor).st_mtime_ns) != self._last_request:
            self._last_request, self._last_client = requested, time.monotonic()
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._last_client = time.monotonic()
            return False
        limit = IdleStop.read(self._home.idle_stop_file)
        if limit and time.monotonic() - self._last_client >= limit.seconds:
            return True
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)
        return False


def _open_lock(home: Home) -> int:
    return os.open(home.clients_lock, os.O_RDWR | os.O_CREAT, 0o600)
