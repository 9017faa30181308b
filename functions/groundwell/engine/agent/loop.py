"""Answers one request: retrieve, then let the model write and call tools until it is done."""

import contextlib
import time
from collections.abc import Generator, Sequence

from pydantic_core import to_json

from groundwell.api import agent as api
from groundwell.api.conversation import FunctionCall, JsonObject, Turn
from groundwell.engine.agent.admission import Admitted
from groundwell.engine.agent.citations import CitationChecker, next_number, without_invented_marks
from groundwell.engine.agent.conversation import Conversation
from groundwell.engine.agent.evidence import LEAST_TOOL_BUDGET, Evidence
from groundwell.engine.agent.history import (
    MOST_CALLS_A_TURN,
    Step,
    call_id,
    count_tokens,
    latest_exchanges,
    latest_turns,
)
from groundwell.engine.agent.prompts import Prompts
from groundwell.engine.agent.subject import queries_for
from groundwell.engine.agent.toolset import declare_tools
from groundwell.engine.caller import Caller
from groundwell.engine.models.chat import ChatModel, Completion
from groundwell.engine.models.embedder import ProviderError, ProviderUnavailableError
from groundwell.engine.models.providers import CHAT_MODELS, PROVIDERS
from groundwell.engine.tools.search import MAX_SEARCH_BUDGET
from groundwell.errors import (
    GroundwellError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
    UnprocessableError,
    limit_exceeded,
)
from groundwell.logs import stage
from groundwell.text.labels import paragraphs
from groundwell.tokens import estimate_tokens

# A stream of events. None becomes a keep-alive, whose write detects that the client has gone.
Events = Generator[api.AgentEvent | None, None, None]

_MOST_CALLS_AT_ONCE = 8
_LEAST_ROOM = 2 * LEAST_TOOL_BUDGET
_TOKENS_AROUND_A_RESULT = 60
_RETRY_PAUSE, _LONGEST_RETRY_PAUSE = 0.5, 3
_QUICK_FAILURE_SECONDS = 10
_CHAT_KEYS = " or ".join(PROVIDERS[name].key_variable for name in CHAT_MODELS)
_NOTICES: dict[api.FinishReason, str] = {
    "no_model": "No chat model is set, so there is no answer, only any passages that are relevant."
    f" To turn answers on, set {_CHAT_KEYS}; GROUNDWELL_CHAT_MODEL chooses the model.",
    "length": "The answer was cut off at GROUNDWELL_MAX_ANSWER_TOKENS or the model's own limit.",
    "step_limit": "The model had to answer before it had finished looking"
    " (GROUNDWELL_MAX_AGENT_STEPS, GROUNDWELL_CHAT_BUDGET or GROUNDWELL_AGENT_DEADLINE_SECONDS).",
}


class Agent:
    def __init__(self, caller: Caller, admitted: Admitted, model: ChatModel | None) -> None:
        settings, request, definition = caller.settings, admitted.request, admitted.definition
        self._definition = definition
        self._request, self._model, self._settings = request, model, settings
        self._deadline = time.monotonic() + settings.agent_deadline_seconds
        self._conversation = Conversation(request)
        answers = (turn.text for turn in request.history if turn.role != "user")
        self._evidence = Evidence(caller, request, next_number(answers))
        self._answer = CitationChecker(self._evidence.shown)
        self._announced: set[int] = set()
        self._prompts = Prompts(
            request.collection, paragraphs(settings.agent_instructions, definition.instructions)
        )
        self._usage = api.Usage(model=model.name if model else None)
        self._tools = declare_tools(request, admitted.tables) + request.tools
        self._earlier = self._conversation.exchanges[:-1]
        self._sections: dict[str, str] = {}

    def events(self) -> Events:
        """Yield the answer's events, ending with `done`.

        Closing the generator stops all model calls.
        """
        if self._model is None:
            self._evidence.wait()
            self._evidence.pins(MAX_SEARCH_BUDGET)
            self._retrieve(MAX_SEARCH_BUDGET)
            yield self._sources_since(0)
            yield self._done("no_model")
            return
        self._fit_history()
        self._evidence.wait()
        self._gather()
        yield self._sources_since(0)
        yield from self._read_again()
        yield from self._converse(self._model)

    def _gather(self) -> None:
        """Gather what the model is shown first, each part within a share of the budget.

        The parts are the repository's overview (blueprint), the recipe's records, the files that
        the request pins, and the first search's passages.
        """
        sections, evidence = self._sections, self._evidence
        sections["The project's blueprint"] = self._blueprint(self._room() // 6)
        if self._definition.recipe:
            with stage("recipe"):
                sections["Records"] = evidence.recipe(self._definition, self._room() // 2)
        sections["Pinned by the user, such as what is open"] = evidence.pins(self._room() // 2)
        found = self._retrieve(min(MAX_SEARCH_BUDGET, self._room() // 2))
        sections["Passages found for the user's message"] = found

    def _read_again(self) -> Events:
        """Repeat the built-in tool calls of an unfinished exchange, whose results the history
        lacks.
        """
        most = self._settings.max_agent_steps
        for step in self._conversation.current.steps[-most:]:
            yield from self._run_calls(step, step.unanswered)
        # Also read again the files that the model read before it last called an app's tool, since
        # the next message is often about those files.
        for exchange in self._earlier[-1:]:
            for step in self._conversation.steps_before_app_call(exchange)[-most:]:
                reads = [(n, call) for n, call in step.unanswered if call.name == "read_source"]
                yield from self._run_calls(step, reads)

    def _sources_since(self, known: int) -> api.SourcesEvent:
        sources = list(self._evidence.shown.values())[known:]
        return api.SourcesEvent(sources=sources, freshness=self._evidence.freshness)

    def _converse(self, model: ChatModel) -> Events:
        has_failed = False
        while True:
            is_last = self._must_finish()
            completion = yield from self._complete(model, with_tools=not is_last)
            # Drop the model's tool calls if its reply was cut off, or if this step offered it no
            # tools.
            may_call = completion.ending == "stop" and not is_last
            parts = [
                without_invented_marks(part, self._evidence.shown)
                for part in completion.parts
                if may_call or not part.function_call
            ]
            turn = Turn.model_construct(role="model", parts=parts)
            if completion.ending == "blocked":
                raise _failure(completion)
            is_malformed = completion.ending == "malformed" or len(turn.calls) > MOST_CALLS_A_TURN
            if is_malformed or not (turn.calls or turn.text.strip()):
                if has_failed or is_last or completion.ending == "length":
                    raise _failure(completion)
                has_failed = True
                continue
            step = self._conversation.add_step(turn)
            if not turn.calls:
                cut_short = is_last and self._usage.steps > 1
                reason: api.FinishReason = "step_limit" if cut_short else "stop"
                yield self._done("length" if completion.ending == "length" else reason)
                return
            if calls := self._conversation.calls_for_app(step):
                yield self._done("tool_calls", calls)
                return
            yield from self._run_calls(step, step.unanswered)
            self._conversation.record_results(step)

    def _must_finish(self) -> bool:
        return (
            self._usage.steps + 1 >= self._settings.max_agent_steps
            or time.monotonic() > self._deadline
            or self._room() < LEAST_TOOL_BUDGET + 2 * _TOKENS_AROUND_A_RESULT
        )

    def _turns(self) -> list[Turn]:
        earlier = [turn for exchange in self._earlier for turn in exchange.turns()]
        return earlier + self._conversation.current.turns(self._prompts.preface(self._sections))

    def _room(self) -> int:
        """The tokens of the chat budget that are still free."""
        fixed = self._prompts.system(with_tools=True) + to_json(self._tools).decode()
        return self._settings.chat_budget - estimate_tokens(fixed) - count_tokens(self._turns())

    def _fit_history(self) -> None:
        """Keep the latest exchanges that fit half of the free budget. The rest is for passages."""
        budget, earlier, self._earlier = self._settings.chat_budget, self._earlier, []
        self._conversation.forget_old_results(budget // 2)
        room = self._room()
        if room < _LEAST_ROOM:
            what = "The size in tokens of the prompt, tools and results, with room for passages,"
            raise TooLargeError(
                limit_exceeded(what, budget - room + _LEAST_ROOM, "chat_budget", budget),
                "Send less, or raise the limit.",
            )
        self._earlier = list(latest_exchanges(earlier, min(room // 2, room - _LEAST_ROOM)))

    def _blueprint(self, budget: int) -> str:
        if "get_architecture" not in self._evidence.tools or budget < LEAST_TOOL_BUDGET:
            return ""
        try:
            with stage("blueprint"):
                return self._evidence.run("get_architecture", {}, budget).text
        except UnavailableError:  # Passages alone still make an answer.
            self._evidence.degrade("The project's blueprint could not be made in time.")
            return ""

    def _retrieve(self, budget: int) -> str:
        prompts = [exchange.prompt for exchange in self._conversation.exchanges]
        longest = self._settings.max_query_characters
        queries = [query.replace("\0", " ")[:longest] for query in queries_for(prompts)]
        queries = [each for each in queries if each.strip()]
        # With no chat model, ask for highlights, because the passages are shown to a person.
        with stage("retrieve"):
            return self._evidence.retrieve(queries, budget, highlight=self._model is None).text

    def _complete(
        self, model: ChatModel, *, with_tools: bool
    ) -> Generator[api.AgentEvent | None, None, Completion]:
        """Call the model once.

        Retry once after a quick failure, unless text was already streamed.
        """
        written = len(self._answer.text)
        # Retry only a call that failed quickly, since repeating one that hung would double the
        # wait.
        quick = min(_QUICK_FAILURE_SECONDS, self._settings.chat_timeout_seconds / 2)
        retry_until = min(time.monotonic() + quick, self._deadline)
        try:
            completion = yield from self._stream(model, with_tools)
        except ProviderUnavailableError as error:
            pause = getattr(error, "wait", None) or _RETRY_PAUSE
            is_late = pause > _LONGEST_RETRY_PAUSE or time.monotonic() > retry_until
            if is_late or len(self._answer.text) > written:
                raise
            # Send two keep-alives before retrying, to learn whether the client has gone. Only the
            # second write to a closed connection fails.
            yield None
            time.sleep(pause)
            yield None
            completion = yield from self._stream(model, with_tools)
        self._usage.steps += 1
        self._usage.input_tokens += completion.input_tokens
        self._usage.output_tokens += completion.output_tokens
        yield api.UsageEvent(usage=self._usage.model_copy())
        return completion

    def _stream(
        self, model: ChatModel, with_tools: bool
    ) -> Generator[api.AgentEvent | None, None, Completion]:
        system = self._prompts.system(with_tools=with_tools)
        gap = "\n\n" if self._answer.text else ""
        reply = model.stream(system, self._turns(), self._tools if with_tools else [])
        with stage("chat"), contextlib.closing(reply):
            while isinstance(item := next(reply), str):
                yield self._text_event(self._answer.feed(item and gap + item))
                gap = "" if item else gap
        if event := self._text_event(self._answer.flush()):
            yield event
        return item

    def _text_event(self, text: str) -> api.TextEvent | None:
        cites = sorted(self._answer.cited - self._announced)
        self._announced.update(cites)
        return api.TextEvent(text=text, cites=cites) if text else None

    def _run_calls(self, step: Step, calls: Sequence[tuple[int, FunctionCall]]) -> Events:
        for done, (position, call) in enumerate(calls):
            about = {"id": call_id(call, position), "name": call.name, "args": call.args}
            yield api.ToolEvent.model_validate(about | {"status": "started"})
            known = len(self._evidence.shown)
            waiting = max(1, min(len(calls), _MOST_CALLS_AT_ONCE) - done)
            with stage("tools"):
                result = self._run_call(call, done, waiting)
            step.results[position] = result
            if len(self._evidence.shown) > known:
                yield self._sources_since(known)
            status = "failed" if "error" in result else "finished"
            yield api.ToolEvent.model_validate(about | {"status": status})

    def _run_call(self, call: FunctionCall, index: int, waiting: int) -> JsonObject:
        if fault := self._conversation.fault_in(call):
            return {"error": fault}
        if index >= _MOST_CALLS_AT_ONCE:
            return {"error": f"Not run: make at most {_MOST_CALLS_AT_ONCE} calls at once."}
        # Split the free budget among the calls that are waiting, keeping one share for later steps.
        room = self._room() - _TOKENS_AROUND_A_RESULT
        budget = max(room // (waiting + 1), LEAST_TOOL_BUDGET)
        if budget > room:
            return {"error": "Not run: there is no room for its result."}
        try:
            output = self._evidence.run(call.name, call.args, budget)
        except UnauthorizedError:
            raise
        except GroundwellError as error:
            # Quote the error as data, because it may list paths, which are users' text.
            return {"error": self._prompts.as_data(str(error)[:600])}
        return {"output": self._prompts.as_data(output.text)}

    def _done(self, reason: api.FinishReason, calls: Sequence[api.ToolCall] = ()) -> api.DoneEvent:
        shown, answer = self._evidence.shown, self._answer
        cited = [shown[n].model_copy(update={"cited": True}) for n in sorted(answer.cited)]
        oldest_sent = (*self._earlier, self._conversation.current)[0]
        # Keep the history one turn under the limit, so that the app can add a turn of tool results.
        longest_history = self._settings.max_history_turns - 1
        reply = api.AgentReply(
            answer=answer.text or None,
            citations=cited or list(shown.values()),
            history=latest_turns(self._conversation.history, longest_history),
            tool_calls=list(calls),
            usage=self._usage,
            freshness=self._evidence.freshness,
            finish_reason=reason,
            notice=_NOTICES.get(reason),
            removed_citations=answer.removed,
            trimmed_turns=oldest_sent.first_turn,
            skipped_pins=self._evidence.skipped_pins,
        )
        return api.DoneEvent(reply=reply)


def _failure(completion: Completion) -> GroundwellError:
    if completion.ending == "blocked":
        return UnprocessableError(
            "The provider's content filter blocked this question, its passages or the answer.",
            "Rephrase the question.",
            code="blocked",
        )
    if completion.ending == "length":
        return ProviderError(
            "The model used up its output tokens without giving an answer.",
            "Raise GROUNDWELL_MAX_ANSWER_TOKENS, or have the model think less.",
            code="no_answer",
        )
    return ProviderError(
        "The model gave no usable answer.",
        "Try again, or raise GROUNDWELL_MAX_AGENT_STEPS if it was still calling tools.",
        code="no_answer",
    )
