"""The requests' optional fields as keyword arguments, so that `Client` calls are type-checked."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal, TypedDict

from pydantic import JsonValue

from groundwell.api.agent import Pin, ToolResult
from groundwell.api.base import Collection
from groundwell.api.calls import Direction
from groundwell.api.conversation import JsonObject, ToolDeclaration, Turn
from groundwell.api.filters import EntityType
from groundwell.api.search import Mode


class ScopeKey(TypedDict, total=False):
    project_id: str | int
    contract_id: str | int


class ScopeOptions(ScopeKey, total=False):
    wait_ms: int


class BudgetOptions(ScopeOptions, total=False):
    budget: int


class ArchitectureOptions(BudgetOptions, total=False):
    path: str


class RowsOptions(ScopeOptions, total=False):
    scopes: Sequence[str | int] | Literal["all"]
    collection: Collection
    sources: Sequence[str]
    where: dict[str, Any]


class StatusOptions(RowsOptions, total=False):
    limit: int


class _RankingOptions(RowsOptions, total=False):
    limit: int
    offset: int
    mode: Mode
    prefix: bool
    typos: bool
    match: Literal["any", "all"]
    title_only: bool
    min_similarity: float
    rerank: bool
    select: Sequence[str]
    group_by: Literal["row"]
    collapse: bool
    highlight: bool
    passage_tokens: int
    language: str
    entity_type: EntityType
    source_type: str | list[str]
    date_from: date | datetime
    date_to: date | datetime
    prefer_recent: bool


class SearchOptions(_RankingOptions, total=False):
    path: str


class WhyOptions(_RankingOptions, total=False):
    path_filter: str
    span: tuple[int, int]
    source_id: str | int
    source: str


class DocumentOptions(BudgetOptions, RowsOptions, total=False):
    source_id: str | int
    source: str
    start_line: int
    end_line: int


class SourceOptions(DocumentOptions, total=False):
    qualified_name: str
    select: Sequence[str]
    start: int


class ReferencesOptions(BudgetOptions, total=False):
    path: str
    offset: int


class GrepOptions(ReferencesOptions, total=False):
    regex: bool
    ignore_case: bool
    context: int


class CallsOptions(BudgetOptions, total=False):
    direction: Direction
    depth: int
    path: str


class ContextOptions(BudgetOptions, RowsOptions, total=False):
    params: dict[str, JsonValue]
    query: str
    topics: list[str]
    select: Sequence[str]
    format: Literal["json", "markdown"]
    first_number: int


class AskOptions(RowsOptions, total=False):
    agent: str
    select: Sequence[str]
    min_similarity: float
    rerank: bool
    params: dict[str, JsonValue]
    pins: Sequence[Pin | JsonObject]
    history: Sequence[Turn | JsonObject]
    tools: Sequence[ToolDeclaration | JsonObject]
    tool_results: Sequence[ToolResult | JsonObject]
