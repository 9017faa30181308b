"""The agent's RPCs: its definition, its filter and its rate limit."""

from collections.abc import Mapping, Sequence
from typing import Any

from groundwell.api.base import Collection, Message
from groundwell.engine.store.rpc import Rpc


class AgentDefinition(Message):
    """With every default, it is the agent of a request that names none."""

    name: str | None = None
    instructions: str = ""
    search: dict[str, Any] = {}  # noqa: RUF012
    recipe: str | None = None
    recipe_budget: int | None = None
    model: str | None = None


def find_agent(rpc: Rpc, name: str) -> AgentDefinition:
    return AgentDefinition.model_validate(rpc.call("groundwell_agent", p_name=name))


def failing_rows(
    rpc: Rpc, collection: Collection, filters: Mapping[str, Any], rows: Mapping[str, Sequence[str]]
) -> set[tuple[str, str]]:
    """Of keys by table, those that the filters reject. A table that they do not cover has none."""
    passing = rpc.call(
        "groundwell_passing_rows", p_collection=collection, p_filters=filters, p_rows=rows
    )
    return {(table, key) for table in passing for key in {*rows.get(table, ())} - {*passing[table]}}


def count_agent_call(rpc: Rpc) -> int:
    """Count one more, and return the caller's total for this minute. The service key's is 0."""
    return int(rpc.call("groundwell_count_agent_call"))
