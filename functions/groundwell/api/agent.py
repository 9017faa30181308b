"""`agent-handler`: a question, its cited answer, and the events of a streamed one."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, TypeAdapter, model_validator

from groundwell.api.base import Count, ErrorDetail, Freshness, Jsonb, Key, Message, Request, Text
from groundwell.api.conversation import CallId, JsonObject, ToolDeclaration, Turn
from groundwell.api.filters import RowsRequest, Select
from groundwell.api.search import Hit


class ToolResult(Request):
    id: CallId
    """The `id` of one of the last reply's `toolCalls`."""
    result: JsonValue = None
    error: str | None = None
    """Why the tool failed or was not run, in place of `result`."""


class Pin(Request):
    """A file or row that the model always sees. Give `path` or `sourceId`."""

    path: Text | None = Field(default=None, max_length=1000)
    source_id: Key | None = None
    """The row's key."""
    source: Text | None = Field(default=None, max_length=200)
    """Its table, if two share the key."""
    start_line: Count | None = None
    end_line: Count | None = None

    @model_validator(mode="after")
    def _names_a_row(self) -> Self:
        if self.path is None and self.source_id is None:
            raise ValueError("give a path or a sourceId")
        return self


class AgentSearch(RowsRequest):
    """Which rows the model may read, and how. A definition and a request can each give these."""

    select: Select | None = None
    """Live columns that the model sees with each passage, and that citations carry as `row`."""
    min_similarity: Annotated[float, Field(ge=-1, le=1)] | None = None
    """Drop passages that match no word and whose cosine similarity is below this."""
    rerank: bool = False
    """Reorder each search's first hits with the configured reranker."""


class AgentRequest(AgentSearch):
    agent: Text | None = Field(default=None, max_length=200)
    """The name of an agent made with `groundwell.define_agent`."""
    params: Jsonb = Field(default_factory=dict)
    """The parameters of that agent's recipe."""
    pins: list[Pin] = Field(default_factory=list, max_length=20)
    """Files or rows to put before the model, such as the one that is open."""
    prompt: Text | None = None
    """The user's message. Leave it out only when answering `toolCalls`."""
    history: list[Turn] = Field(default_factory=list)
    """The last reply's `history`, or your own turns."""
    stream: bool = False
    """Reply with server-sent events."""
    tools: list[ToolDeclaration] = Field(default_factory=list, max_length=100)
    """The app's own tools. Calls to them come back as `toolCalls`."""
    tool_results: list[ToolResult] = Field(default_factory=list, max_length=1000)
    """One for each of the last reply's `toolCalls`."""

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.prompt is None and not self.history:
            raise ValueError("give a prompt")
        return self


class Citation(Hit):
    """A passage that was put before the model during this request."""

    number: int
    """The answer refers to it as `[number]`. Numbers go on rising through a conversation."""
    cited: bool = False
    """Whether the answer refers to it."""


class ToolCall(Message):
    id: str
    name: str
    args: JsonObject
    """As the model wrote them: check them before acting."""


class Usage(Message):
    """Tokens as the provider counted them, over every step of this request."""

    model: str | None = None
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class SkippedPin(ErrorDetail):
    index: int
    """Its place in `pins`."""


FinishReason = Literal["stop", "tool_calls", "length", "step_limit", "no_model"]


class AgentReply(Message):
    answer: str | None
    """Null when no chat model is set, or when the model only called the app's tools."""
    citations: list[Citation]
    """The passages that the answer cites or, if it cites none, all that were retrieved."""
    history: list[Turn]
    """Send it back unchanged with the next request."""
    tool_calls: list[ToolCall]
    """Calls to the app's tools, to answer with `toolResults`."""
    usage: Usage
    freshness: Freshness
    finish_reason: FinishReason
    notice: str | None = None
    """For a person: why there is no answer or only a partial one, and the setting to change."""
    removed_citations: int = 0
    """Numbers that the model made up, which were taken out of the answer."""
    trimmed_turns: int = 0
    """The oldest turns of `history`, which did not fit what the model was sent."""
    skipped_pins: list[SkippedPin] = []  # noqa: RUF012
    """The pins that the model did not see, each with the reason."""


class SourcesEvent(Message):
    """Passages that the model is about to see: those retrieved first, then each tool's."""

    type: Literal["sources"] = "sources"
    sources: list[Citation]
    freshness: Freshness


class ToolEvent(ToolCall):
    """The progress of a built-in tool."""

    type: Literal["tool"] = "tool"
    status: Literal["started", "finished", "failed"]


class TextEvent(Message):
    """The next piece of the answer, with its citations already checked."""

    type: Literal["text"] = "text"
    text: str
    cites: list[int] = []  # noqa: RUF012
    """The numbers of the sources that the answer cites for the first time in this piece."""


class UsageEvent(Message):
    """The running total, after each step."""

    type: Literal["usage"] = "usage"
    usage: Usage


class DoneEvent(Message):
    type: Literal["done"] = "done"
    reply: AgentReply


class ErrorEvent(Message):
    type: Literal["error"] = "error"
    error: ErrorDetail


AgentEvent = Annotated[
    SourcesEvent | ToolEvent | TextEvent | UsageEvent | DoneEvent | ErrorEvent,
    Field(discriminator="type"),
]
"""The `data` of a server-sent event, whose name is its `type`. `done` or `error` comes last."""

EVENTS: TypeAdapter[AgentEvent] = TypeAdapter(AgentEvent, config={"defer_build": True})
