"""`assemble-context/search`."""

from datetime import datetime
from typing import Any, Literal

from groundwell.api.base import Count, Freshness, Message, Text
from groundwell.api.filters import EntityType as EntityType
from groundwell.api.filters import Filters, RowsRequest

Mode = Literal["hybrid", "keyword", "vector"]


class SearchRequest(Filters, RowsRequest):
    query: Text
    limit: Count = 10
    """The most hits."""
    mode: Mode = "hybrid"
    """What the ranking uses."""

    @property
    def filters(self) -> dict[str, Any]:
        """As the SQL functions take them in `p_filters`."""
        return self.row_filters | self._as_sql_filters(*Filters.model_fields)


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
