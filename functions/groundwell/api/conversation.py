"""A conversation's turns. They have Gemini's shape, whichever provider answers."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator
from pydantic_core import to_json

from groundwell.api.base import Request, is_none

JsonObject = dict[str, JsonValue]
CallId = Annotated[str, Field(min_length=1, max_length=1000)]


class FunctionCall(Request):
    id: CallId | None = Field(default=None, exclude_if=is_none)
    name: str = Field(min_length=1, max_length=200)
    args: JsonObject = Field(default_factory=dict)


class FunctionResponse(Request):
    id: CallId | None = Field(default=None, exclude_if=is_none)
    name: str = Field(min_length=1, max_length=200)
    response: JsonObject

    @property
    def text(self) -> str:
        """The response as one string, for a provider that takes tool results as text."""
        output = self.response.get("output")
        is_plain = isinstance(output, str) and len(self.response) == 1
        return str(output) if is_plain else to_json(self.response).decode()


class Part(Request):
    text: str | None = Field(default=None, exclude_if=is_none)
    thought: bool | None = Field(default=None, exclude_if=is_none)
    function_call: FunctionCall | None = Field(default=None, exclude_if=is_none)
    function_response: FunctionResponse | None = Field(default=None, exclude_if=is_none)
    thought_signature: str | None = Field(
        default=None,
        exclude_if=is_none,
        pattern=r"^([A-Za-z0-9+/_-]{4})*([A-Za-z0-9+/_-]{2}(==)?|[A-Za-z0-9+/_-]{3}=?)?$",
    )
    """Gemini's signature of its reasoning, in base64.

    It refuses a history whose tool calls lack it.
    """
    extra_content: JsonObject | None = Field(default=None, exclude_if=is_none)
    """Data that an OpenAI-compatible server attached to a tool call, and needs back."""

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        held = sum(x is not None for x in (self.text, self.function_call, self.function_response))
        if held > 1:
            raise ValueError("give only one of text, functionCall and functionResponse")
        return self


class Turn(Request):
    role: Literal["user", "assistant", "model"]
    """`assistant` and `model` mean the same."""
    content: str | None = Field(default=None, exclude_if=is_none)
    """Plain text. Give this or `parts`."""
    parts: list[Part] | None = Field(default=None, exclude_if=is_none, max_length=1000)

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if (self.content is None) == (self.parts is None):
            raise ValueError("give exactly one of content and parts")
        for part in self.parts or ():
            if part.function_call if self.role == "user" else part.function_response:
                raise ValueError("a functionCall is the model's, a functionResponse the user's")
        return self

    @property
    def all_parts(self) -> list[Part]:
        return [Part(text=self.content)] if self.parts is None else self.parts

    @property
    def text(self) -> str:
        return "".join(part.text or "" for part in self.all_parts if not part.thought)

    @property
    def calls(self) -> list[FunctionCall]:
        return [part.function_call for part in self.all_parts if part.function_call]

    @property
    def responses(self) -> list[FunctionResponse]:
        return [part.function_response for part in self.all_parts if part.function_response]


class ToolDeclaration(Request):
    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")
    description: str = ""
    parameters: JsonObject = Field(default_factory=dict)
    """A JSON Schema of type `object`. Leave it out for a tool that takes nothing."""

    @model_validator(mode="after")
    def _takes_an_object(self) -> Self:
        schema: JsonObject = {"type": "object", "properties": {}, **self.parameters}
        self.parameters = {key: _json_schema(key, value) for key, value in schema.items()}
        if self.parameters["type"] != "object":
            raise ValueError('parameters must be a JSON Schema with "type": "object"')
        return self


def _json_schema(key: str, value: JsonValue) -> JsonValue:
    """Put a schema's type names in lower case.

    Gemini's SDKs write them in capitals, which is not valid JSON Schema.
    """
    if isinstance(value, dict):
        return {name: _json_schema(name, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_json_schema(key, item) for item in value]
    is_type = value in ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")
    return str(value).lower() if key == "type" and is_type else value
