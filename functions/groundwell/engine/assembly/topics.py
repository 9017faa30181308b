"""Searches for a recipe's topics, and for the request's own query."""

import functools
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import Any

from groundwell.api.base import Freshness
from groundwell.api.context import ContextRequest
from groundwell.api.filters import RowFilters
from groundwell.api.search import Hit, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.models.embedder import Vector
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.search.narrowing import narrow_rows
from groundwell.engine.search.paging import find_pages
from groundwell.engine.search.passages import passage_tokens_within
from groundwell.engine.search.search import search
from groundwell.engine.search.spending import charge_embedding
from groundwell.engine.store.recipes import RecipeRun, Topic
from groundwell.engine.store.scopes import index_status
from groundwell.engine.store.search import Question, Search
from groundwell.errors import GroundwellError
from groundwell.logs import stage
from groundwell.settings import Settings

QUERY_TOPIC = "query"

TopicHits = tuple[dict[str, list[Hit]], Freshness]
"""The hits of each topic, best first, and the freshness of the least fresh search."""

_DATE_FILTERS = {"date_from", "date_to", "prefer_recent"}
_PARALLEL_EMBEDDINGS = 8
_FEWEST_CANDIDATES = 5
_SHORT_PASSAGE_TOKENS = 100
_LONG_PASSAGE_TOKENS = 800


def search_query(caller: Caller, request: ContextRequest, query: str, room: int) -> TopicHits:
    """Search for the request's own query, when it names no recipe."""
    topic = Topic(name=QUERY_TOPIC, query=query)
    reply = search(caller, _search_request(caller, request, topic, 1, room))
    return {QUERY_TOPIC: reply.hits}, reply.freshness


def search_topics(
    caller: Caller,
    request: ContextRequest,
    run: RecipeRun,
    topics: Sequence[Topic],
    unwanted: Mapping[str, Sequence[str]],
    room: int,
) -> TopicHits:
    """Search for all topics in one RPC. A topic that duplicates leave short is searched again."""
    topics = [topic for topic in topics if _has_tables(topic, request)]
    if not topics:
        return {}, index_status(
            caller.rpc, "knowledge", request.scope, 1, request.row_filters
        ).freshness

    questions, degraded = _questions(caller, run, topics)
    left_out = {"except_rows": unwanted} if unwanted else {}
    searches = []
    for topic in topics:
        asked = _search_request(caller, request, topic, len(topics), room)
        question = replace(questions[topic.name], filters=_filters(topic, request) | left_out)
        searches.append(Search(asked, question, page_size=asked.limit, count=asked.limit))
    with stage("rank"):
        pages = find_pages(caller.rpc, searches)
    hits = {topic.name: page.hits for topic, page in zip(topics, pages, strict=True)}
    return hits, _least_fresh([page.freshness for page in pages]).degraded_by(degraded)


def _search_request(
    caller: Caller, request: ContextRequest, topic: Topic, topic_count: int, room: int
) -> SearchRequest:
    # Ask for enough hits to fill this topic's share with short passages, or the whole budget with
    # long ones.
    wanted = max(room // (topic_count * _SHORT_PASSAGE_TOKENS), room // _LONG_PASSAGE_TOKENS)
    limit = min(topic.limit or max(wanted, _FEWEST_CANDIDATES), caller.settings.max_limit)
    scope = request.model_dump(include={"project_id", "contract_id", "collection"})
    aim = passage_tokens_within(room, topic_count)
    return SearchRequest(
        **scope,
        **request.row_filters,
        query=topic.query,
        select=topic.select,
        limit=limit,
        passage_tokens=aim,
        # With `select`, do not collapse duplicates: rows with the same text can differ in those
        # columns.
        collapse=not request.select,
    )


def _has_tables(topic: Topic, request: ContextRequest) -> bool:
    return not (topic.sources and request.sources) or bool({*topic.sources} & {*request.sources})


def _filters(topic: Topic, request: ContextRequest) -> dict[str, Any]:
    own = topic.model_dump(include={*RowFilters.model_fields}, exclude_defaults=True)
    stored = topic.model_dump(include=_DATE_FILTERS, by_alias=False, exclude_defaults=True)
    stored |= {"source_type": topic.source_types} if topic.source_types else {}
    # Turn off typo correction, because a topic's query is written by a developer or from records.
    return narrow_rows(request.row_filters, own) | stored | {"typos": False}


def _questions(
    caller: Caller, run: RecipeRun, topics: Sequence[Topic]
) -> tuple[dict[str, Question], str | None]:
    """A question for each topic and, if some had to fall back on keywords, the reason."""
    # Skip embedding if the caller can see no rows, so that nothing is spent on them.
    model = run.scope.model if run.scope.reachable else None
    failures: list[GroundwellError] = []

    def question(topic: Topic) -> Question:
        if model is None or topic.query in run.embedded_queries:
            return Question(topic.query, None, model, {})
        is_fixed = not topic.is_template and topic.name != QUERY_TOPIC
        try:
            if not is_fixed:
                charge_embedding(caller, topic.query)
            vector = (_embed_once if is_fixed else _embed)(caller.settings, model, topic.query)
        except GroundwellError as error:
            failures.append(error)
            return Question(topic.query, None, None, {})
        return Question(topic.query, vector, model, {})

    with stage("embed"), ThreadPoolExecutor(_PARALLEL_EMBEDDINGS) as pool:
        running = {topic.name: pool.submit(copy_context().run, question, topic) for topic in topics}
    questions = {name: future.result() for name, future in running.items()}
    return questions, f"Topics were searched by keywords only. {failures[0]}" if failures else None


def _embed(settings: Settings, model: str, query: str) -> Vector:
    return embedder_for(model, settings).embed_query(query, "knowledge")


# Caches the vectors of topics' fixed queries, for use until knowledge-ingest has stored them.
_embed_once = functools.lru_cache(maxsize=256)(_embed)


def _least_fresh(seen: Sequence[Freshness]) -> Freshness:
    return Freshness(
        fresh=all(one.fresh for one in seen),
        pending=max(one.pending for one in seen),
        unembedded=max(one.unembedded for one in seen),
        failed=max(one.failed for one in seen),
        degraded=next((one.degraded for one in seen if one.degraded), None),
        capped=any(one.capped for one in seen),
    )
