"""`code-indexer` and `knowledge-ingest`."""

from typing import Literal, Self

from pydantic import JsonValue, model_validator

from groundwell.api.base import Collection, Key, Message, Request


class WakeUp(Request):
    """Sent by the database, with its HMAC-SHA256 in `X-Groundwell-Signature`."""

    collection: Collection
    issued_at: int


class ReindexRequest(Request):
    """Sent with the service key. With no fields, it only works through the queue.

    To index one row again, give `fileId` with its `projectId` or `contractId`.
    """

    file_id: Key | None = None
    """The row's key."""
    project_id: Key | None = None
    contract_id: Key | None = None
    content: JsonValue = None
    """Accepted and ignored: content is always read from the row."""

    @model_validator(mode="after")
    def _names_a_row_or_nothing(self) -> Self:
        scopes = (self.project_id is not None) + (self.contract_id is not None)
        if scopes != (self.file_id is not None):
            raise ValueError("give fileId together with one of projectId and contractId")
        return self


class IndexReply(Message):
    """What this call did. The first five counts are of documents."""

    status: Literal["success"] = "success"
    indexed: int
    skipped: int
    failed: int
    removed: int
    superseded: int
    """Rows that changed again while they were being indexed."""
    chunks: int
    embedded: int
