"""The blueprint and the look-ups below `assemble-context/`."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from groundwell.api.base import Count, Freshness, Key, Message, ScopedRequest, Text
from groundwell.api.filters import RowsRequest, Select
from groundwell.api.search import SearchRequest

SMALLEST_BUDGET = 100
"""A smaller budget would leave no room to say what was left out."""

Budget = Annotated[Count, Field(ge=SMALLEST_BUDGET)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[Text, Field(max_length=4000)]
Glob = Annotated[Text, Field(max_length=1000)]
State = Literal["indexed", "pending", "skipped", "failed"]
UseKind = Literal["call", "use", "import", "text"]


class ArchitectureRequest(ScopedRequest):
    path: Name | None = None
    """A folder to describe in place of the whole project."""
    budget: Budget = 8000


class DocumentRequest(RowsRequest):
    """Names one document, and perhaps some of its lines."""

    path: Name | None = None
    source_id: Key | None = None
    """The row's key, as a hit gives it: for documents that share a title."""
    source: Name | None = None
    """The row's table, as a hit gives it: for tables whose keys overlap."""
    start_line: Count | None = None
    end_line: Count | None = None

    @model_validator(mode="after")
    def _lines_are_in_order(self) -> Self:
        if self.start_line and self.end_line and self.end_line < self.start_line:
            raise ValueError("the range runs backwards: endLine is before startLine")
        return self


class FileSummaryRequest(DocumentRequest):
    """Give `path` or `sourceId`."""

    budget: Budget = 3000

    @model_validator(mode="after")
    def _names_a_document(self) -> Self:
        if self.path is None and self.source_id is None:
            raise ValueError("give a path or a sourceId")
        return self


class SourceRequest(DocumentRequest):
    """Give `path`, `sourceId` or `qualifiedName`."""

    qualified_name: Name | None = None
    """A definition to read, by its full name or a suffix such as `Cart.total`."""
    start: Offset | None = None
    """Where to begin, counted in code points: a reply's `nextStart` or a hit's `start`."""
    select: Select | None = None
    """Live columns to return as `row`."""
    budget: Count | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.path is None and self.source_id is None and self.qualified_name is None:
            raise ValueError("give a path, a sourceId or a qualifiedName")
        return self


class ReferencesRequest(ScopedRequest):
    name: Annotated[Text, Field(max_length=200)]
    """An identifier.

    Qualify it, as in `Cart.total`, to leave out other definitions of that name.
    """
    path: Glob | None = None
    """Only files that match this glob, as in a search."""
    offset: Offset = 0
    """How many uses to pass over."""
    budget: Budget = 3000


class WhyRequest(SearchRequest):
    path: Name | None = None
    """The file or document to explain. Give this or `sourceId`."""
    source_id: Key | None = None
    """The row's key, as a hit gives it: for documents that share a title."""
    source: Name | None = None
    """The row's table, as a hit gives it: for tables whose keys overlap."""
    path_filter: Glob | None = None
    """The `path` glob of the search that is being explained."""
    span: tuple[Offset, Offset] | None = None
    """A hit's `[start, end]`, to explain that passage in place of the document's best."""

    @model_validator(mode="after")
    def _span_is_in_order(self) -> Self:
        if self.span and self.span[1] <= self.span[0]:
            raise ValueError("span must end after it starts")
        return self

    @model_validator(mode="after")
    def _names_a_document(self) -> Self:
        if self.path is None and self.source_id is None:
            raise ValueError("give a path or a sourceId")
        return self


class TextReply(Message):
    text: str
    freshness: Freshness


class ArchitectureReply(TextReply):
    tokens: int
    components: list[str]
    """The folders that the text describes."""
    omitted: dict[str, int]
    """What the budget left out, by kind, such as `files` or `routes`."""
    outdated: list[str]
    """The paths and symbols in a hand-written ARCHITECTURE.md that no longer exist."""


class OutlineItem(Message):
    name: str
    kind: str
    """Such as `class`, `method`, `table` or, in a document, `section`."""
    start_line: int
    end_line: int


class FileSummaryReply(TextReply):
    path: str
    state: State
    total_lines: int
    outline: list[OutlineItem]
    """The items that the text lists."""
    omitted: int
    """Items that the budget left out."""


class PageStart(Message):
    page: int
    line: int
    """The first of the page's lines that `text` holds."""


class SourceReply(TextReply):
    """`text` is exactly a slice of the document, with nothing added, so it can be cited."""

    path: str
    source: str
    source_id: str
    source_type: str | None = None
    date: datetime | None = None
    row: dict[str, JsonValue] | None = None
    """With `select`: those of the columns that the row's table has, as they are now."""
    start: int
    """Where `text` begins in the document, counted in code points."""
    start_line: int
    end_line: int
    total_lines: int
    pages: list[PageStart] = Field(default_factory=list)
    """The pages or slides that `text` covers, if the document has any."""
    qualified_name: str | None = None
    """The full name of the definition that was asked for."""
    next_line: int | None = None
    """If the budget cut the text short, the line on which the rest begins."""
    next_start: int | None = None
    """Send this as `start` to get exactly the rest, even from the middle of a line."""


class Reference(Message):
    path: str
    line: int
    text: str
    """The line without its indentation; of a long one, the part around the name."""
    within: str | None
    """The innermost definition that holds the line."""
    kind: UseKind | None = None
    """For a use in a project. `text` is a comment, a string or a file that is not parsed."""
    resolves_to: str | None = None
    """The qualified name of the definition that a use refers to; null if only the name matches."""


class ReferencesReply(TextReply):
    definitions: list[Reference]
    uses: list[Reference]
    """The uses that the text lists."""
    definition_count: int
    use_count: int
    resolved_count: int = 0
    """How many of the uses are resolved. The others match by name only."""
    unrelated_count: int = 0
    """For a qualified name, the lines that are resolved to another definition."""
    omitted: int
    """Definitions and uses that the budget left out."""


class DocumentRank(Message):
    """A document's best passage in a search."""

    rank: int
    """Its rank among documents, from 1."""
    path: str
    source_id: str
    start_line: int
    end_line: int
    score: float
    signals: dict[str, float]
    """What each signal added to the score."""


Verdict = Literal[
    "absent", "pending", "skipped", "failed", "filtered", "no_match", "unranked", "ranked"
]


class WhyReply(TextReply):
    verdict: Verdict
    filters: list[str] = Field(default_factory=list)
    """The request's fields that leave the document out."""
    missing_words: list[str] = Field(default_factory=list)
    standing: DocumentRank | None = None
    outranked_by: list[DocumentRank] = Field(default_factory=list)
    """The first few documents above it."""
    hit: int | None = None
    """The document's position among the hits of the same search, from 1, if it is one of them."""
    duplicate_of: int | None = None
    """If it is not a hit itself, the position of the hit that lists it under `duplicates`."""
