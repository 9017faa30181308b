"""Checks replies against the history of what the app committed.

The exact moment of a commit or of a search's snapshot is not known, only a span of time around it.
A reply is wrong only if no moment in its span can explain it.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Any, NamedTuple

from benchmarks.faults.app import MESSAGES, Choice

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
class Reply:
    """A recorded reply: of a search or, if it has `total`, of `match_rows` or a status request."""

    choice: Choice
    span: Span
    freshness: dict[str, Any]
    hits: Sequence[dict[str, Any]] = ()
    page_is_full: bool = True
    total: int | None = None
    named: Sequence[dict[str, Any]] = ()
    """Rows that the reply names without their text, such as duplicates."""
    asked: Mapping[str, Any] | None = None
    """The search's other fields, to report with a fault."""
    priorities: Mapping[int, int] = field(default_factory=dict)
    """A facet: the number of rows with each priority."""


class Timeline:
    """One row's states, each with the span in which it may have been the current one."""

    def __init__(self, changes: Sequence[Change] = ()) -> None:
        self._states = [None, *(None if change.deleted else change.state for change in changes)]
        starts = [-math.inf, *(change.committed.start for change in changes)]
        ends = [*(change.committed.end for change in changes), math.inf]
        self._spans = list(map(Span, starts, ends))
        # Make sorted bounds for binary search. The spans are only nearly in order, since threads
        # read the clock late.
        self._latest_ends = list(accumulate(ends, max))
        self._earliest_starts = list(accumulate(reversed(starts), min))[::-1]

    def during(self, span: Span) -> Iterator[tuple[State | None, Span]]:
        first = bisect_left(self._latest_ends, span.start)
        for place in range(first, bisect_right(self._earliest_starts, span.end)):
            if overlap := self._spans[place].overlap(span):
                yield self._states[place], overlap


class History:
    def __init__(self, changes: Iterable[Change]) -> None:
        """The changes to each row must come in the order of their commits."""
        by_row: dict[Key, list[Change]] = defaultdict(list)
        for change in changes:
            row = change.state
            key = (row["team"], row["member"]) if change.source == MEMBERS else row["id"]
            by_row[change.source, key].append(change)
        self._timelines = defaultdict(Timeline, {key: Timeline(its) for key, its in by_row.items()})
        self._rows = sorted(key for key in by_row if key[0] != MEMBERS)

    def forbidden_text(self, reply: Reply) -> Iterator[str]:
        """Describe each hit or neighbour that the caller was not allowed to see at any moment of
        the request.
        """
        for hit in reply.hits:
            key = _key(hit)
            shown = [row for row in self._views(reply, key) if row and _shows(hit, row)]
            if not shown:
                yield f"{reply.choice} got row {key}: {hit['text'][:60]!r}, {hit.get('row')}"
            threads = {row["team"] for row in shown}
            for message in (*hit.get("before", ()), *hit.get("after", ())):
                near = (hit["source"], int(message["sourceId"]))
                views = self._views(reply, near)
                if not any(row and row["team"] in threads and _says(message, row) for row in views):
                    yield f"{reply.choice} got row {near} as a neighbour of {key}"
        for named in reply.named:
            views = self._views(reply, _key(named))
            if not any(row and named.get("path") in (None, row["title"]) for row in views):
                yield f"{reply.choice} was told of row {_key(named)}"

    def forbidden_counts(self, reply: Reply) -> Iterator[str]:
        """Describe each count that is higher than the rows which the caller might have seen."""
        counts = reply.freshness
        claimed = max(
            counts["pending"] + counts["failed"], min(counts["unembedded"], 1), reply.total or 0
        )
        possible = (key for key in self._covered(reply) if any(self._views(reply, key)))
        if (found := len(list(islice(possible, claimed)))) < claimed:
            yield f"{reply.choice} covers at most {found} rows, but counted {claimed}"
        for priority, count in reply.priorities.items():
            found = sum(
                any(row and row["priority"] == priority for row in self._views(reply, key))
                for key in self._covered(reply)
            )
            if found < count:
                yield f"{reply.choice} counted {count} of {found} rows of priority {priority}"

    def missing_rows(self, reply: Reply) -> Iterator[str]:
        """Rows that a fresh reply left out, though the request covered them throughout."""
        if not reply.freshness["fresh"] or (reply.page_is_full and reply.total is None):
            return
        certain = {key for key in self._covered(reply) if all(self._views(reply, key))}
        if reply.total is None:
            for key in sorted(certain - set(map(_key, (*reply.hits, *reply.named)))):
                got = f"{len(reply.hits)} hits for {reply.asked}"
                yield f"{reply.choice} was told fresh without row {key}, with {got}"
        elif reply.total < len(certain):
            yield f"{reply.choice} was told fresh with {reply.total} of {len(certain)} rows"

    def _covered(self, reply: Reply) -> Iterator[Key]:
        sources = reply.choice.sources
        return (key for key in self._rows if key[0] in sources)

    def _views(self, reply: Reply, key: Key) -> Iterator[State | None]:
        """Each state that a row may have had during the request, or None where it was hidden."""
        choice = reply.choice
        for row, span in self._timelines[key].during(reply.span):
            if row is None or not choice.covers(key[0], row):
                yield None
            elif choice.user is None:
                yield row
            else:
                is_open = row["shared"] or row["author"] == choice.user
                for member, _ in self._timelines[MEMBERS, (row["team"], choice.user)].during(span):
                    yield row if member and is_open else None


def _key(named: Mapping[str, Any]) -> Key:
    return named["source"], int(named["sourceId"])


def _shows(hit: Mapping[str, Any], row: State) -> bool:
    """Whether a hit's text, title, scope and selected columns all match one state of the row."""
    is_message = hit["source"] == MESSAGES
    return bool(
        hit["path"] == row["title"]
        and (
            hit["text"] == row["body"][hit["start"] : hit["end"]]
            if "start" in hit
            else hit["text"] in row["body"]
        )
        and hit["scope"] == (None if is_message else str(row["team"]))
        and (not is_message or hit.get("speaker", row["author"]) == row["author"])
        and all(row[column] == value for column, value in hit.get("row", {}).items())
    )


def _says(message: Mapping[str, Any], row: State) -> bool:
    return bool(message["speaker"] == row["author"] and message["text"] in row["body"])
