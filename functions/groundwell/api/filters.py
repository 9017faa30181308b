"""The search filters. Requests, tools, the command line and `why` all take them from here.

A field's name is also its key in the `p_filters` argument of the SQL functions.
"""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import to_jsonable_python

from groundwell.api.base import BaseScopeRequest, Collection, Jsonb, Key, Text
from groundwell.api.descriptions import describe_properties

EntityType = Literal["module", "class", "function", "method"]
# Convert the filter to JSON first, so that Python callers can pass dates, UUIDs and tuples.
Where = Annotated[Jsonb, BeforeValidator(lambda value: to_jsonable_python(value, fallback=str))]
Select = Annotated[list[Text], Field(min_length=1, max_length=100)]


class _FilterGroup(BaseModel):
    model_config = ConfigDict(json_schema_extra=describe_properties, defer_build=True)


class RowFilters(_FilterGroup):
    """Filters that are evaluated on the app's live rows, with the caller's rights."""

    sources: Annotated[list[Text], Field(min_length=1, max_length=100)] | None = None
    """Only these tables, such as `public.deals`."""
    where: Where | None = None
    """A condition on the row's own columns, such as `{"stage": "won", "amount": {"gt": 500}}`.
    Operators: eq, neq, gt, gte, lt, lte, in, contains. Combine with and, or, not."""


class PathFilter(_FilterGroup):
    path: Text | None = Field(default=None, max_length=1000)
    """Only paths that match this glob, such as `src/**/*.ts`. Without a slash it matches a name in
    any folder."""


class CodeFilters(PathFilter):
    """The filters of the tool `search_codebase`."""

    language: Text | None = None
    """Only code in this language, such as `python`."""
    entity_type: EntityType | None = None
    """Only code that defines this kind of entity."""


class KnowledgeFilters(RowFilters, PathFilter):
    """The filters of the tool `search_knowledge`."""

    source_type: Text | list[Text] | None = None
    """Only documents of this type."""
    date_from: date | datetime | None = None
    """Only documents dated then or later, such as 2026-03-31. A time without an offset is UTC."""
    date_to: date | datetime | None = None
    """Only documents dated then or earlier; a date includes its whole day."""
    prefer_recent: bool = False
    """Rank newer documents higher."""


class Filters(KnowledgeFilters, CodeFilters):
    """Every filter of a search."""


class RowsRequest(RowFilters, BaseScopeRequest):
    """A request about the rows of one scope, of several or of all."""

    scopes: Annotated[list[Key], Field(min_length=1, max_length=1000)] | Literal["all"] | None = (
        None
    )
    """Several scopes' keys, or `all`, in place of `projectId` or `contractId`. With none of the
    three, a user searches all that they can see, and the service key only unscoped tables."""
    collection: Collection = "knowledge"
    """Which index to use. `projectId` implies `code`, and `contractId` implies `knowledge`."""

    @model_validator(mode="after")
    def _names_scopes_once(self) -> Self:
        self._check_scope(scopes=self.scopes)
        if self.scope is not None:
            implied = self._implied_collection
            if self.collection != implied and "collection" in self.model_fields_set:
                raise ValueError("projectId is for code, and contractId for knowledge")
            self.collection = implied
        return self

    @property
    def row_filters(self) -> dict[str, Any]:
        return self._as_sql_filters("scopes", *RowFilters.model_fields)

    def _as_sql_filters(self, *names: str) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=False, include={*names}, exclude_defaults=True)
