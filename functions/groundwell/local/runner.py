"""A background thread that works on a database connection, and outlives a restart."""

import logging
import threading
from abc import ABC, abstractmethod

import psycopg

from groundwell.admin.database import Connection, connect
from groundwell.errors import UnavailableError

_RECONNECT_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Runner(ABC):
    def __init__(self, database_url: str) -> None:
        self._database_url = database_url
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=self._keep_running, name=type(self).__name__, daemon=True
        )

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()

    def join(self) -> None:
        """After `close`, wait until it takes no more work."""
        self._thread.join()

    @abstractmethod
    def _run(self, connection: Connection) -> None:
        """Work until `_closing` is set."""

    def _keep_running(self) -> None:
        while not self._closing.is_set():
            try:
                with connect(self._database_url) as connection:
                    self._run(connection)
            except (psycopg.Error, UnavailableError) as error:
                if not self._closing.wait(_RECONNECT_SECONDS):
                    logger.warning("%s is reconnecting: %s", type(self).__name__, error)
