"""The search RPC."""

import base64
import json
import struct
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pgvector import HalfVector
from pydantic import BaseModel

from groundwell.api.base import Collection, Freshness
from groundwell.api.search import Hit
from groundwell.engine.store.rpc import Rpc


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
    """In half precision, in which vectors are stored and compared."""
    return HalfVector(vector).to_text()


def _packed(vector: list[float]) -> str:
    # For groundwell.read_vector. Only the direction counts, so it is scaled to use all 16 bits.
    scale = 32_767 / max(map(abs, vector))
    raw = struct.pack(f">{len(vector)}h", *(round(value * scale) for value in vector))
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def ask(rpc: Rpc, function: str, question: Question, **arguments: str | int | None) -> Any:
    """Call a search RPC on the replica if there is one that can answer, or else on the primary."""
    if rpc.replica:
        parameters = {name: str(value) for name, value in arguments.items() if value is not None}
        reply = rpc.replica.get(function, parameters | question.as_parameters())
        if reply is not None:
            return reply
        rpc.stay_on_primary()
    return rpc.call(function, **arguments, **question.as_arguments())


def rank_chunks(
    rpc: Rpc, collection: Collection, scope: str | None, question: Question, limit: int
) -> Ranking:
    return Ranking.model_validate(
        ask(
            rpc,
            "groundwell_search",
            question,
            p_collection=collection,
            p_scope=scope,
            p_limit=limit,
        )
    )
