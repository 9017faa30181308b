"""The queue of documents to index. These RPCs need the service key."""

from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from groundwell.api.base import Collection
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.schema import SCHEMA_VERSION, check_schema_version
from groundwell.text.chunking.pieces import CHUNKER_VERSIONS

LEASE_SECONDS = 150
_CLAIM_DOCUMENTS = 2000
_CLAIM_BYTES = 400_000

Part = dict[str, Any]


class SourceRow(BaseModel):
    """A watched row as it stood just after the claim. A dump of it goes back with the commit."""

    scope: str
    title: str
    """The row's key if it has no title."""
    source_type: str | None
    date: str | None
    thread: str | None = None
    author: str | None = None
    fingerprint: str
    row_version: int
    has_title: bool = Field(default=False, exclude=True)
    kind: Literal["text", "json", "bytes", "record"] = Field(exclude=True)
    """A record is a JSON object with the text of each of several columns."""
    bucket: str | None = Field(exclude=True)
    is_object: bool = Field(default=False, exclude=True)
    """Whether this is the object's own row in `storage.objects`, and not an app's that names it."""
    size: int = Field(exclude=True)
    content: str | None = Field(exclude=True)
    """Base64 for bytes, an object's path with a bucket, and None when null or over the limit."""


class Job(BaseModel):
    watch_id: int
    source_key: str
    version: int
    attempts_left: int
    """After this one. Negative when every earlier attempt ended with its worker."""
    error: str | None
    size_class: int
    """0 if the transaction that changed the row changed fewer than ten; higher for bulk writes."""
    row: SourceRow | None
    """None when the row is gone."""


class Claim(BaseModel):
    documents: list[Job]
    wait_seconds: float | None
    """When there is nothing now: how long until a postponed job is due."""


@dataclass(frozen=True)
class DocumentQueue:
    """One worker's view of the queue."""

    rpc: Rpc
    collection: Collection
    lease: str = field(default_factory=lambda: str(uuid4()))

    def claim(self, size_limit: int) -> Claim:
        claim = self.rpc.call(
            "groundwell_claim_documents",
            p_collection=self.collection,
            p_lease=self.lease,
            p_lease_seconds=LEASE_SECONDS,
            p_chunker_version=CHUNKER_VERSIONS[self.collection],
            p_max_documents=_CLAIM_DOCUMENTS,
            p_max_bytes=_CLAIM_BYTES,
            p_size_limit=size_limit,
            p_schema_version=SCHEMA_VERSION,
        )
        check_schema_version(claim)
        return Claim.model_validate(claim)

    def commit(self, parts: list[Part]) -> set[int]:
        """Returns the versions accepted; the other rows have changed since they were read."""
        parts = [part | {"chunker_version": CHUNKER_VERSIONS[self.collection]} for part in parts]
        return set(
            self.rpc.call(
                "groundwell_commit_documents", p_collection=self.collection, p_parts=parts
            )
        )

    def postpone(self, job: Job, error: str) -> None:
        self.rpc.call(
            "groundwell_postpone_document",
            p_watch_id=job.watch_id,
            p_source_key=job.source_key,
            p_version=job.version,
            p_error=error,
        )

    def renew_lease(self) -> None:
        """This covers the texts that are held under the same lease, too."""
        self.rpc.call("groundwell_renew_lease", p_lease=self.lease, p_lease_seconds=LEASE_SECONDS)

    def optimize_index(self) -> bool:
        """One step of the keyword index's upkeep. Returns whether there was any to do."""
        return bool(self.rpc.call("groundwell_optimize_index"))

    def release(self) -> None:
        self.rpc.call("groundwell_release_documents", p_lease=self.lease)

    def requeue(self, scope: str, source_key: str) -> bool:
        return bool(
            self.rpc.call(
                "groundwell_requeue",
                p_collection=self.collection,
                p_scope=scope,
                p_source_key=source_key,
            )
        )

    def wake_another_worker(self) -> None:
        self.rpc.call("groundwell_wake", p_collection=self.collection)
