"""Checks a chat request's access, limits and fields, before any provider is called."""

from dataclasses import dataclass

from groundwell.api.agent import AgentRequest
from groundwell.api.rows import Table
from groundwell.engine.agent.limits import narrowed, with_present_columns
from groundwell.engine.caller import Caller
from groundwell.engine.search.known_scopes import remember_scope
from groundwell.engine.store.agents import AgentDefinition, count_agent_call, find_agent
from groundwell.engine.store.columns import list_tables
from groundwell.engine.store.scopes import describe_scope
from groundwell.engine.tools.catalog import tools_for
from groundwell.errors import (
    InvalidRequestError,
    NotFoundError,
    RateLimitedError,
    UnauthorizedError,
    limit_exceeded,
)


@dataclass(frozen=True)
class Admitted:
    request: AgentRequest
    """The request, with its agent's fixed `search` applied."""
    definition: AgentDefinition
    tables: list[Table]
    """The tables that the request searches. Empty for code, unless the request has `select`."""


def admit(caller: Caller, request: AgentRequest) -> Admitted:
    settings = caller.settings
    settings.enforce("max_query_characters", len(request.prompt or ""), "The prompt's length")
    settings.enforce("max_history_turns", len(request.history), "The number of turns in history")
    agent = find_agent(caller.rpc, request.agent) if request.agent else AgentDefinition()
    if request.params and not agent.recipe:
        raise InvalidRequestError("params need an agent that has a recipe.", "Leave them out.")
    request = narrowed(request, agent)
    _check_tool_names(request)

    scope = describe_scope(caller.rpc, request.collection, request.scope, request.row_filters)
    if scope.role == "anon":
        raise UnauthorizedError(
            "agent-handler is not open to the anon key.", "Sign in, and send that user's token."
        )
    if not scope.reachable:
        raise _unreachable(request)
    tables = []
    if request.select or request.collection == "knowledge":
        tables = list_tables(caller.rpc, request, request.select or [])
        request = with_present_columns(request, agent, tables)
    calls, limit = count_agent_call(caller.rpc), settings.max_agent_calls_per_minute
    if calls > limit:
        what = "The number of your requests in this minute"
        raise RateLimitedError(
            limit_exceeded(what, calls, "max_agent_calls_per_minute", limit), "Wait a minute."
        )
    # Cache the scope's embedding model, so that the searches need not ask the database for it.
    remember_scope(caller, request, scope.model, has_hits=True)
    return Admitted(request, agent, tables)


def _unreachable(request: AgentRequest) -> NotFoundError:
    """The 404 for a scope with no visible rows. It is the same whether or not the scope exists."""
    if request.scope is None:
        return NotFoundError(
            "You can select no row that this request would search.",
            "Check scopes and sources. With no scope, the service key sees only unscoped tables.",
        )
    kind = "project" if request.collection == "code" else "contract"
    return NotFoundError(
        f"There is no such {kind}, or you have no access to it.", f"Check {kind}Id."
    )


def _check_tool_names(request: AgentRequest) -> None:
    taken = set(tools_for(request.collection))
    for tool in request.tools:
        if tool.name in taken:
            raise InvalidRequestError(
                f"The tool {tool.name} is declared twice, or is built in.", "Rename it."
            )
        taken.add(tool.name)
