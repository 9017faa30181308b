"""One request's conversation: what the model is sent, and the history that goes back."""

from groundwell.api.agent import AgentRequest, ToolCall
from groundwell.api.conversation import FunctionCall, JsonObject, Turn
from groundwell.engine.agent.history import (
    NOT_KEPT,
    Exchange,
    Step,
    call_id,
    count_tokens,
    read_exchanges,
)
from groundwell.engine.agent.toolset import offered_tools
from groundwell.engine.models.chat import INVALID_JSON
from groundwell.engine.tools.catalog import tools_for
from groundwell.errors import InvalidRequestError


class Conversation:
    """A conversation whose history leaves out the results of built-in tools.

    Such results are also ignored if a request sends them, since they could be forged or stale, or
    come from a row that the caller may no longer see.
    """

    def __init__(self, request: AgentRequest) -> None:
        self._app_tools = {tool.name: tool for tool in request.tools}
        self._built_in = tools_for(request.collection)
        self._offered = offered_tools(request)
        self.history = list(request.history)
        self.exchanges = read_exchanges(self.history)
        self._answer_last_step(request)
        if request.prompt is not None:
            self.exchanges.append(Exchange(request.prompt, len(self.history)))
            self.history.append(Turn(role="user", content=request.prompt))
        if not self.exchanges or (self.current.steps and not self.current.steps[-1].turn.calls):
            raise InvalidRequestError("There is nothing to answer.", "Give a prompt.")
        for exchange in self.exchanges:
            for step in exchange.steps:
                self._require_app_results(step)
                step.results = self._without_built_in(step)

    @property
    def current(self) -> Exchange:
        return self.exchanges[-1]

    def fault_in(self, call: FunctionCall) -> str | None:
        """Why a call can be handed to neither the app nor a built-in tool."""
        if call.name not in self._app_tools and call.name not in self._offered:
            return "There is no tool of that name. Use one that was declared."
        if INVALID_JSON in call.args:
            return "The arguments were not a JSON object. Call it again with valid JSON."
        tool = self._app_tools.get(call.name)
        required = tool.parameters.get("required") if tool else None
        names = map(str, required) if isinstance(required, list) else ()
        missing = [name for name in names if name not in call.args]
        return f"Required arguments are missing: {', '.join(missing)}." if missing else None

    def calls_for_app(self, step: Step) -> list[ToolCall]:
        return [
            ToolCall(id=call_id(call, position), name=call.name, args=call.args)
            for position, call in step.unanswered
            if call.name in self._app_tools and not self.fault_in(call)
        ]

    def steps_before_app_call(self, exchange: Exchange) -> list[Step]:
        """The exchange's steps, up to the last in which the model called one of the app's tools."""
        places = (
            place
            for place, step in enumerate(exchange.steps, 1)
            if any(call.name not in self._built_in for call in step.turn.calls)
        )
        return exchange.steps[: max(places, default=0)]

    def add_step(self, turn: Turn) -> Step:
        self.current.steps.append(step := Step(turn))
        self.history.append(turn)
        return step

    def record_results(self, step: Step) -> None:
        self.history += Step(step.turn, self._without_built_in(step)).turns()[1:]

    def forget_old_results(self, budget: int) -> None:
        """Drop the oldest results of the app's tools when a long run of calls needs the room."""
        excess = count_tokens(self.current.turns()) - budget
        for step in self.current.steps[:-1]:
            if excess <= 0:
                return
            before = count_tokens(step.turns())
            step.results = dict.fromkeys(step.results, NOT_KEPT)
            excess -= before - count_tokens(step.turns())

    def _without_built_in(self, step: Step) -> dict[int, JsonObject]:
        calls = step.turn.calls
        return {n: each for n, each in step.results.items() if calls[n].name not in self._built_in}

    def _answer_last_step(self, request: AgentRequest) -> None:
        steps = self.current.steps if self.exchanges else []
        step = steps[-1] if steps else Step(Turn(role="model", parts=[]))
        open_calls = {call_id(call, position): position for position, call in step.unanswered}
        given: dict[int, JsonObject] = {}
        for index, result in enumerate(request.tool_results):
            if result.id not in open_calls:
                raise InvalidRequestError(
                    f"toolResults.{index} answers no open call at the end of the history.",
                    "Send the last reply's history, and one result for each of its toolCalls.",
                )
            outcome: JsonObject = {"output": result.result}
            given[open_calls.pop(result.id)] = {"error": result.error} if result.error else outcome
        step.results |= given
        if given:
            self.history.append(
                step.answering(dict.fromkeys(open_calls.values(), NOT_KEPT) | given)
            )

    def _require_app_results(self, step: Step) -> None:
        if calls := self.calls_for_app(step):
            raise InvalidRequestError(
                f"The call {calls[0].id[:100]} to {calls[0].name} has no result.",
                "Answer it in toolResults, with {id, result} or, to decline, {id, error}.",
            )
