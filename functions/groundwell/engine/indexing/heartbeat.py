"""Renews a worker's lease from a thread, since one read or provider call can outlast it."""

import contextvars
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from groundwell.engine.indexing.progress import Deadline
from groundwell.engine.store.document_queue import LEASE_SECONDS
from groundwell.errors import GroundwellError
from groundwell.logs import log_event

_INTERVAL_SECONDS = LEASE_SECONDS / 5


@contextmanager
def heartbeat(renew: Callable[[], None], deadline: Deadline) -> Iterator[None]:
    """Calls `renew` regularly until the deadline, after which a hung worker's jobs are freed."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(_INTERVAL_SECONDS) and not deadline.passed:
            try:
                renew()
            except GroundwellError as error:
                log_event("lease_not_renewed", logging.WARNING, code=error.code)

    threading.Thread(target=contextvars.copy_context().run, args=[beat], daemon=True).start()
    try:
        yield
    finally:
        finished.set()
