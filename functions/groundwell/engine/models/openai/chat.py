"""Chat Completions, on OpenAI and on compatible servers."""

import re
import secrets
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_core import from_json, to_json

from groundwell.api.conversation import FunctionCall, JsonObject, Part, ToolDeclaration, Turn
from groundwell.engine.models.chat import INVALID_JSON, Completion, Ending, texts_of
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
    extra_content: JsonObject | None = None


class OpenAIChat:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._settings = settings
        # Strip a gateway's prefix, as in `openai/gpt-…`, to recognise OpenAI's own models.
        self._bare_model = model.rpartition("/")[2]
        has_openais_name = bool(re.match(r"gpt-\d|o\d", self._bare_model))
        self._is_openai = has_openais_name or not settings.openai_base_url

    def stream(
        self, system: str, turns: Sequence[Turn], tools: Sequence[ToolDeclaration]
    ) -> Generator[str | Completion, None, None]:
        messages = _messages(system, turns, with_extras=not self._is_openai)
        text, reason, usage = "", None, None
        thoughts: list[str] = []
        calls: list[_PartialCall] = []
        with (
            translated_errors(self._model, self._settings, texts_of(system, turns)),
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
                    if isinstance(thought := getattr(delta, "reasoning_content", None), str):
                        thoughts.append(thought)
                    written = (delta and (delta.content or delta.refusal)) or ""
                    text += written
                    yield written
        if reason is None:
            raise failures_of(self._settings).cut_off()
        parts = [Part(text="".join(thoughts), thought=True)] if thoughts else []
        parts += [Part(text=text)] if text else []
        yield Completion(
            [*parts, *_finished(calls)],
            _ENDINGS.get(reason, "stop"),
            (usage and usage.prompt_tokens) or 0,
            (usage and usage.completion_tokens) or 0,
        )

    def _options(self, tools: Sequence[ToolDeclaration]) -> dict[str, Any]:
        """The request's optional fields.

        Few are sent, since compatible servers differ in what they accept.
        """
        limit = "max_completion_tokens" if self._is_openai else "max_tokens"
        options: dict[str, Any] = {limit: self._settings.max_answer_tokens}
        if self._settings.reasoning_effort:
            options["reasoning_effort"] = self._settings.reasoning_effort
        elif tools and self._bare_model.startswith(_CALLS_TOOLS_ONLY_WITHOUT_REASONING):
            options["reasoning_effort"] = "none"
        if tools:
            options["tools"] = [{"type": "function", "function": t.model_dump()} for t in tools]
        return options


def _messages(system: str, turns: Sequence[Turn], *, with_extras: bool) -> list[Any]:
    """Convert turns to Chat Completions messages.

    `with_extras` adds `reasoning_content` and `extra_content`, which only compatible servers take.
    """
    # If any turn has thoughts, give every assistant message `reasoning_content`, even an empty one.
    # Servers with thinking models refuse a message without it.
    thinks = with_extras and any(part.thought for turn in turns for part in turn.all_parts)
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}]
    ids: list[str] = []
    for position, turn in enumerate(turns):
        if turn.role != "user":
            messages.append({"role": "assistant", "content": turn.text})
            calls = list(_sent_calls(turn, position, with_extras))
            ids = [call["id"] for call in calls]
            if calls:
                messages[-1]["tool_calls"] = calls
            if thinks:
                thoughts = (part.text or "" for part in turn.all_parts if part.thought)
                messages[-1]["reasoning_content"] = "".join(thoughts)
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


def _sent_calls(turn: Turn, position: int, with_extras: bool) -> Iterator[dict[str, Any]]:
    for n, part in enumerate(turn.all_parts):
        if call := part.function_call:
            # Clean the tool's name, since an invalid one that the model invented would get the
            # request refused.
            name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64]
            extra = part.extra_content if with_extras else None
            yield {
                "id": call.id or f"call_{position}_{n}",  # Gemini's calls may have no id.
                "type": "function",
                "function": {"name": name, "arguments": to_json(call.args).decode()},
                **({"extra_content": extra} if extra else {}),
            }


def _gather(calls: list[_PartialCall], fragment: ChoiceDeltaToolCall) -> None:
    """Add a streamed fragment to its tool call.

    A new id starts a new call even at the same index, since some servers give every call one index.
    """
    call = next((call for call in reversed(calls) if call.index == fragment.index), None)
    if call is None or (fragment.id and call.id and fragment.id != call.id):
        calls.append(call := _PartialCall(fragment.index, fragment.id))
    if isinstance(extra := getattr(fragment, "extra_content", None), dict):
        call.extra_content = extra
    if fragment.function:
        call.name = call.name or fragment.function.name or ""
        call.arguments += fragment.function.arguments or ""


def _finished(calls: Sequence[_PartialCall]) -> Iterator[Part]:
    used: set[str] = set()
    for call in calls:
        try:
            args = from_json(call.arguments.strip() or "{}", allow_inf_nan=False)
        except ValueError:
            args = None
        call_id = call.id if call.id and call.id not in used else f"call_{secrets.token_hex(8)}"
        used.add(call_id)
        function_call = FunctionCall(
            id=call_id,
            name=call.name[:200] or "?",
            args=args if isinstance(args, dict) else {INVALID_JSON: call.arguments[:200]},
        )
        yield Part(function_call=function_call, extra_content=call.extra_content)
