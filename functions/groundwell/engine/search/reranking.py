"""Reorders a search's first hits with the configured reranker."""

from groundwell.api.search import Hit
from groundwell.engine.caller import Caller
from groundwell.engine.models.rerankers import reranker_for
from groundwell.engine.search.spending import charge_reranking
from groundwell.engine.store.search import Found
from groundwell.errors import GroundwellError
from groundwell.logs import stage


def rerank(found: Found, query: str, caller: Caller) -> Found:
    """If the reranker fails, the hits keep their order and `freshness` gives the reason."""
    settings = caller.settings
    first, rest = found.hits[: settings.rerank_depth], found.hits[settings.rerank_depth :]
    # Nothing is spent on a caller who gets no hits.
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
    # Each place keeps its `score`, so that scores still fall through the hits that follow these.
    reordered = [
        hit.model_copy(update={"score": displaced.score, "rerank_score": score})
        for (score, hit), displaced in zip(ranked, first, strict=True)
    ]
    return found.model_copy(update={"hits": reordered + rest})


def _labelled(hit: Hit) -> str:
    labels = dict.fromkeys(filter(None, (hit.path, hit.heading, hit.speaker)))
    return "\n".join([*labels, hit.text])
