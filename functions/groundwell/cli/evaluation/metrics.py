"""Recall and nDCG of one search, and their means. The benchmarks use these too."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from statistics import fmean

from groundwell.api.search import Hit
from groundwell.cli.evaluation.questions import Expected

Scores = dict[str, float]

DEPTH = 10
NDCG = f"ndcg@{DEPTH}"
_CHARACTER_BUDGETS = (2000, 8000)


def score(expected: Sequence[Expected], hits: Sequence[Hit]) -> Scores:
    """With spans, also the share of their characters among the first so many returned."""
    ranks = ranks_of(expected, hits)
    found = [rank for rank in ranks if rank is not None and rank <= DEPTH]
    ideal = range(1, min(len(expected), DEPTH) + 1)
    scores = {
        NDCG: sum(map(_gain, islice(_distinct(found), DEPTH))) / sum(map(_gain, ideal)),
        **{f"recall@{k}": sum(rank <= k for rank in found) / len(expected) for k in (1, 5, DEPTH)},
    }
    if wanted := sum(len(one.span) for one in expected):
        read = list(islice(_characters_wanted(expected, hits), max(_CHARACTER_BUDGETS)))
        scores |= {f"recall@{size}c": sum(read[:size]) / wanted for size in _CHARACTER_BUDGETS}
    return scores


def ranks_of(expected: Sequence[Expected], hits: Sequence[Hit]) -> list[int | None]:
    """A row ranks among rows, where it first appears. A span ranks with the first hit that
    overlaps it."""
    first_hits: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        first_hits.setdefault((hit.source, hit.source_id), hit)

    def rank_of(one: Expected) -> int | None:
        for rank, hit in enumerate(hits if one.span else first_hits.values(), start=1):
            overlaps = hit.start < one.span.stop and one.span.start < hit.end
            if one.is_row_of(hit) and (overlaps or not one.span):
                return rank
        return None

    return [rank_of(one) for one in expected]


def mean_scores(all_scores: Sequence[Scores]) -> Scores:
    """Each metric's mean over the searches that have it."""
    names = dict.fromkeys(name for scores in all_scores for name in scores)
    return {name: fmean(scores[name] for scores in all_scores if name in scores) for name in names}


def _distinct(ranks: list[int]) -> Iterator[int]:
    """Spans that one hit holds take consecutive ranks, so that a perfect search scores 1."""
    return accumulate(sorted(ranks), lambda earlier, rank: max(rank, earlier + 1))


def _gain(rank: int) -> float:
    return 1 / math.log2(rank + 1)


def _characters_wanted(expected: Sequence[Expected], hits: Sequence[Hit]) -> Iterator[int]:
    """For each character returned, how many spans hold it. Overlapping hits count once."""
    seen = set()
    for hit in hits:
        spans = [one.span for one in expected if one.is_row_of(hit)]
        for offset in range(hit.start, hit.end):
            if (place := (hit.source, hit.source_id, offset)) not in seen:
                seen.add(place)
                yield sum(offset in span for span in spans)
