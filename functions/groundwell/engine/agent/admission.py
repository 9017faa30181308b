"""Who may use the agent, and for what. All of this is settled before any provider is called."""

from groundwell.api.agent import AgentRequest
from groundwell.engine.caller import Caller
from groundwell.engine.store.allowance import count_agent_call
from groundwell.engine.store.scopes import describe_scope
from groundwell.engine.tools.catalog import tools_for
from groundwell.errors import (
    InvalidRequestError,
    NotFoundError,
    RateLimitedError,
    UnauthorizedError,
    limit_exceeded,
)


def admit(caller: Caller, request: AgentRequest) -> None:
    settings = caller.settings
    settings.enforce("max_query_characters", len(request.prompt or ""), "The prompt's length")
    settings.enforce("max_history_turns", len(request.history), "The number of turns in history")
    _check_tool_names(request)

    scope = describe_scope(caller.rpc, request.collection, request.scope)
    if scope.role == "anon":
        raise UnauthorizedError(
            "agent-handler is not open to the anon key.", "Sign in, and send that user's token."
        )
    if not scope.reachable:
        # The same whether it is absent or someone else's.
        kind = "project" if request.collection == "code" else "contract"
        raise NotFoundError(
            f"There is no such {kind}, or you have no access to it.", f"Check {kind}Id."
        )
    calls, limit = count_agent_call(caller.rpc), settings.max_agent_calls_per_minute
    if calls > limit:
        what = "The number of your requests in this minute"
        raise RateLimitedError(
            limit_exceeded(what, calls, "max_agent_calls_per_minute", limit), "Wait a minute."
        )


def _check_tool_names(request: AgentRequest) -> None:
    taken = set(tools_for(request.collection))
    for tool in request.tools:
        if tool.name in taken:
            raise InvalidRequestError(
                f"The tool {tool.name} is declared twice, or is built in.", "Rename it."
            )
        taken.add(tool.name)
