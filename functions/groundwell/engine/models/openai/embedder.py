"""Embedding models on OpenAI and on compatible servers."""

import openai
from pydantic import BaseModel

from groundwell.api.base import Collection
from groundwell.engine.models.batching import RequestLimits
from groundwell.engine.models.embedder import Vector
from groundwell.engine.models.hosted import HostedEmbedder
from groundwell.engine.models.openai.connection import (
    client_for,
    failures_of,
    time_limit,
    translated_errors,
)
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings

# Stay well under the API's cap of 300,000 tokens a request, because our count is an estimate.
_OPENAI_LIMITS = RequestLimits(window_bytes=8191, inputs=2048, tokens=250_000)
# Use smaller limits for compatible servers, which are slower and may truncate input silently.
_COMPATIBLE_LIMITS = RequestLimits(window_bytes=2040, inputs=32, tokens=16_000)


class _Embedding(BaseModel):
    index: int
    embedding: list[float]


class _Reply(BaseModel):
    data: list[_Embedding]


class OpenAIEmbedder(HostedEmbedder):
    def __init__(self, model: ModelSpec, settings: Settings) -> None:
        # Strip a gateway's prefix, as in `openai/text-…`, to recognise OpenAI's own models.
        name = model.name.rpartition("/")[2]
        self._takes_dimensions = name.startswith("text-embedding-3")
        is_openai = self._takes_dimensions or name.startswith("text-embedding-ada")
        super().__init__(model, settings, _OPENAI_LIMITS if is_openai else _COMPATIBLE_LIMITS)

    def _request(
        self, inputs: list[str], query_of: Collection | None, timeout: float
    ) -> list[Vector]:
        with translated_errors(self._model.name, self._settings, inputs):
            # Parse the raw response here. The SDK's parsing checks no types, and is slow on so many
            # floats.
            response = client_for(self._settings).embeddings.with_raw_response.create(
                model=self._model.name,
                input=inputs,
                encoding_format="float",
                dimensions=self._model.dimensions if self._takes_dimensions else openai.omit,
                timeout=time_limit(timeout),
            )
            data = _Reply.model_validate_json(response.http_response.content).data
        data.sort(key=lambda item: item.index)
        if [item.index for item in data] != list(range(len(data))):
            raise failures_of(self._settings).malformed()
        return [item.embedding for item in data]
