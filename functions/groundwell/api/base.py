"""What all requests and replies have in common."""

import json
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)
from pydantic.alias_generators import to_camel

from groundwell.api.descriptions import describe_properties

Collection = Literal["code", "knowledge"]


def is_none(value: object) -> bool:
    """For `exclude_if`, to leave a field out of the JSON when it has no value."""
    return value is None


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _fits_jsonb(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise ValueError("must not contain NaN, an infinity or a lone surrogate") from None
    if rb"\u0000" in text.replace(rb"\\", b""):
        raise ValueError("must not contain a NUL character")
    return value


def _integer_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


AnyText = Annotated[str, AfterValidator(_storable)]
Text = Annotated[AnyText, AfterValidator(_not_blank)]
_TextKey = Annotated[Text, Field(max_length=1000)]
Key = Annotated[_TextKey, BeforeValidator(_integer_as_text, json_schema_input_type=_TextKey | int)]
Count = Annotated[int, Field(ge=1, lt=2**31)]
Jsonb = Annotated[dict[str, JsonValue], AfterValidator(_fits_jsonb)]


class Message(BaseModel):
    """camelCase in JSON, snake_case in Python."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
        json_schema_extra=describe_properties,
        json_schema_serialization_defaults_required=True,
    )


class Request(Message):
    """Unknown fields are refused, so that a misspelt filter cannot widen a search."""

    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=False)


RequestT = TypeVar("RequestT", bound=Request)


class BaseScopeRequest(Request):
    project_id: Key | None = None
    """The project, for code."""
    contract_id: Key | None = None
    """The contract or other tenant key, for knowledge."""
    wait_ms: Annotated[int, Field(ge=0)] = 0
    """How long to wait for the writes that were committed before this request."""

    def _check_scope(self, *, scopes: object = None, is_required: bool = False) -> None:
        """Refuse a request that gives more than one of `projectId`, `contractId` and `scopes`."""
        named = sum(key is not None for key in (self.project_id, self.contract_id, scopes))
        if is_required and named != 1:
            raise ValueError("give exactly one of projectId (code) and contractId (knowledge)")
        if named > 1:
            raise ValueError("give only one of projectId, contractId and scopes")

    @property
    def scope(self) -> str | None:
        """The key, if the request names one scope by `projectId` or `contractId`."""
        return self.project_id or self.contract_id

    @property
    def _implied_collection(self) -> Collection:
        return "knowledge" if self.project_id is None else "code"

    @property
    def row_filters(self) -> dict[str, Any]:
        """The part of `p_filters` that chooses rows."""
        return {}


class ScopedRequest(BaseScopeRequest):
    """A request about one whole scope. Give exactly one of `projectId` and `contractId`."""

    @model_validator(mode="after")
    def _names_one_scope(self) -> Self:
        self._check_scope(is_required=True)
        return self

    @property
    def collection(self) -> Collection:
        return self._implied_collection

    @property
    def scope(self) -> str:
        return super().scope or ""


class Freshness(Message):
    fresh: bool
    """True when the three counts are zero and nothing is degraded."""
    pending: int
    """Documents whose latest write is not yet searchable."""
    unembedded: int
    """Chunks that await a vector."""
    failed: int
    """Documents that could not be indexed."""
    degraded: str | None
    """Why results may be worse than usual, such as a provider that is down."""
    capped: bool = False
    """True when the backlog was too long to count whole, so the counts are lower bounds."""

    def degraded_by(self, reason: str | None) -> Self:
        """A copy that is not fresh, with `reason` added to `degraded` unless it is there."""
        earlier = self.degraded or ""
        if reason is None:
            return self
        if reason in earlier:
            reason = earlier
        elif earlier not in reason:
            reason = f"{earlier} {reason}"
        return self.model_copy(update={"fresh": False, "degraded": reason})


class ErrorDetail(Message):
    code: str
    """For programs, such as `not_found`."""
    message: str
    hint: str | None
    """How to fix it."""


class ErrorReply(Message):
    error: ErrorDetail
