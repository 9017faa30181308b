"""Parses a request's history into exchanges that a provider accepts, and fits them to a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_core import to_json

from groundwell.api.conversation import FunctionCall, FunctionResponse, JsonObject, Part, Turn
from groundwell.errors import InvalidRequestError
from groundwell.tokens import estimate_tokens

NOT_KEPT: JsonObject = {"output": "This result was not kept. Call the tool again if you need it."}
MOST_CALLS_A_TURN = 100
_TOKENS_A_PART = 8
_SEND_BACK = "Send the last reply's history back unchanged."


@dataclass
class Step:
    """One turn by the model, and the results of its tool calls, keyed by each call's position."""

    turn: Turn
    results: dict[int, JsonObject] = field(default_factory=dict)

    @property
    def unanswered(self) -> list[tuple[int, FunctionCall]]:
        return [(n, call) for n, call in enumerate(self.turn.calls) if n not in self.results]

    def turns(self) -> list[Turn]:
        results = {n: self.results.get(n, NOT_KEPT) for n in range(len(self.turn.calls))}
        return [self.turn, self.answering(results)] if results else [self.turn]

    def answering(self, results: dict[int, JsonObject]) -> Turn:
        """The user's turn that gives these results, in the order of the calls."""
        responses = (
            FunctionResponse(id=call.id, name=call.name, response=results[n])
            for n, call in enumerate(self.turn.calls)
            if n in results
        )
        return Turn(role="user", parts=[Part(function_response=each) for each in responses])


@dataclass
class Exchange:
    """One user message and all the model's steps in reply. It is sent whole or not at all."""

    prompt: str
    first_turn: int
    steps: list[Step] = field(default_factory=list)

    def turns(self, preface: str = "") -> list[Turn]:
        opening = Turn(role="user", content=preface + self.prompt)
        return [opening, *(turn for step in self.steps for turn in step.turns())]


def call_id(call: FunctionCall, position: int) -> str:
    """The call's id, or one made from its position: Gemini may give none, and an app needs one."""
    return call.id or f"call_{position}"


def read_exchanges(history: Sequence[Turn]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for index, turn in enumerate(history):
        steps = exchanges[-1].steps if exchanges else []
        for response in turn.responses:
            _record(steps[-1] if steps else None, response, index)
        if turn.role == "user":
            if turn.text.strip():
                exchanges.append(Exchange(turn.text, index))
            continue
        parts = [part for part in turn.all_parts if _has_content(part) or part.thought]
        if not any(map(_has_content, parts)):
            continue
        # If the model spoke first, as in a greeting, put a user's turn before it, since providers
        # require the user to start.
        if not exchanges:
            exchanges.append(Exchange("(The user opens the conversation.)", index, steps))
        # Merge consecutive turns of the model's, since a streaming client records one as several.
        if steps and not steps[-1].results:
            parts = steps.pop().turn.all_parts + parts
        steps.append(Step(Turn.model_construct(role="model", parts=parts)))
        if len(steps[-1].turn.calls) > MOST_CALLS_A_TURN:
            raise InvalidRequestError(
                f"history.{index} makes more than {MOST_CALLS_A_TURN} calls at once.", _SEND_BACK
            )
    return exchanges


def _has_content(part: Part) -> bool:
    return bool(part.text or part.function_call or part.thought_signature)


def _record(step: Step | None, response: FunctionResponse, index: int) -> None:
    for position, call in step.unanswered if step else ():
        if step and call.name == response.name and response.id in (None, call_id(call, position)):
            step.results[position] = response.response
            return
    raise InvalidRequestError(
        f"history.{index} has a functionResponse that answers no call of the turn before.",
        _SEND_BACK,
    )


def count_tokens(turns: Sequence[Turn]) -> int:
    return sum(
        _TOKENS_A_PART + estimate_tokens(_readable(part))
        for turn in turns
        for part in turn.all_parts
    )


def _readable(part: Part) -> str:
    if part.function_call:
        return to_json(part.function_call).decode()
    if part.function_response:
        return f"{part.function_response.name} {part.function_response.text}"
    return part.text or ""


def latest_exchanges(exchanges: Sequence[Exchange], budget: int) -> Sequence[Exchange]:
    for index in reversed(range(len(exchanges))):
        budget -= count_tokens(exchanges[index].turns())
        if budget < 0:
            return exchanges[index + 1 :]
    return exchanges


def latest_turns(history: list[Turn], limit: int) -> list[Turn]:
    """Drop the oldest exchanges, but never the last, until at most `limit` turns are left."""
    if len(history) <= limit:
        return history
    starts = [n for n, turn in enumerate(history) if turn.role == "user" and not turn.responses]
    return history[next((n for n in starts if len(history) - n <= limit), max(starts, default=0)) :]
