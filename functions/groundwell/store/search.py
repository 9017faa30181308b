"""The search RPC."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from groundwell.api.base import Collection, Freshness
from groundwell.api.search import Hit
from groundwell.store.rpc import Rpc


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

    def as_hit(self) -> Hit:
        return Hit(
            path=self.path,
            source=self.source,
            source_id=self.source_id,
            source_type=self.source_type,
            heading=self.heading,
            date=self.document_date,
            text=self.content,
            start=self.start_offset,
            end=self.end_offset,
            start_line=self.start_line,
            end_line=self.end_line,
            score=self.score,
            language=self.language,
            page=self.page,
            speaker=self.speaker,
            time=self.seconds,
        )


class Ranking(BaseModel):
    chunks: list[RankedChunk]
    freshness: Freshness


def vector_literal(vector: list[float]) -> str:
    # Five digits are more than the half precision in which vectors are compared.
    return "[" + ",".join(f"{value:.5g}" for value in vector) + "]"


def rank_chunks(
    rpc: Rpc, collection: Collection, scope: str, question: Question, limit: int
) -> Ranking:
    return Ranking.model_validate(
        rpc.call(
            "groundwell_search",
            p_collection=collection,
            p_scope=scope,
            p_limit=limit,
            **question.as_arguments(),
        )
    )
