"""Records and search results in, a payload within its budget out. Nothing here does I/O."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from groundwell.api.context import ContextPassage, Manifest, ManifestEntry
from groundwell.api.search import Hit
from groundwell.engine.assembly.layouts import Layout, Records
from groundwell.engine.assembly.records import FittedRecords
from groundwell.engine.assembly.repeats import Said
from groundwell.engine.assembly.sharing import share_fairly
from groundwell.tokens import estimate_tokens


@dataclass(frozen=True)
class Payload:
    passages: list[ContextPassage]
    text: str
    """Everything that goes to the model, as it was measured."""
    manifest: Manifest


@dataclass(frozen=True)
class _Candidate:
    passage: ContextPassage
    order: tuple[int, int]
    """Its topic's place and its rank there."""
    tokens: int


def fill(
    fitted: FittedRecords,
    found: Mapping[str, Sequence[Hit]],
    budget: int,
    layout: Layout,
) -> Payload:
    """Give the room that the records left to the hits that each topic found."""
    queues = _queues(found, layout)
    room = fitted.room
    while True:
        passages, included, dropped = _choose(queues, Said(fitted.records), room, layout)
        text = layout.whole(fitted.records, passages)
        tokens = estimate_tokens(text)
        if tokens <= budget:
            break
        # Passages can cost a few more tokens in the assembled reply than they did when measured
        # alone.
        room -= tokens - budget
    manifest = Manifest(
        budget=budget,
        tokens=tokens,
        included=_record_entries(fitted.records, {cut.name for cut in fitted.cuts}, layout)
        + included,
        dropped=fitted.cuts + dropped,
        missing=[key for key, record in fitted.records.items() if record is None],
    )
    return Payload(passages, text, manifest)


def _queues(found: Mapping[str, Sequence[Hit]], layout: Layout) -> list[list[_Candidate]]:
    """A passage that several topics found is one candidate, of the topic that ranks it highest."""
    ranked = [
        (rank, place, topic, hit)
        for place, (topic, hits) in enumerate(found.items())
        for rank, hit in enumerate(hits)
    ]
    queues: list[list[_Candidate]] = [[] for _ in found]
    seen = set()
    for rank, place, topic, hit in sorted(ranked, key=lambda entry: entry[:2]):
        span = (hit.source, hit.source_id, hit.start, hit.end)
        if span not in seen:
            seen.add(span)
            passage = ContextPassage(**dict(hit), topic=topic)
            queues[place].append(_Candidate(passage, (place, rank), _cost(passage, layout)))
    return queues


def _choose(
    queues: list[list[_Candidate]], said: Said, room: int, layout: Layout
) -> tuple[list[ContextPassage], list[ManifestEntry], list[ManifestEntry]]:
    kept: dict[tuple[int, int], tuple[ContextPassage, ManifestEntry]] = {}
    dropped: dict[tuple[int, int], ManifestEntry] = {}

    def new_part(candidate: _Candidate) -> ContextPassage | None:
        part = said.new_part(candidate.passage)
        if isinstance(part, str):
            dropped[candidate.order] = _entry(candidate.passage, candidate.tokens, part)
            return None
        return part

    def take(candidate: _Candidate) -> int:
        nonlocal room
        part = new_part(candidate)
        if part is None:
            return 0
        whole = part is candidate.passage
        tokens = candidate.tokens if whole else _cost(part, layout)
        if tokens > room:
            dropped[candidate.order] = _entry(candidate.passage, candidate.tokens, "over budget")
            return 0
        room -= tokens
        said.add(part)
        note = None if whole else "trimmed where it overlaps an included passage"
        kept[candidate.order] = part, _entry(part, tokens, note)
        return tokens

    # What the records already say is set aside first, so that it holds up no topic's turn.
    queues = [[candidate for candidate in queue if new_part(candidate)] for queue in queues]
    share = room // max(1, sum(map(bool, queues)))
    share_fairly([_affordable_first(q, share) for q in queues], lambda c: c.tokens, take)
    chosen = [kept[order] for order in sorted(kept)]
    return (
        [passage for passage, _ in chosen],
        [entry for _, entry in chosen],
        [dropped[order] for order in sorted(dropped)],
    )


def _affordable_first(queue: list[_Candidate], share: int) -> list[_Candidate]:
    """A topic whose best passages exceed its share still gets the best one that does not."""
    first = next((candidate for candidate in queue if candidate.tokens <= share), None)
    return sorted(queue, key=lambda candidate: candidate is not first)


def _cost(passage: ContextPassage, layout: Layout) -> int:
    # Its number is not known yet, so it is priced with a wide one.
    return estimate_tokens(layout.passage(999, passage))


def _entry(passage: ContextPassage, tokens: int, reason: str | None) -> ManifestEntry:
    return ManifestEntry(
        kind="passage",
        name=passage.path,
        tokens=tokens,
        topic=passage.topic,
        reason=reason,
        section=passage.heading,
        source=passage.source,
        source_id=passage.source_id,
        start=passage.start,
        end=passage.end,
    )


def _record_entries(
    records: Records, shortened: Collection[str], layout: Layout
) -> list[ManifestEntry]:
    return [
        ManifestEntry(
            kind="record",
            name=key,
            tokens=estimate_tokens(layout.record(key, record)),
            reason="shortened to fit the budget" if key in shortened else None,
        )
        for key, record in records.items()
        if record is not None
    ]
