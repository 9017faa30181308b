"""The RPCs that list the searched tables' columns, and that read and count live rows."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import JsonValue

from groundwell.api.filters import RowsRequest
from groundwell.api.rows import PageReply, PageRequest, Table
from groundwell.engine.store.rpc import Rpc


class FromRow(Protocol):
    """A hit, or any other text that comes from one row."""

    source: str
    source_id: str
    row: dict[str, JsonValue] | None


def list_tables(rpc: Rpc, rows: RowsRequest, names: Sequence[str]) -> list[Table]:
    found = rpc.call("groundwell_tables", **_choosing(rows), p_names=names)
    return [Table.model_validate(table) for table in found]


def add_columns(
    rpc: Rpc, rows: RowsRequest, texts: Sequence[FromRow], select: Sequence[str] | None
) -> None:
    """Read the `select` columns of each text's row, and add them to its `row`.

    Each column must be in some table that `rows` covers.
    """
    if not (select and texts):
        return
    hits = [{"source": text.source, "source_id": text.source_id} for text in texts]
    found = rpc.call("groundwell_select", **_choosing(rows), p_hits=hits, p_select=select)
    values = {(each["source"], each["source_id"]): each["row"] for each in found}
    for text in texts:
        row = values.get((text.source, text.source_id), {})
        text.row = (text.row or {}) | {name: row[name] for name in select if name in row}


def match_rows(rpc: Rpc, request: PageRequest) -> PageReply:
    own = PageRequest.model_fields.keys() - RowsRequest.model_fields.keys() - {"query"}
    options = request.model_dump(mode="json", by_alias=False, include=own) | request.row_filters
    if request.scope is not None:
        options["scopes"] = [request.scope]
    return PageReply.model_validate(
        rpc.call("match_rows", p_query=request.query, p_options=options)
    )


def _choosing(rows: RowsRequest) -> dict[str, object]:
    return {"p_collection": rows.collection, "p_scope": rows.scope, "p_filters": rows.row_filters}
