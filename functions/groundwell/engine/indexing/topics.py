"""Embeds the fixed queries of recipes, so that no request has to."""

from groundwell.api.base import Collection
from groundwell.engine.indexing.progress import Deadline
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.topic_queue import claim_topics, store_topic_vector
from groundwell.errors import GroundwellError
from groundwell.logs import log_event
from groundwell.settings import Settings


class TopicEmbedder:
    def __init__(self, rpc: Rpc, collection: Collection, settings: Settings) -> None:
        self._rpc = rpc
        self._settings = settings
        self._done = collection != "knowledge"

    def embed_once(self, deadline: Deadline) -> None:
        """Embeds the queries, at most once in a run. Until that works, each request embeds them."""
        if self._done or (topics := claim_topics(self._rpc)) is None:
            return
        self._done = True
        try:
            for model, query in topics:
                if deadline.passed:
                    return
                vector = embedder_for(model, self._settings).embed_query(query, "knowledge")
                store_topic_vector(self._rpc, model, query, vector)
        except GroundwellError as error:
            log_event("topics_postponed", code=error.code)
