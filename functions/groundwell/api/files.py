"""`assemble-context/grep` and `/files`: what a shell does on a disk, over the caller's rows."""

from typing import Annotated

from pydantic import Field

from groundwell.api.base import AnyText, Message, ScopedRequest
from groundwell.api.code import Budget, Glob, Offset, TextReply

Pattern = Annotated[AnyText, Field(min_length=1, max_length=1000)]
ContextLines = Annotated[int, Field(ge=0, le=100)]


class GrepRequest(ScopedRequest):
    pattern: Pattern
    """Literal text, unless `regex` is set."""
    regex: bool = False
    """Read the pattern as a regular expression, in ripgrep's syntax."""
    ignore_case: bool = False
    path: Glob | None = None
    """Only files that match this glob, as in a search."""
    context: ContextLines = 0
    """How many lines to show before and after each match."""
    offset: Offset = 0
    """How many matching lines to pass over."""
    budget: Budget = 3000


class GrepMatch(Message):
    path: str
    line: int
    text: str
    """The line; of a long one, the part around the first match."""


class GrepReply(TextReply):
    matches: list[GrepMatch]
    """The matching lines that the text lists."""
    match_count: int
    file_count: int
    omitted: int
    """Matching lines that the budget left out."""


class FilesRequest(ScopedRequest):
    path: Glob | None = None
    """A folder or a glob. Without it, every file."""
    budget: Budget = 2000


class FilesReply(TextReply):
    files: list[str]
    """The paths of the files that the text names."""
    file_count: int
    omitted: int
    """Files that the text only counts."""
