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
    """A watched row as it was just after the claim. Its fields are sent back with the commit."""

    scope: str
    title: str
    """The row's title, or its key if it has none."""
    source_type: str | None
    date: str | None
    thread: str | None = None
    author: str | None = None
    fingerprint: str
    row_version: int
    has_title: bool = Field(default=False, exclude=True)
    kind: Literal["text", "json", "bytes", "record"] = Field(exclude=True)
    """How `content` is encoded.

    `record` is a JSON object with the text of each of several columns.
    """
    bucket: str | None = Field(exclude=True)
    is_object: bool = Field(default=False, exclude=True)
    """Whether this is the object's own row in `storage.objects`, and not an app's that names it."""
    size: int = Field(exclude=True)
    content: str | None = Field(exclude=True)
    """The text, base64 for bytes, or an object's path if `bucket` is set.

    None if null or too large.
    """


class Job(BaseModel):
    watch_id: int
    source_key: str
    version: int
    attempts_left: int
    """The attempts left after this one. Negative if the workers of all earlier attempts died."""
    error: str | None
    size_class: int
    """The size of the transaction that wrote the row: 0 for under ten rows, higher for more."""
    row: SourceRow | None
    """None when the row is gone."""


class Claim(BaseModel):
    documents: list[Job]
    wait_seconds: float | None
    """If no job is ready, the time until the next postponed one is due."""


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
        """Store indexed documents, and return the accepted job versions.

        The other rows have changed since they were read.
        """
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
        """Extend this worker's lease, on its documents and on its texts to embed."""
        self.rpc.call("groundwell_renew_lease", p_lease=self.lease, p_lease_seconds=LEASE_SECONDS)

    def optimize_index(self) -> bool:
        """Build or merge some posting lists. Returns whether there was any such work to do."""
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
