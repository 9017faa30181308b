"""`assemble-context/search`."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from groundwell.api.base import Count, Freshness, Message, Request, Text, is_none
from groundwell.api.filters import Filters, RowsRequest, Select

Mode = Literal["hybrid", "keyword", "vector"]


class Shaping(Request):
    """What a search returns, and in what form."""

    limit: Count = 10
    """The most hits."""
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """How many hits to pass over. Pages with the same `limit` are in one stable order."""
    mode: Mode = "hybrid"
    """What the ranking uses."""
    prefix: bool = False
    """The query's last word may be unfinished, as in a search box that answers while one types."""
    typos: bool = True
    """Let a word that finds nothing match its near spellings."""
    match: Literal["any", "all"] = "any"
    """With `all`, a row must hold every word of the query, in any part of it."""
    title_only: bool = False
    """Match the query's words in titles alone."""
    min_similarity: Annotated[float, Field(ge=-1, le=1)] | None = None
    """Drop hits that match no word and whose cosine similarity is below this."""
    rerank: bool = False
    """Reorder the first hits with the configured reranker, which takes longer."""
    select: Select | None = None
    """Columns to return as each hit's `row`, such as `price` or `companies.name`."""
    group_by: Literal["row"] | None = None
    """Give one hit for each row."""
    collapse: bool = True
    """Show rows that repeat a passage word for word as one hit. `groupBy` and `select` keep them
    apart."""
    highlight: bool = False
    """Give each hit the ranges of its text and title that match the query's words."""
    passage_tokens: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Grow each knowledge passage towards this size, and start it with the sentences before it.
    Without this, a passage goes only as far as the text matches."""


class SearchRequest(Filters, Shaping, RowsRequest):
    query: Text

    @property
    def filters(self) -> dict[str, Any]:
        """The request's filters, as the SQL functions take them in `p_filters`."""
        return self.row_filters | self._as_sql_filters(
            *Filters.model_fields,
            "prefix",
            "typos",
            "match",
            "title_only",
            "group_by",
            "min_similarity",
        )

    @property
    def extras(self) -> dict[str, Any]:
        """`select` and `highlight`, as the search RPCs take them in `p_extras`."""
        return self._as_sql_filters("select", "highlight")

    @property
    def collapses(self) -> bool:
        return self.collapse and self.group_by is None and self.select is None


class Duplicate(Message):
    path: str
    source: str
    source_id: str


class Neighbour(Message):
    """A message next to a hit, in the same thread and table."""

    source_id: str
    speaker: str | None
    date: datetime | None
    text: str
    """Of a long message, only the end that is nearest to the hit."""


class Hit(Message):
    path: str
    """The row's title column."""
    source: str
    """The table."""
    source_id: str
    scope: str | None = None
    """The row's scope key; null in an unscoped table."""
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
    similarity: float | None = None
    """The cosine between the query and the best-matching part of `text`, if both have vectors."""
    rerank_score: float | None = Field(default=None, exclude_if=is_none)
    """With `rerank`: the reranker's own score, on the hits that it read."""
    language: str | None = None
    page: int | None = None
    speaker: str | None = None
    """Who is speaking in a transcript, or a message's author."""
    time: float | None = None
    """Seconds from the start of a recording."""
    table_header: str | None = None
    """The header row, when the text starts partway through a table."""
    duplicates: list[Duplicate] = []  # noqa: RUF012
    """Other rows whose passage only repeats this one, and so are not hits themselves."""
    before: list[Neighbour] | None = Field(default=None, exclude_if=is_none)
    """For a message with neighbours: up to two earlier ones, oldest first."""
    after: list[Neighbour] | None = Field(default=None, exclude_if=is_none)
    """Likewise, up to two later messages. Both hold only messages that the search could return."""
    row: dict[str, JsonValue] | None = Field(default=None, exclude_if=is_none)
    """With `select`: those of the columns that the row's table has, as they are now."""
    highlights: list[tuple[int, int]] | None = Field(default=None, exclude_if=is_none)
    """With `highlight`: `[start, end]` pairs, counted in code points of `text`."""
    path_highlights: list[tuple[int, int]] | None = Field(default=None, exclude_if=is_none)
    """With `highlight`: `[start, end]` pairs, counted in code points of `path`."""

    @property
    def table_if_untitled(self) -> str | None:
        """The table's name if the row has no title.

        Its path is then a bare key, which says too little.
        """
        return self.source if self.path == self.source_id else None


class SearchReply(Message):
    hits: list[Hit]
    freshness: Freshness
