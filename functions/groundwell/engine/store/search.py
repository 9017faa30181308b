"""The search RPC."""

import base64
import json
import struct
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import AliasPath, BaseModel, Field, JsonValue

from groundwell.api.base import Freshness
from groundwell.api.search import Hit, SearchReply, SearchRequest
from groundwell.engine.store.rpc import Rpc, vector_literal
from groundwell.engine.store.schema import check_schema_version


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
        """The same for a URL, which has little room and no null."""
        compact: dict[str, Any] = self.as_arguments() | {
            "p_embedding": self.embedding and _packed(self.embedding),
            "p_filters": json.dumps(self.filters) if self.filters else None,
        }
        return {name: value for name, value in compact.items() if value is not None}


class RankedChunk(BaseModel):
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
        )


class Found(SearchReply):
    model: str | None
    """The embedding model that was serving."""


class SelectedRow(BaseModel):
    source: str
    source_id: str
    row: dict[str, JsonValue]


class MatchingWords(BaseModel):
    words: list[str]
    fragments: list[str]
    """Of scripts without spaces, so they match inside a longer run."""


class Extras(BaseModel):
    """What `select` and `highlight` asked for."""

    rows: list[SelectedRow] = []
    matching: MatchingWords | None = None


class RpcReply(Extras):
    """What both search RPCs return."""

    freshness: Freshness
    model: str | None = Field(validation_alias=AliasPath("collection", "model"))

    def with_hits(self, hits: list[Hit]) -> Found:
        return Found(hits=hits, freshness=self.freshness, model=self.model)


class Ranking(RpcReply):
    chunks: list[RankedChunk]


def _packed(vector: list[float]) -> str:
    # For groundwell.read_vector. Only the direction counts, so it is scaled to use all 16 bits.
    scale = 32_767 / max(map(abs, vector))
    raw = struct.pack(f">{len(vector)}h", *(round(value * scale) for value in vector))
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def ask(
    rpc: Rpc, function: str, request: SearchRequest, question: Question, **arguments: Any
) -> Any:
    """Call a search RPC on the replica if there is one that can answer, or else on the primary."""
    arguments |= {"p_scope": request.scope, "p_extras": request.extras or None}
    reply = None
    if rpc.replica:
        parameters = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in arguments.items()
            if value is not None
        }
        reply = rpc.replica.get(function, parameters | question.as_parameters())
    if reply is None:
        rpc.stay_on_primary()
        reply = rpc.call(function, **arguments, **question.as_arguments())
    check_schema_version(reply["collection"])
    return reply


def rank_chunks(rpc: Rpc, request: SearchRequest, question: Question, limit: int) -> Ranking:
    return Ranking.model_validate(
        ask(
            rpc,
            "groundwell_search",
            request,
            question,
            p_collection=request.collection,
            p_limit=limit,
        )
    )
