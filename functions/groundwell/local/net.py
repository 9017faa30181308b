"""Sends what `net.http_post` queued: once, after commit, and with no retry."""

import threading
from contextlib import suppress
from typing import Any

import httpx
import psycopg
from psycopg.types.json import Jsonb

from groundwell.admin.database import Connection, connect
from groundwell.local.functions import direct_client
from groundwell.local.runner import Runner

_MOST_IN_FLIGHT = 200
_NOT_SENT = (None, None, None, None, False, "Not sent: this stack calls only its own indexers.")
_TAKE = """
delete from net.http_request_queue
where id = (select min(id) from net.http_request_queue)
returning id, method, url, headers, body, timeout_milliseconds
"""
_RECORD = """
with expired as (delete from net._http_response where created < now() - interval '6 hours')
insert into net._http_response
  (id, status_code, content_type, headers, content, timed_out, error_msg)
values (%s, %s, %s, %s, %s, %s, %s)
"""


class NetRunner(Runner):
    """Stands in for pg_net, but without its pauses, so a wake-up is sent in milliseconds."""

    def __init__(self, database_url: str, only_to: str = "") -> None:
        """A request whose URL does not start with `only_to` is recorded as failed, and not sent."""
        super().__init__(database_url)
        self._only_to = only_to

    def _run(self, connection: Connection) -> None:
        slots = threading.Semaphore(_MOST_IN_FLIGHT)
        # Listen on a second connection, since one cannot be used while it waits for notifications.
        with connect(self._database_url) as listener:
            listener.execute("listen net_requests")
            while not self._closing.is_set():
                while request := connection.execute(_TAKE).fetchone():
                    if not request[2].startswith(self._only_to):
                        connection.execute(_RECORD, (request[0], *_NOT_SENT))
                        continue
                    slots.acquire()
                    arguments = (connection, slots, request)
                    threading.Thread(target=_deliver, args=arguments, daemon=True).start()
                list(listener.notifies(timeout=1, stop_after=1))


def _deliver(connection: Connection, slots: threading.Semaphore, request: tuple[Any, ...]) -> None:
    try:
        outcome = _send(*request[1:])
        with suppress(psycopg.OperationalError):
            connection.execute(_RECORD, (request[0], *outcome))
    finally:
        slots.release()


def _send(
    method: str, url: str, headers: dict[str, Any] | None, body: bytes | None, timeout_ms: int
) -> tuple[Any, ...]:
    try:
        reply = direct_client().request(
            method,
            url,
            headers={name: str(value) for name, value in (headers or {}).items()},
            content=body,
            timeout=timeout_ms / 1000,
        )
    except httpx.TimeoutException:
        return None, None, None, None, True, f"Timeout of {timeout_ms} ms reached."
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        return None, None, None, None, False, str(error) or type(error).__name__
    content_type, content = reply.headers.get("content-type"), reply.text.replace("\0", "")
    return reply.status_code, content_type, Jsonb(dict(reply.headers)), content, False, None
