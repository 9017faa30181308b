"""`assemble-context/calls`."""

from typing import Annotated, Literal

from pydantic import Field

from groundwell.api.base import Message, ScopedRequest, Text
from groundwell.api.code import Budget, Name, Reference, TextReply

Direction = Literal["callers", "callees"]
Relation = Literal["call", "virtual", "use", "implementation"]
Depth = Annotated[int, Field(ge=1, le=6)]


class CallsRequest(ScopedRequest):
    name: Annotated[Text, Field(max_length=200)]
    """A function, method or type, such as `Cart.total`."""
    direction: Direction = "callers"
    depth: Depth = 2
    path: Name | None = None
    """The file that defines it, if several have that name."""
    budget: Budget = 3000


class Call(Message):
    """A definition that the trace reached."""

    name: str | None
    """Null for a caller that is a file's top-level code."""
    path: str
    lines: list[int]
    """For a caller, where it makes the calls. Otherwise, where it is defined."""
    depth: int
    """1 for those next to the traced definition. Each follows the one that led to it."""
    relation: Relation
    """`virtual` is a caller that names a method which this one overrides. `use` is one that passes
    the function on, or reads it as a property."""
    is_test: bool


class CallsReply(TextReply):
    calls: list[Call]
    """Those that the text lists, in its order."""
    unresolved: list[Reference] = Field(default_factory=list)
    """The lines that the text lists as by name only. Each may be a direct caller or callee."""
    unresolved_count: int
    """Lines that were not followed, at any depth, because only their name is known."""
    omitted: int
    """Definitions that were reached, but that the budget left out."""
