"""`assemble-context/rows` and `/tables`: live rows, filtered, sorted and counted."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from groundwell.api.base import AnyText, Freshness, Message, Request, Text
from groundwell.api.filters import RowsRequest, Select

ColumnUse = Literal["title", "date", "content", "key", "scope", "type", "thread", "author"]
_Amount = Annotated[int, Field(ge=0, lt=2**31)]


class TablesRequest(RowsRequest):
    select: Select | None = None
    """Columns to look for in each table, such as `companies.name`."""


class Column(Message):
    name: str
    type: str
    """The column's type, as PostgreSQL names it."""
    use: ColumnUse | None = None
    """The column's role in the table's watch, if it has one."""


class Table(Message):
    source: str
    columns: list[Column]
    """The table's own columns that the caller may name in `where` and `select`."""
    named: list[Column]
    """The columns of the request's `select` that this table has, also through a foreign key."""


class TablesReply(Message):
    tables: list[Table]


class Order(Request):
    column: Text
    descending: bool = False


class PageRequest(RowsRequest):
    """The query and options of `match_rows`."""

    query: AnyText = ""
    """Words that a row must hold. Without any, the live rows that pass `where` are listed."""
    prefix: bool = True
    typos: bool = True
    select: Select | None = None
    order_by: list[Order] = Field(default_factory=list)
    facets: list[Text] = Field(default_factory=list)
    """Columns to count and, if they hold numbers, to add up."""
    facet_limit: _Amount = 100
    """The most values to list for each facet."""
    limit: _Amount = 10
    offset: _Amount = 0

    @model_validator(mode="after")
    def _reads_knowledge(self) -> Self:
        if self.collection == "code":
            raise ValueError("rows are of the knowledge collection: give no projectId")
        return self


class RowHit(Message):
    source: str
    source_id: str
    scope: str | None
    title: str
    snippet: str
    """A short piece of the row's text. Empty if the row has changed since it was indexed."""
    row: dict[str, JsonValue]


class FacetValue(Message):
    value: JsonValue
    count: int


class Facet(Message):
    values: list[FacetValue]
    """The column's values with their counts, the commonest first."""
    more: int
    """How many other values there are."""
    min: JsonValue = None
    max: JsonValue = None
    sum: JsonValue = None


class PageReply(Message):
    hits: list[RowHit]
    total: int
    total_is_exact: bool
    """If false, `total` and `facets` count only some of the matching rows."""
    facets: dict[str, Facet]
    freshness: Freshness
