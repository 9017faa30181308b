"""The blueprint and the look-ups below `assemble-context/`."""

from groundwell.api.base import Count, Freshness, Message, ScopedRequest, Text
from groundwell.api.search import SearchRequest


class ArchitectureRequest(ScopedRequest):
    budget: Count = 8000


class FileSummaryRequest(ScopedRequest):
    path: Text
    budget: Count = 3000


class SourceRequest(ScopedRequest):
    path: Text | None = None
    qualified_name: Text | None = None
    """A definition to read, instead of a path and lines."""
    start_line: Count | None = None
    end_line: Count | None = None
    budget: Count | None = None


class ReferencesRequest(ScopedRequest):
    name: Text
    budget: Count = 3000


class WhyRequest(SearchRequest):
    path: Text
    """The file or document to explain."""
    path_filter: Text | None = None
    """The `path` glob of the search that is being explained."""


class TextReply(Message):
    text: str
    freshness: Freshness


class SourceReply(TextReply):
    """`text` is exactly a slice of the document, with nothing added, so it can be cited."""

    path: str
    source: str
    source_id: str
    start: int
    """Where `text` begins in the document, counted in code points."""
    start_line: int
    end_line: int
    total_lines: int
