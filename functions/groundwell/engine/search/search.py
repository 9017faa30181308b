"""Search, as the caller."""

from groundwell.api.search import SearchReply, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.search.passages import find_passages
from groundwell.engine.search.question import check_search, prepare_question
from groundwell.engine.store.search import Question, rank_chunks
from groundwell.logs import stage


def search(caller: Caller, request: SearchRequest) -> SearchReply:
    check_search(caller, request)
    wait_for_writes(caller, request, vectors=request.mode != "keyword")
    question, degraded = prepare_question(caller, request)
    reply = find_hits(caller, request, question)
    return SearchReply(hits=reply.hits, freshness=reply.freshness.degraded_by(degraded))


def find_hits(caller: Caller, request: SearchRequest, question: Question) -> SearchReply:
    """Search with a question that is ready, such as one whose vector was stored."""
    with stage("rank"):
        if request.collection == "knowledge":
            return find_passages(caller, request.scope, question, request.limit)
        ranking = rank_chunks(
            caller.rpc, request.collection, request.scope, question, request.limit
        )
    return SearchReply(
        hits=[chunk.as_hit() for chunk in ranking.chunks], freshness=ranking.freshness
    )
