"""Gemini's embedding models."""

from google.genai import types

from groundwell.api.base import Collection
from groundwell.engine.models.batching import RequestLimits
from groundwell.engine.models.embedder import Vector
from groundwell.engine.models.gemini.connection import client_for, time_limit, translated_errors
from groundwell.engine.models.hosted import HostedEmbedder
from groundwell.engine.models.spec import ModelSpec
from groundwell.settings import Settings

_PREFIXES = {
    None: "title: none | text: ",
    "code": "task: code retrieval | query: ",
    "knowledge": "task: search result | query: ",
}
_PREFIX_ROOM = 40


class GeminiEmbedder(HostedEmbedder):
    def __init__(self, model: ModelSpec, settings: Settings) -> None:
        # gemini-embedding-001 takes the task in a field. Later models take it as a prefix of the
        # text.
        self._takes_task_type = model.name.startswith("gemini-embedding-001")
        window = (2048 if self._takes_task_type else 8192) - _PREFIX_ROOM
        super().__init__(model, settings, RequestLimits(window, inputs=100, tokens=100_000))

    def _request(
        self, inputs: list[str], query_of: Collection | None, timeout: float
    ) -> list[Vector]:
        config = types.EmbedContentConfig(
            output_dimensionality=self._model.dimensions, http_options=time_limit(timeout)
        )
        if self._takes_task_type:
            config.task_type = "RETRIEVAL_QUERY" if query_of else "RETRIEVAL_DOCUMENT"
        prefix = "" if self._takes_task_type else _PREFIXES[query_of]
        # Wrap each text in its own Content, because the SDK merges a list of strings into one
        # vector.
        contents: list[types.ContentUnion] = [
            types.Content(parts=[types.Part(text=prefix + text)]) for text in inputs
        ]
        with translated_errors(self._model.name, self._settings, inputs):
            client = client_for(self._settings)
            reply = client.models.embed_content(
                model=self._model.name, contents=contents, config=config
            )
        return [embedding.values or [] for embedding in reply.embeddings or []]
