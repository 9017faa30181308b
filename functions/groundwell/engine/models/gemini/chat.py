"""Chat with Gemini."""

import base64
from collections.abc import Generator, Sequence

from google.genai import types

from groundwell.api.conversation import FunctionCall, Part, ToolDeclaration, Turn
from groundwell.engine.models.chat import Completion, Ending, texts_of
from groundwell.engine.models.gemini.connection import (
    GEMINI,
    client_for,
    time_limit,
    translated_errors,
)
from groundwell.settings import Settings

# Maps Gemini's finish reasons to ours. Any other reason is a content filter, so it means blocked.
_ENDINGS: dict[str, Ending] = {
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    "MALFORMED_FUNCTION_CALL": "malformed",
    "MALFORMED_RESPONSE": "malformed",
    "MISSING_THOUGHT_SIGNATURE": "malformed",
    "TOO_MANY_TOOL_CALLS": "malformed",
    "UNEXPECTED_TOOL_CALL": "malformed",
    "OTHER": "malformed",
}


class GeminiChat:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"gemini:{model}"
        self._model = model
        self._settings = settings

    def stream(
        self, system: str, turns: Sequence[Turn], tools: Sequence[ToolDeclaration]
    ) -> Generator[str | Completion, None, None]:
        contents = list(map(_content, turns))
        config = self._config(system, tools)
        parts: list[Part] = []
        ending: Ending | None = None
        usage = types.GenerateContentResponseUsageMetadata()
        with translated_errors(self._model, self._settings, texts_of(system, turns)):
            for chunk in client_for(self._settings).models.generate_content_stream(
                model=self._model, contents=contents, config=config
            ):
                usage = chunk.usage_metadata or usage
                ending = _ending(chunk) or ending
                content = chunk.candidates[0].content if chunk.candidates else None
                for part in map(_from_gemini, (content and content.parts) or ()):
                    _append(parts, part)
                    yield "" if part.thought else part.text or ""
        if ending is None:
            raise GEMINI.cut_off()
        written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        yield Completion(parts, ending, usage.prompt_token_count or 0, written)

    def _config(self, system: str, tools: Sequence[ToolDeclaration]) -> types.GenerateContentConfig:
        config = types.GenerateContentConfig(
            system_instruction=system,
            max_output_tokens=self._settings.max_answer_tokens,
            # Turn off automatic continuation and function calls, which would make further billed
            # requests.
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=time_limit(self._settings.chat_timeout_seconds),
        )
        if (level := self._settings.thinking_level) != "default":
            config.thinking_config = types.ThinkingConfig(
                thinking_level=types.ThinkingLevel[level.upper()]
            )
        if tools:
            declarations = [
                types.FunctionDeclaration(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.parameters,
                )
                for tool in tools
            ]
            config.tools = [types.Tool(function_declarations=declarations)]
        return config


def _ending(chunk: types.GenerateContentResponse) -> Ending | None:
    if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
        return "blocked"
    reason = chunk.candidates[0].finish_reason if chunk.candidates else None
    return _ENDINGS.get(reason.value, "blocked") if reason else None


def _content(turn: Turn) -> types.Content:
    """Convert a turn for Gemini, without other providers' empty thoughts, which it refuses."""
    parts = (p for p in turn.all_parts if p.text or p.thought_signature or not p.thought)
    return types.Content(role=turn.role, parts=list(map(_to_gemini, parts)))


def _to_gemini(part: Part) -> types.Part:
    fields = part.model_dump(exclude={"thought_signature", "extra_content"})
    sent = types.Part.model_validate(fields)
    if part.thought_signature:
        sent.thought_signature = base64.urlsafe_b64decode(part.thought_signature + "==")
    return sent


def _from_gemini(part: types.Part) -> Part:
    call, signature = part.function_call, part.thought_signature
    return Part(
        text=None if call else part.text,
        thought=part.thought,
        function_call=FunctionCall(id=call.id or None, name=call.name or "?", args=call.args or {})
        if call
        else None,
        thought_signature=base64.b64encode(signature).decode() if signature else None,
    )


def _append(parts: list[Part], part: Part) -> None:
    """Join the fragments of a text. A part with a signature must stay a part of its own."""
    if part.function_call or part.thought_signature:
        parts.append(part)
    elif part.text and parts and parts[-1] == Part(text=parts[-1].text, thought=part.thought):
        parts[-1].text = (parts[-1].text or "") + part.text
    elif part.text:
        parts.append(part)
