"""The RPCs of a server that polls for work. They need the service key."""

from collections.abc import Sequence

from groundwell.api.base import Collection
from groundwell.engine.store.rpc import Rpc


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
    """Does nothing if the collection has a model."""
    rpc.call("groundwell_set_first_model", p_collection=collection, p_spec=spec)
