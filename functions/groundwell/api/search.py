"""`assemble-context/search`."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from groundwell.api.base import Count, Freshness, Message, ScopedRequest, Text

EntityType = Literal["module", "class", "function", "method"]
Mode = Literal["hybrid", "keyword", "vector"]


class SearchRequest(ScopedRequest):
    query: Text
    limit: Count = 10
    mode: Mode = "hybrid"
    path: Text | None = Field(default=None, max_length=1000)
    """A glob such as `src/**/*.ts`. Without a slash it matches a name in any folder."""
    language: Text | None = None
    """Code in this language only, such as `python`."""
    entity_type: EntityType | None = None
    """Only code that defines this kind of entity."""
    source_type: Text | list[Text] | None = None
    """Only documents of this type, or of these."""
    date_from: date | datetime | None = None
    """Only documents dated then or later. Without an offset, UTC is meant."""
    date_to: date | datetime | None = None
    """Only documents dated then or earlier; a date includes its whole day."""
    prefer_recent: bool = False
    """Rank newer documents higher."""


class Duplicate(Message):
    path: str
    source: str
    source_id: str


class Hit(Message):
    path: str
    """The row's title column."""
    source: str
    """The table."""
    source_id: str
    source_type: str | None
    heading: str | None
    """The section's heading path, or the enclosing definition."""
    date: datetime | None
    text: str
    """Exactly the document's text from `start` to `end`, counted in code points."""
    start: int
    end: int
    start_line: int
    end_line: int
    score: float
    """Orders the hits of one search; it does not compare across searches."""
    language: str | None = None
    page: int | None = None
    speaker: str | None = None
    time: float | None = None
    """Seconds from the start of a recording."""
    table_header: str | None = None
    """The header row, when the text starts partway through a table."""
    duplicates: list[Duplicate] = []  # noqa: RUF012
    """Other rows that hold nearly the same passage, and so are not hits themselves."""


class SearchReply(Message):
    hits: list[Hit]
    freshness: Freshness
