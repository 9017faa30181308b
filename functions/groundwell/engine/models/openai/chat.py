"""Chat Completions, on OpenAI and on compatible servers."""

import re
import secrets
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_core import from_json, to_json

from groundwell.api.conversation import FunctionCall, Part, ToolDeclaration, Turn
from groundwell.engine.models.chat import INVALID_JSON, Completion, Ending
from groundwell.engine.models.openai.connection import (
    client_for,
    failures_of,
    time_limit,
    translated_errors,
)
from groundwell.settings import Settings

_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "blocked"}
_CALLS_TOOLS_ONLY_WITHOUT_REASONING = ("gpt-5.6", "gpt-6")


@dataclass
class _PartialCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


class OpenAIChat:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._settings = settings

    def stream(
        self, system: str, turns: Sequence[Turn], tools: Sequence[ToolDeclaration]
    ) -> Generator[str | Completion, None, None]:
        messages = _messages(system, turns)
        text, reason, usage = "", None, None
        calls: list[_PartialCall] = []
        with (
            translated_errors(self._model, self._settings),
            client_for(self._settings).chat.completions.create(
                model=self._model,
                messages=messages,
                stream=True,
                stream_options={"include_usage": True},
                timeout=time_limit(self._settings.chat_timeout_seconds),
                **self._options(tools),
            ) as chunks,
        ):
            for chunk in chunks:
                usage = chunk.usage or usage
                for choice in chunk.choices or ():
                    reason = choice.finish_reason or reason
                    delta = choice.delta
                    for fragment in (delta and delta.tool_calls) or ():
                        _gather(calls, fragment)
                    written = (delta and (delta.content or delta.refusal)) or ""
                    text += written
                    yield written
        if reason is None:
            raise failures_of(self._settings).cut_off()
        parts = [Part(text=text)] if text else []
        yield Completion(
            parts + [Part(function_call=call) for call in _finished(calls)],
            _ENDINGS.get(reason, "stop"),
            (usage and usage.prompt_tokens) or 0,
            (usage and usage.completion_tokens) or 0,
        )

    def _options(self, tools: Sequence[ToolDeclaration]) -> dict[str, Any]:
        """As few as possible, since compatible servers differ in what they take."""
        model = self._model.rpartition("/")[2]
        is_openai = not self._settings.openai_base_url or re.match(r"gpt-\d|o\d", model)
        limit = "max_completion_tokens" if is_openai else "max_tokens"
        options: dict[str, Any] = {limit: self._settings.max_answer_tokens}
        if self._settings.reasoning_effort:
            options["reasoning_effort"] = self._settings.reasoning_effort
        elif tools and model.startswith(_CALLS_TOOLS_ONLY_WITHOUT_REASONING):
            options["reasoning_effort"] = "none"
        if tools:
            options["tools"] = [{"type": "function", "function": t.model_dump()} for t in tools]
        return options


def _messages(system: str, turns: Sequence[Turn]) -> list[Any]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}]
    ids: list[str] = []
    for position, turn in enumerate(turns):
        if turn.role != "user":
            # Gemini's calls may have no id.
            ids = [call.id or f"call_{position}_{n}" for n, call in enumerate(turn.calls)]
            calls = {"tool_calls": list(map(_sent_call, ids, turn.calls))} if ids else {}
            messages.append({"role": "assistant", "content": turn.text, **calls})
        elif turn.responses:
            messages += [
                {"role": "tool", "tool_call_id": call_id, "content": response.text}
                for call_id, response in zip(ids, turn.responses, strict=True)
            ]
        elif messages[-1]["role"] == "user":  # Some models' templates insist that roles alternate.
            messages[-1]["content"] += "\n\n" + turn.text
        else:
            messages.append({"role": "user", "content": turn.text})
    return messages


def _sent_call(call_id: str, call: FunctionCall) -> dict[str, Any]:
    # A name that the model made up could get the whole request refused.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64]
    function = {"name": name, "arguments": to_json(call.args).decode()}
    return {"id": call_id, "type": "function", "function": function}


def _gather(calls: list[_PartialCall], fragment: ChoiceDeltaToolCall) -> None:
    """Some servers give every call the same index, so a new id also starts a new call."""
    call = next((call for call in reversed(calls) if call.index == fragment.index), None)
    if call is None or (fragment.id and call.id and fragment.id != call.id):
        calls.append(call := _PartialCall(fragment.index, fragment.id))
    if fragment.function:
        call.name = call.name or fragment.function.name or ""
        call.arguments += fragment.function.arguments or ""


def _finished(calls: Sequence[_PartialCall]) -> Iterator[FunctionCall]:
    used: set[str] = set()
    for call in calls:
        try:
            args = from_json(call.arguments.strip() or "{}", allow_inf_nan=False)
        except ValueError:
            args = None
        call_id = call.id if call.id and call.id not in used else f"call_{secrets.token_hex(8)}"
        used.add(call_id)
        yield FunctionCall(
            id=call_id,
            name=call.name[:200] or "?",
            args=args if isinstance(args, dict) else {INVALID_JSON: call.arguments[:200]},
        )
