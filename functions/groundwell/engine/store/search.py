"""The search RPC."""

import base64
import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import AliasPath, BaseModel, Field, JsonValue

from groundwell.api.base import Freshness
from groundwell.api.search import Duplicate, Hit, Neighbour, SearchReply, SearchRequest
from groundwell.engine.store.rpc import Rpc, vector_literal
from groundwell.engine.store.schema import check_schema_version
from groundwell.text.chunking.pieces import Turn

Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class Question:
    """Words, a vector, or both; `model` is the one that made the vector."""

    words: str | None
    embedding: list[float] | None
    model: str | None
    filters: dict[str, Any]

    def as_arguments(self) -> dict[str, Any]:
        return {
            "p_query": self.words,
            "p_embedding": self.embedding and vector_literal(self.embedding),
            "p_model": self.model,
            "p_filters": self.filters,
        }

    def as_parameters(self) -> dict[str, str]:
        """The arguments as URL parameters: the vector is packed to save room, and nulls are left
        out.
        """
        compact: dict[str, Any] = self.as_arguments() | {
            "p_embedding": self.embedding and _packed(self.embedding),
            "p_filters": json.dumps(self.filters) if self.filters else None,
        }
        return {name: value for name, value in compact.items() if value is not None}


@dataclass(frozen=True)
class Search:
    """One call of the search RPC."""

    request: SearchRequest
    question: Question
    page_size: int
    """The request's `limit`.

    It affects the order of hits, so it must be the same for every page.
    """
    count: int
    """How many hits to return, counted from the first and not from the offset."""

    @property
    def options(self) -> dict[str, Any]:
        extras = self.request.extras or None
        return {"p_limit": self.page_size, "p_count": self.count, "p_extras": extras}

    def as_parameters(self) -> dict[str, str]:
        given = {name: json.dumps(value) for name, value in self.options.items() if value}
        return self.question.as_parameters() | given


class Window(BaseModel):
    """A chunk of code, or a piece of a document from which passages are built."""

    document: int
    """A number that identifies its document within this reply."""
    place: int | None
    """This chunk's rank among the matches. None if it was sent only as a match's neighbour."""
    windows_before: int
    """How many chunks come before this one in its section."""
    context: str
    turns: list[Turn] | None = None
    relevance: float
    """The part of `score` for this chunk's own match. It decides whether it joins a passage."""
    path: str
    source: str
    source_id: str
    source_type: str | None
    heading: str | None
    document_date: datetime | None
    content: str
    ordinal: int
    start_offset: int
    end_offset: int
    start_line: int
    end_line: int
    language: str | None
    page: int | None
    speaker: str | None
    seconds: float | None
    score: float
    scope: str | None
    similarity: float | None

    def as_duplicate(self) -> Duplicate:
        return Duplicate(path=self.path, source=self.source, source_id=self.source_id)

    def as_hit(self) -> Hit:
        return Hit(
            path=self.path,
            source=self.source,
            source_id=self.source_id,
            scope=self.scope,
            source_type=self.source_type,
            heading=self.heading,
            date=self.document_date,
            text=self.content,
            start=self.start_offset,
            end=self.end_offset,
            start_line=self.start_line,
            end_line=self.end_line,
            score=self.score,
            similarity=self.similarity,
            language=self.language,
            page=self.page,
            speaker=self.speaker,
            time=self.seconds,
            duplicates=[],
        )


class Found(SearchReply):
    model: str | None
    """The embedding model that was serving."""


class SelectedRow(BaseModel):
    source: str
    source_id: str
    row: dict[str, JsonValue]


class Exchange(BaseModel):
    """The messages before and after a matching message."""

    document: int
    before: list[Neighbour]
    after: list[Neighbour]


class Ranking(BaseModel):
    freshness: Freshness
    model: str | None = Field(validation_alias=AliasPath("collection", "model"))
    chunks: list[Window]
    """The matches and their neighbours, grouped by document and in the order of its text."""
    exchanges: list[Exchange]
    more: bool
    """Whether asking for more hits could find more."""
    rows: list[SelectedRow] = []
    highlights: list[Spans] | None
    """Each chunk's highlights, if the request asked for them."""
    path_highlights: list[Spans] | None


def _packed(vector: list[float]) -> str:
    # Encode the vector as 16-bit integers in base64, for groundwell.read_vector. Only its direction
    # matters, so it is scaled to use the whole range.
    scale = 32_767 / max(map(abs, vector))
    raw = struct.pack(f">{len(vector)}h", *(round(value * scale) for value in vector))
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def rank_chunks(rpc: Rpc, searches: Sequence[Search]) -> list[Ranking]:
    """Run searches of one scope in one call, on the replica if there is one that can answer.

    A question with a model and no embedding uses the stored vector of a recipe's topic.
    """
    first = searches[0]
    arguments: dict[str, Any]
    is_plain = len(searches) == 1 and bool(first.question.embedding or not first.question.model)
    if is_plain:
        function = "groundwell_search"
        arguments = {"p_collection": first.request.collection}
    else:
        function = "groundwell_search_topics"
        arguments = {"p_questions": [search.as_parameters() for search in searches]}
    if scope := first.request.scope:
        arguments["p_scope"] = scope
    reply = None
    if rpc.replica:
        parameters = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in arguments.items()
        }
        reply = rpc.replica.get(function, parameters | (first.as_parameters() if is_plain else {}))
    if reply is None:
        rpc.stay_on_primary()
        if is_plain:
            arguments |= first.question.as_arguments() | first.options
        reply = rpc.call(function, **arguments)
    replies = [reply] if is_plain else reply["searches"]
    check_schema_version(replies[0]["collection"])
    return [Ranking.model_validate(each) for each in replies]
