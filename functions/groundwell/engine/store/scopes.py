"""What the database knows about a scope, as one caller sees it."""

from dataclasses import dataclass
from typing import Any

from groundwell.api.base import Collection, Freshness, ScopedRequest
from groundwell.api.filters import RowsRequest
from groundwell.api.status import StatusReply
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.schema import check_schema_version


@dataclass(frozen=True)
class ScopeInfo:
    model: str | None
    """The embedding model that is serving the collection."""
    role: str | None
    """The caller's database role, such as `anon` or `authenticated`, if the database was asked."""
    reachable: bool
    """Whether the caller can select a row of the chosen scopes, or one scope's parent row."""


@dataclass(frozen=True)
class Awaited:
    """Which parts of the writes made up to `since`, by the database's clock, are unfinished."""

    since: str
    keywords: bool
    vectors: bool


def describe_scope(
    rpc: Rpc, collection: Collection, scope: str | None, filters: dict[str, Any] | None = None
) -> ScopeInfo:
    found = rpc.call("groundwell_scope", p_collection=collection, p_scope=scope, p_filters=filters)
    check_schema_version(found)
    return ScopeInfo(found["model"], found["role"], found["reachable"])


def list_scopes(rpc: Rpc, collection: Collection) -> dict[str, str]:
    """By key, the names of the scopes that the caller can see."""
    found = rpc.call("groundwell_list_scopes", p_collection=collection)
    return {scope["id"]: scope["name"] for scope in found}


def awaited_writes(
    rpc: Rpc, request: ScopedRequest | RowsRequest, since: str | None, seconds_left: float
) -> Awaited:
    return Awaited(
        **rpc.call(
            "groundwell_awaited",
            p_collection=request.collection,
            p_scope=request.scope,
            p_filters=request.row_filters,
            p_since=since,
            p_seconds_left=seconds_left,
        )
    )


def index_status(
    rpc: Rpc,
    collection: Collection,
    scope: str | None,
    limit: int,
    filters: dict[str, Any] | None = None,
) -> StatusReply:
    status = rpc.call(
        "groundwell_status",
        p_collection=collection,
        p_scope=scope,
        p_filters=filters,
        p_limit=limit,
    )
    return StatusReply.model_validate({**status, "freshness": Freshness.model_validate(status)})
