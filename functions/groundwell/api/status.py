"""`assemble-context/status`: the same facts as the `index_status` RPC."""

from typing import Literal

from groundwell.api.base import Count, Freshness, Message
from groundwell.api.filters import RowsRequest


class StatusRequest(RowsRequest):
    limit: Count = 200
    """The most documents to list."""


class DocumentStatus(Message):
    path: str
    source: str
    source_id: str
    """Empty, like `source`, for a file that `groundwell index` or `ingest` did not store."""
    state: Literal["pending", "skipped", "failed", "indexed"]
    """An indexed document is listed only when there is something to say about it."""
    reason: str


class StatusReply(Message):
    total: int
    """The chosen rows that the caller can select and, for the service key, files not stored."""
    indexed: int
    skipped: int
    chunks: int
    model: str | None
    documents: list[DocumentStatus]
    omitted: int
    """Documents that `limit` left off the list."""
    freshness: Freshness
