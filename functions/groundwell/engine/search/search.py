"""Search, as the caller."""

from groundwell.api.search import SearchReply, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.search.known_scopes import forget_scope, recall_scope, remember_scope
from groundwell.engine.search.paging import find_pages
from groundwell.engine.search.question import check_search, prepare_question
from groundwell.engine.search.reranking import rerank
from groundwell.engine.store.scopes import ScopeInfo, describe_scope
from groundwell.engine.store.search import Found, Question, Search
from groundwell.errors import GroundwellError, InvalidRequestError
from groundwell.logs import stage


def search(caller: Caller, request: SearchRequest) -> SearchReply:
    check_search(caller, request)
    wait_for_writes(caller, request, vectors=request.mode != "keyword")
    found = _search_in_one_call(caller, request) or _search(caller, request, None)
    remember_scope(caller, request, found.model, has_hits=bool(found.hits))
    return SearchReply(hits=found.hits, freshness=found.freshness)


def _search_in_one_call(caller: Caller, request: SearchRequest) -> Found | None:
    """Searches with the cached model. None if no model is cached, or if it no longer serves."""
    if request.mode == "keyword" or (scope := recall_scope(caller, request)) is None:
        return None
    try:
        found = _search(caller, request, scope)
    except GroundwellError as error:
        forget_scope(caller, request)
        # If the model has changed, the database refused the old one's vector. Search afresh.
        if isinstance(error, InvalidRequestError) and scope.model != _serving(caller, request):
            return None
        raise
    return found if found.model == scope.model else None


def _serving(caller: Caller, request: SearchRequest) -> str | None:
    return describe_scope(caller.rpc, request.collection, request.scope, request.row_filters).model


def _search(caller: Caller, request: SearchRequest, scope: ScopeInfo | None) -> Found:
    question, degraded = prepare_question(caller, request, scope)
    found = find_hits(caller, request, question)
    found.freshness = found.freshness.degraded_by(degraded)
    return found


def find_hits(caller: Caller, request: SearchRequest, question: Question) -> Found:
    """Search with a question that is ready, such as one whose vector was stored."""
    asked = plan_search(caller, request, question)
    with stage("rank"):
        [found] = find_pages(caller.rpc, [asked], 0 if request.rerank else request.offset)
    if request.rerank:
        found = rerank(found, request.query, caller)
        found.hits = found.hits[request.offset :][: request.limit]
    return found


def plan_search(caller: Caller, request: SearchRequest, question: Question) -> Search:
    """Sizes the search. With reranking, it covers all that the reranker reads, for any page."""
    page_size = max(request.limit, caller.settings.rerank_depth if request.rerank else 0)
    return Search(request, question, page_size, max(page_size, request.offset + request.limit))
