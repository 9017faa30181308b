"""What a tool is, what it runs against, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from groundwell.api.agent import Citation
from groundwell.api.base import Collection, Freshness, RequestT
from groundwell.api.descriptions import describe_properties
from groundwell.api.filters import RowsRequest
from groundwell.api.routes import Backend, ReplyT, Route
from groundwell.engine.search.narrowing import narrow_rows
from groundwell.errors import InvalidRequestError


class Arguments(BaseModel):
    """The base of every tool's arguments.

    They never include the scope; unknown names are refused.
    """

    model_config = ConfigDict(
        extra="forbid", defer_build=True, json_schema_extra=describe_properties
    )


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)
ModelT = TypeVar("ModelT", bound=BaseModel)


@dataclass(frozen=True)
class ToolContext:
    """Where and within what limits a tool runs.

    The agent or the MCP server sets this, not the model.
    """

    backend: Backend
    collection: Collection
    scope: str | None
    wait_ms: int = 0
    max_tokens: int = 20_000
    """A cap on every tool's own budget."""
    first_number: int = 1
    """The number of the first new passage."""
    shown: Sequence[Citation] = ()
    """Passages that the model has already seen. A tool refers to them and does not repeat them."""
    row_filters: Mapping[str, Any] = field(default_factory=dict)
    """The request's `scopes`, `sources` and `where`. A call can narrow them but not widen them."""
    selected: Sequence[str] | None = None
    """The only columns that a model may name besides the watched ones. None allows all."""

    def call(self, route: Route[RequestT, ReplyT], **fields: Any) -> ReplyT:
        scope = "project_id" if self.collection == "code" else "contract_id"
        given = {name: value for name, value in fields.items() if value is not None}
        given |= {scope: self.scope or None, "wait_ms": self.wait_ms}
        if issubclass(route.request, RowsRequest):
            given = narrow_rows(self.row_filters, given) | {"collection": self.collection}
        elif self.row_filters or not self.scope:
            raise InvalidRequestError(
                "This tool reads one whole scope, but the request chose other rows.",
                "Search, or read a source, instead.",
            )
        return self.backend.call(route, _validated(route.request, given, "Correct the call."))

    def budget(self, wanted: int) -> int:
        return min(wanted, self.max_tokens)


@dataclass(frozen=True)
class ToolOutput:
    text: str
    freshness: Freshness | None
    passages: Sequence[Citation] = ()
    """The new passages in `text`, each cut to exactly the part that is shown."""


@dataclass(frozen=True)
class Tool(Generic[ArgumentsT]):
    name: str
    collections: tuple[Collection, ...]
    arguments: type[ArgumentsT]
    function: Callable[[ToolContext, ArgumentsT], ToolOutput]
    description: str

    def run(self, context: ToolContext, arguments: Mapping[str, Any]) -> ToolOutput:
        """Validate the arguments and run the tool.

        An error's text tells the model how to fix its call.
        """
        hint = f"{self.name} takes {', '.join(self.arguments.model_fields) or 'nothing'}."
        return self.function(context, _validated(self.arguments, arguments, hint))

    @property
    def schema(self) -> dict[str, Any]:
        """The arguments' JSON Schema, stripped of titles and bounds that would only cost tokens."""
        full = self.arguments.model_json_schema()
        properties = {name: _plain(each) for name, each in full["properties"].items()}
        return {"type": "object", "properties": properties, "required": full.get("required", [])}


def _validated(kind: type[ModelT], fields: Mapping[str, Any], hint: str) -> ModelT:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))[:80] or 'arguments'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()[:5]
        )
        raise InvalidRequestError(f"Invalid arguments: {faults}.", hint) from None


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Simplify one argument's schema: keep its first non-null type, and drop unhelpful keys."""
    kind, *_ = [option for option in schema.get("anyOf", [{}]) if option.get("type") != "null"]
    noise = ("title", "anyOf", "additionalProperties", "exclusiveMaximum", "maxLength")
    return {key: value for key, value in (kind | schema).items() if key not in noise and value}
