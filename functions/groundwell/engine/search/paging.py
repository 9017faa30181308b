"""Pages in a stable order.

A search for more hits considers more candidates, and may order the first ones differently. So the
order is built in tiers whose sizes depend only on `limit`: the first page, then what a search for
four times as many adds, and so on. Every page is a slice of that one list.
"""

from collections import defaultdict
from collections.abc import Callable

from groundwell.api.search import Hit, SearchRequest
from groundwell.engine.store.search import Found

_TIER_GROWTH = 4


def find_through_page(
    request: SearchRequest, find: Callable[[int], Found], max_offset: int, at_least: int = 0
) -> Found:
    """The list as far as the end of the requested page, or further. `find` gives the best hits, up
    to a number. The first tier has `at_least` hits."""
    size, end = max(request.limit, at_least), request.offset + request.limit
    largest = max_offset + request.limit
    found = find(size)
    hits = list(found.hits)
    while len(hits) < end and len(found.hits) == size < largest:
        size = min(_TIER_GROWTH * size, largest)
        found = find(size)
        hits += _not_shown(found.hits, hits, by_row=request.group_by is not None)
    return found.model_copy(update={"hits": hits})


def _not_shown(hits: list[Hit], shown: list[Hit], *, by_row: bool) -> list[Hit]:
    """A deeper search may cut a passage a little differently, or show another of its copies."""
    earlier: defaultdict[tuple[str, str], list[Hit]] = defaultdict(list)
    for hit in shown:
        for row in _rows(hit):
            earlier[row].append(hit)
    return [
        hit
        for hit in hits
        if not any(
            by_row or mostly_overlaps(hit, old) for row in _rows(hit) for old in earlier[row]
        )
    ]


def _rows(hit: Hit) -> list[tuple[str, str]]:
    return [(hit.source, hit.source_id), *((row.source, row.source_id) for row in hit.duplicates)]


def mostly_overlaps(hit: Hit, old: Hit) -> bool:
    """By their offsets alone. Neighbouring passages share a sentence or two, which is not most."""
    return 2 * (min(hit.end, old.end) - max(hit.start, old.start)) > len(hit.text)
