"""Judges replies against what the app committed.

No clock says just when a commit took effect or a search took its snapshot, so each is known only
to lie in a span. A reply is at fault only if no moment in its span can explain it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

State = Mapping[str, Any]
Key = tuple[str, Any]
MEMBERS = "app.members"


class Span(NamedTuple):
    start: float
    end: float

    def overlap(self, other: "Span") -> "Span | None":
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Span(start, end) if start <= end else None


class Change(NamedTuple):
    source: str
    state: State
    deleted: bool
    committed: Span
    """From just before COMMIT was sent until its outcome was certain to be in effect."""


@dataclass(frozen=True)
class Search:
    source: str
    team: int
    user: str | None
    """None for the service."""
    span: Span
    hits: list[dict[str, Any]]
    fresh: bool
    page_is_full: bool


class History:
    def __init__(self, changes: Iterable[Change]) -> None:
        """The changes to each row must come in the order of their commits."""
        self._versions: dict[Key, list[tuple[State | None, Span]]] = defaultdict(
            lambda: [(None, Span(-math.inf, math.inf))]
        )
        self._ever_in_team: dict[Key, set[int]] = defaultdict(set)
        for source, state, deleted, committed in changes:
            if source == MEMBERS:
                versions = self._versions[source, (state["team"], state["member"])]
            else:
                versions = self._versions[source, state["id"]]
                self._ever_in_team[source, state["team"]].add(state["id"])
            earlier, since = versions.pop()
            versions.append((earlier, Span(since.start, committed.end)))
            versions.append((None if deleted else state, Span(committed.start, math.inf)))

    def forbidden_hits(self, search: Search) -> Iterator[str]:
        """Hits whose text the caller could not have selected at any moment of the search."""
        for hit in search.hits:
            views = self._views(search, int(hit["sourceId"]))
            if not any(row and _shows(hit, row) for row in views):
                yield f"{_describe(search)} got row {hit['sourceId']}: {hit['text'][:60]!r}"
            for copy in hit["duplicates"]:
                views = self._views(search, int(copy["sourceId"]))
                if not any(row and row["title"] == copy["path"] for row in views):
                    yield f"{_describe(search)} was told of row {copy['sourceId']}, a duplicate"

    def missing_rows(self, search: Search) -> Iterator[str]:
        """Rows that a fresh reply left out, though the caller could select them throughout."""
        if not search.fresh or search.page_is_full:
            return
        found = {int(copy["sourceId"]) for hit in search.hits for copy in (hit, *hit["duplicates"])}
        for number in sorted(self._ever_in_team[search.source, search.team] - found):
            if None not in self._views(search, number):
                yield f"{_describe(search)} was told fresh without row {number}"

    def _views(self, search: Search, number: int) -> Iterator[State | None]:
        """Every way in which the caller may have seen a row; None where it was not selectable."""
        for row, span in self._during((search.source, number), search.span):
            if row is None or row["team"] != search.team:
                yield None
            elif search.user is None:
                yield row
            else:
                is_open = row["shared"] or row["author"] == search.user
                for member, _ in self._during((MEMBERS, (search.team, search.user)), span):
                    yield row if member and is_open else None

    def _during(self, key: Key, span: Span) -> Iterator[tuple[State | None, Span]]:
        for state, possible in self._versions[key]:
            if overlap := possible.overlap(span):
                yield state, overlap


def _shows(hit: Mapping[str, Any], row: State) -> bool:
    return bool(
        hit["path"] == row["title"] and hit["text"] == row["body"][hit["start"] : hit["end"]]
    )


def _describe(search: Search) -> str:
    return f"{search.user or 'The service'}, searching team {search.team} of {search.source},"
