"""The RPCs of a server that polls for work. They need the service key."""

from collections.abc import Sequence

from groundwell.api.base import Collection
from groundwell.engine.store.rpc import Rpc
from groundwell.text.chunking.pieces import CHUNKER_VERSIONS


def poll_for_work(
    rpc: Rpc, collections: Sequence[Collection], wait_seconds: float
) -> dict[Collection, int]:
    """For each collection with work that no worker holds, the most workers that it allows.

    While there is no work, the database holds the call open for up to `wait_seconds`.
    """
    return dict(
        rpc.call("groundwell_poll", p_collections=list(collections), p_wait_seconds=wait_seconds)
    )


def set_first_model(rpc: Rpc, collection: Collection, spec: str) -> None:
    """Set the collection's embedding model, unless it already has one."""
    rpc.call("groundwell_set_first_model", p_collection=collection, p_spec=spec)


def note_chunker(rpc: Rpc, collection: Collection) -> None:
    """Queues the documents that an older chunker than this release's has cut."""
    version = CHUNKER_VERSIONS[collection]
    rpc.call("groundwell_note_chunker", p_collection=collection, p_version=version)


def scopes_without_hnsw(rpc: Rpc, least_chunks: int) -> list[tuple[Collection, str, int]]:
    """The collection, key and number of chunks of each large scope that has no HNSW index."""
    return list(map(tuple, rpc.call("groundwell_scopes_without_hnsw", p_chunks=least_chunks)))
