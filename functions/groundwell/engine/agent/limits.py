"""Applies an agent's fixed `search` to a request and to a recipe's records."""

from collections.abc import Sequence

from pydantic import JsonValue

from groundwell.api.agent import AgentRequest, AgentSearch
from groundwell.api.rows import Table
from groundwell.engine.assembly.repeats import documents_in, row_named_by
from groundwell.engine.search.narrowing import narrow_rows
from groundwell.engine.store.agents import AgentDefinition, failing_rows
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.wording import some_of
from groundwell.errors import InvalidRequestError


def narrowed(request: AgentRequest, agent: AgentDefinition) -> AgentRequest:
    """Combine the request with its agent's `search`: both filters and `select` lists apply."""
    if not agent.search:
        return request
    fixed = AgentSearch.model_validate(agent.search)
    # Refuse a request that explicitly asks for the other collection. A bare `knowledge` is not
    # refused, since it is also the default.
    if request.collection != fixed.collection and (request.scope or request.collection == "code"):
        raise InvalidRequestError(
            f"The agent {agent.name} searches only {fixed.collection}.",
            "projectId is for code, and contractId for knowledge.",
        )
    one_scope = {"scopes": [request.scope]} if request.scope else {}
    rows = narrow_rows(fixed.row_filters, request.row_filters | one_scope)
    if request.scope:
        del rows["scopes"]
    floors = (each.min_similarity for each in (fixed, request))
    return request.model_copy(
        update=rows
        | {
            "collection": fixed.collection,
            "select": [*dict.fromkeys([*(fixed.select or ()), *(request.select or ())])] or None,
            "min_similarity": max((floor for floor in floors if floor is not None), default=None),
            "rerank": fixed.rerank or request.rerank,
        }
    )


def with_present_columns(
    request: AgentRequest, agent: AgentDefinition, tables: Sequence[Table]
) -> AgentRequest:
    """Keep only the `select` columns that some searched table has.

    A missing column is an error if the request named it, and is dropped if the agent's definition
    did.
    """
    present = {column.name for table in tables for column in table.named}
    for name in request.select or ():
        if name not in present and name not in agent.search.get("select", ()):
            raise InvalidRequestError(
                f"No searched table has the column {name[:100]!r}, which select names.",
                "".join(
                    f"{table.source} has {some_of([each.name for each in table.columns], 50)}. "
                    for table in tables
                )
                + "A column outside the Data API's schemas must be named in "
                "groundwell.expose_columns.",
            )
    select = [name for name in request.select or () if name in present]
    return request.model_copy(update={"select": select or None})


def screen_records(
    rpc: Rpc, agent: AgentDefinition, records: dict[str, JsonValue]
) -> dict[str, JsonValue]:
    """Remove from the records each object that names a row which the agent's filter rejects."""
    fixed, rows = AgentSearch.model_validate(agent.search), documents_in(records)
    if not (rows and fixed.row_filters):
        return records
    failing = failing_rows(rpc, fixed.collection, {"scopes": "all"} | fixed.row_filters, rows)
    if row_named_by(records) in failing:
        return dict.fromkeys(records)
    return {key: _without(record, failing) for key, record in records.items()}


def _without(value: JsonValue, rows: set[tuple[str, str]]) -> JsonValue:
    if row_named_by(value) in rows:
        return None
    if isinstance(value, dict):
        return {key: _without(each, rows) for key, each in value.items()}
    if isinstance(value, list):
        return [_without(each, rows) for each in value if row_named_by(each) not in rows]
    return value
