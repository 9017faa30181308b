"""Asks the database for more until each search has its page.

The database gives the start of one list whose order depends only on the page's size, so a page is a
slice of it. Passages merge and duplicates collapse, so the list can give too few hits at first.
"""

from collections.abc import Sequence
from dataclasses import replace

from groundwell.api.search import Hit
from groundwell.engine.search.extras import with_extras
from groundwell.engine.search.passages import HitPage
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.search import Found, Ranking, Search, rank_chunks

# The most hits that one call asks for, however many turn out to be duplicates.
_MOST_HITS = 2400


def find_pages(rpc: Rpc, searches: Sequence[Search], first: int = 0) -> list[Found]:
    """The hits of each search from number `first` up to its `count`, in few calls."""
    pages: dict[int, Found] = {}
    unfilled = dict(enumerate(searches))
    while unfilled:
        asked = [*unfilled.items()]
        rankings = rank_chunks(rpc, [*unfilled.values()])
        most = _MOST_HITS // len(asked)
        for (index, search), ranking in zip(asked, rankings, strict=True):
            wanted = searches[index].count
            hits, count = _hits(ranking, search, first, wanted)
            pages[index] = Found(hits=hits, freshness=ranking.freshness, model=ranking.model)
            if count == wanted or not ranking.more or search.count >= most:
                del unfilled[index]
            else:
                # Ask again for at least four times as many. The fewer hits this list gave, the more
                # duplicates are likely to follow, so the more is asked for.
                crowding = 2 * search.count // max(count, 1)
                wider = search.count * max(4, crowding * crowding)
                unfilled[index] = replace(search, count=min(wider, most))
    return [pages[index] for index in range(len(searches))]


def _hits(ranking: Ranking, search: Search, first: int, end: int) -> tuple[list[Hit], int]:
    """The hits in that range, and how many there are from the start of the list up to `end`."""
    request = search.request
    if request.collection == "code":
        chunks = sorted(ranking.chunks, key=lambda chunk: chunk.place or 0)[:end]
        hits, count = [chunk.as_hit() for chunk in chunks[first:]], len(chunks)
    else:
        page = HitPage(
            ranking.chunks,
            request.query,
            exchanges=ranking.exchanges,
            aim=request.passage_tokens,
            collapse=request.collapses,
            by_row=request.group_by is not None,
        )
        hits, count = page.fill(end, first), len(page)
    return with_extras(hits, ranking), count
