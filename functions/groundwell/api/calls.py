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
    """1 for a direct caller or callee.

    Each entry comes after the one through which it was reached.
    """
    relation: Relation
    """`virtual`: the caller calls a method that this one overrides.

    `use`: it passes the function on, or reads it as a property.
    """
    is_test: bool


class CallsReply(TextReply):
    calls: list[Call]
    """The callers or callees that the text lists, in the same order."""
    unresolved: list[Reference] = Field(default_factory=list)
    """The lines that the text lists as matching by name only.

    Each may be a direct caller or callee.
    """
    unresolved_count: int
    """How many lines, at any depth, were not followed because they match by name only."""
    omitted: int
    """Definitions that were reached, but that the budget left out."""
