"""Turns a search request into what the database is asked."""

from groundwell.api.search import SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.search.spending import charge_embedding
from groundwell.engine.store.scopes import ScopeInfo, describe_scope
from groundwell.engine.store.search import Question
from groundwell.errors import GroundwellError, InvalidRequestError
from groundwell.logs import stage

KEYWORDS_ONLY = "This search used keywords only."


def check_search(caller: Caller, request: SearchRequest) -> None:
    caller.settings.enforce("max_query_characters", len(request.query), "The query's length")
    caller.settings.enforce("max_limit", request.limit, "limit")
    caller.settings.enforce("max_offset", request.offset, "offset")
    if request.entity_type and request.collection != "code":
        raise InvalidRequestError("entityType applies to code.", "Drop it, or give a projectId.")


def prepare_question(
    caller: Caller, request: SearchRequest, scope: ScopeInfo | None = None
) -> tuple[Question, str | None]:
    """The question and, if it had to fall back on keywords, the reason."""
    filters = request.filters
    by_keywords = Question(request.query, None, None, filters)
    if request.mode == "keyword":
        return by_keywords, None
    scope = scope or describe_scope(
        caller.rpc, request.collection, request.scope, request.row_filters
    )
    # Skip the paid embedding if the caller can see no row of the scope, since there will be no
    # hits.
    if not scope.reachable:
        return by_keywords, None
    if scope.model is None:
        no_model = "No embedding model is set, so this search used keywords."
        return by_keywords, no_model if request.mode == "vector" else None
    try:
        charge_embedding(caller, request.query)
        with stage("embed"):
            embedder = embedder_for(scope.model, caller.settings)
            embedding = embedder.embed_query(request.query, request.collection)
    except GroundwellError as error:
        return by_keywords, f"{KEYWORDS_ONLY} {error}"
    words = None if request.mode == "vector" else request.query
    return Question(words, embedding, scope.model, filters), None
