"""Searches for a recipe's topics, and for the request's own query."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace

from groundwell.api.base import Freshness
from groundwell.api.context import ContextRequest
from groundwell.api.search import Hit, SearchReply, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.models.embedder import Vector
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.search.question import prepare_question
from groundwell.engine.search.search import find_hits
from groundwell.engine.store.recipes import Topic, topic_vectors
from groundwell.engine.store.scopes import describe_scope, index_status
from groundwell.engine.store.search import Question
from groundwell.errors import GroundwellError
from groundwell.settings import Settings

QUERY_TOPIC = "query"

# Each search holds one of the API's database connections.
_PARALLEL_SEARCHES = 4
_FEWEST_CANDIDATES = 5
_SHORT_PASSAGE_TOKENS = 100
_LONG_PASSAGE_TOKENS = 800


def search_topics(
    caller: Caller,
    request: ContextRequest,
    topics: Sequence[Topic],
    unwanted: Mapping[str, Sequence[str]],
    room: int,
) -> tuple[dict[str, list[Hit]], Freshness]:
    """The hits of each topic, best first, and the freshness of the least fresh search."""
    count = len(topics) + (request.query is not None)
    if not count:
        return {}, index_status(caller.rpc, request.collection, request.scope, 1).freshness

    # Enough to fill a topic's share with short passages, or all the room with long ones.
    wanted = max(room // (count * _SHORT_PASSAGE_TOKENS), room // _LONG_PASSAGE_TOKENS)
    limit = min(max(wanted, _FEWEST_CANDIDATES), caller.settings.max_limit)

    scope = request.model_dump(include={"project_id", "contract_id"})
    # Beside a ready question, only its scope and limit are read.
    asked = SearchRequest(**scope, query=request.query or topics[0].query, limit=limit)

    questions: dict[str, Question] = {}
    degraded = None
    if request.query is not None:
        questions[QUERY_TOPIC], degraded = prepare_question(caller, asked)
    if request.recipe and topics:
        fixed, reason = _questions(caller, request.recipe, request.scope, topics)
        questions, degraded = questions | fixed, degraded or reason

    def ask(question: Question) -> SearchReply:
        filters = question.filters | ({"except_rows": unwanted} if unwanted else {})
        return find_hits(caller, asked, replace(question, filters=filters))

    with ThreadPoolExecutor(_PARALLEL_SEARCHES) as pool:
        running = {name: pool.submit(copy_context().run, ask, q) for name, q in questions.items()}
        replies = {name: future.result() for name, future in running.items()}
    found = {name: reply.hits for name, reply in replies.items()}
    return found, _least_fresh(replies.values()).degraded_by(degraded)


def _questions(
    caller: Caller, recipe: str, scope_key: str, topics: Sequence[Topic]
) -> tuple[dict[str, Question], str | None]:
    """A question for each topic and, if some had to fall back on keywords, the reason."""
    scope = describe_scope(caller.rpc, "knowledge", scope_key)
    vectors: dict[str, Vector] = {}
    degraded = None
    # Nothing is spent on a caller who would get no hits.
    if scope.model and scope.reachable:
        vectors = topic_vectors(caller.rpc, recipe, scope.model)
        try:
            for topic in topics:
                if topic.query not in vectors:
                    vectors[topic.query] = _embed(caller.settings, scope.model, topic.query)
        except GroundwellError as error:
            degraded = f"Topics were searched by keywords only. {error}"
    questions = {
        topic.name: Question(
            topic.query,
            vectors.get(topic.query),
            scope.model if topic.query in vectors else None,
            {"source_type": topic.source_types} if topic.source_types else {},
        )
        for topic in topics
    }
    return questions, degraded


@functools.lru_cache(maxsize=256)
def _embed(settings: Settings, model: str, query: str) -> Vector:
    """For the time until knowledge-ingest has stored the vector."""
    return embedder_for(model, settings).embed_query(query, "knowledge")


def _least_fresh(replies: Iterable[SearchReply]) -> Freshness:
    seen = [reply.freshness for reply in replies]
    return Freshness(
        fresh=all(one.fresh for one in seen),
        pending=max(one.pending for one in seen),
        unembedded=max(one.unembedded for one in seen),
        failed=max(one.failed for one in seen),
        degraded=next((one.degraded for one in seen if one.degraded), None),
    )
