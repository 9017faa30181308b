"""Reorders a search's first hits with the configured reranker."""

from groundwell.api.search import Hit
from groundwell.engine.caller import Caller
from groundwell.engine.models.rerankers import reranker_for
from groundwell.engine.search.spending import charge_reranking
from groundwell.engine.store.search import Found
from groundwell.errors import GroundwellError
from groundwell.logs import stage


def rerank(found: Found, query: str, caller: Caller) -> Found:
    """Reorders the hits. If the reranker fails, they keep their order and `freshness` says why."""
    settings = caller.settings
    first, rest = found.hits[: settings.rerank_depth], found.hits[settings.rerank_depth :]
    # With no hits, skip the reranker and charge nothing to the caller's budget.
    if not first:
        return found
    try:
        with stage("rerank"):
            reranker, texts = reranker_for(settings), [_labelled(hit) for hit in first]
            charge_reranking(caller, query, texts)
            scores = reranker.score(query, texts)
    except GroundwellError as error:
        freshness = found.freshness.degraded_by(f"These hits were not reranked. {error}")
        return found.model_copy(update={"freshness": freshness})
    ranked = sorted(zip(scores, first, strict=True), key=lambda pair: -pair[0])
    # Each hit takes the `score` of the one that it displaces, so that scores still fall from these
    # hits to the ones that were not reranked.
    reordered = [
        hit.model_copy(update={"score": displaced.score, "rerank_score": score})
        for (score, hit), displaced in zip(ranked, first, strict=True)
    ]
    return found.model_copy(update={"hits": reordered + rest})


def _labelled(hit: Hit) -> str:
    labels = dict.fromkeys(filter(None, (hit.path, hit.heading, hit.speaker)))
    return "\n".join([*labels, hit.text])
