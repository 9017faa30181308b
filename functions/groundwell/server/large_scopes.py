"""Warns of each scope that needs an HNSW index: at the start, and when one grows that large."""

import time
from collections.abc import Callable
from contextlib import suppress

from groundwell.admin.doctor.scopes import large_scope_warning
from groundwell.admin.hnsw import SUGGESTED_CHUNKS
from groundwell.engine.store.polling import scopes_without_hnsw
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import GroundwellError
from groundwell.settings import Settings

_SECONDS_BETWEEN_CHECKS = 15 * 60


def watch_large_scopes(settings: Settings, warn: Callable[[str], None]) -> None:
    """Runs for as long as the process, and names each scope once. It needs the service key."""
    rpc, named = Rpc.as_service(settings), set()
    while True:
        # The workers' poll already logs a database that cannot be reached.
        with suppress(GroundwellError):
            for collection, key, chunks in scopes_without_hnsw(rpc, SUGGESTED_CHUNKS):
                if (collection, key) not in named:
                    named.add((collection, key))
                    finding = large_scope_warning(collection, key, chunks)
                    warn(f"{finding.message} {finding.fix}")
        time.sleep(_SECONDS_BETWEEN_CHECKS)
