"""Fits a recipe's records to a budget. None is ever dropped; only marked ones are shortened."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from groundwell.api.context import ManifestEntry
from groundwell.engine.assembly.layouts import Layout, Records
from groundwell.engine.assembly.sections import Section, sections_of, with_parts
from groundwell.engine.assembly.sharing import share_fairly
from groundwell.errors import UnprocessableError
from groundwell.tokens import estimate_tokens


@dataclass(frozen=True)
class FittedRecords:
    records: Records
    cuts: list[ManifestEntry]
    room: int
    """The tokens that are left for passages."""


def fit_records(
    records: Records, shrinkable: Collection[str], budget: int, layout: Layout
) -> FittedRecords:
    def room_after(these: Records) -> int:
        return budget - estimate_tokens(layout.whole(these, []))

    spare = room_after(records)
    if spare >= 0:
        return FittedRecords(records, [], spare)

    def size(key: str, value: JsonValue) -> int:
        return estimate_tokens(layout.record(key, value))

    emptied = {key: with_parts(value, []) for key, value in records.items() if key in shrinkable}
    emptied = {
        key: rest for key, rest in emptied.items() if size(key, rest) < size(key, records[key])
    }
    room = room_after({**records, **emptied})
    while emptied and room > 0:
        shortened = _shorten({key: records[key] for key in emptied}, room, layout)
        if shortened is None:
            break
        left = room_after({**records, **shortened.records})
        if left >= 0:
            return FittedRecords({**records, **shortened.records}, shortened.cuts, left)
        # Parts can cost a few more tokens in the assembled record than they did when measured
        # alone.
        room += left

    sizes = sorted(((size(key, value), key) for key, value in records.items()), reverse=True)
    listed = ", ".join(f"{key} {tokens:,}" for tokens, key in sizes)
    raise UnprocessableError(
        f"The required records take {budget - spare:,} tokens ({listed or 'only the frame'}),"
        f" and cannot be shortened to the budget of {budget:,}.",
        "Raise budget, or mark more of the recipe's keys as shrinkable.",
        code="over_budget",
    )


@dataclass(frozen=True)
class _Part:
    key: str
    section: int
    place: int
    tokens: int


def _shorten(records: Records, room: int, layout: Layout) -> FittedRecords | None:
    """Share the room among these records, earlier sections first. None if one would get nothing."""

    def cost(part: JsonValue) -> int:
        return estimate_tokens(layout.part(part))

    share = room // len(records)
    sections = {
        key: sections_of(value, lambda text: cost(text) <= share) for key, value in records.items()
    }
    kept = {key: [0] * len(found) for key, found in sections.items()}

    def take(part: _Part) -> int:
        nonlocal room
        # A section keeps its start or nothing, so that no sentence follows a gap.
        if part.tokens > room or kept[part.key][part.section] != part.place:
            return 0
        kept[part.key][part.section] += 1
        room -= part.tokens
        return part.tokens

    queues = [
        [
            _Part(key, number, place, cost(part))
            for number, section in enumerate(found)
            for place, part in enumerate(section.parts)
        ]
        for key, found in sections.items()
    ]
    share_fairly(queues, lambda part: part.tokens, take)
    if not all(map(any, kept.values())):
        return None
    return _rebuild(records, sections, kept, layout, room)


def _rebuild(
    records: Records,
    sections: Mapping[str, list[Section]],
    kept: Mapping[str, list[int]],
    layout: Layout,
    room: int,
) -> FittedRecords:
    shortened, cuts = dict(records), []
    for key, found in sections.items():
        counted = list(zip(found, kept[key], strict=True))
        lost = [
            _cut(key, section, count, layout)
            for section, count in counted
            if count < len(section.parts)
        ]
        if lost:
            parts = [part for section, count in counted for part in section.parts[:count]]
            shortened[key] = with_parts(records[key], parts)
            cuts += lost
    return FittedRecords(shortened, cuts, room)


def _cut(key: str, section: Section, kept: int, layout: Layout) -> ManifestEntry:
    if section.heading is None:
        what = "its end" if kept else "its opening"
    else:
        what = f'{"the end of " if kept else ""}the section "{section.heading}"'
    return ManifestEntry(
        kind="record",
        name=key,
        section=section.heading,
        tokens=sum(estimate_tokens(layout.part(part)) for part in section.parts[kept:]),
        reason=f"{what} was cut to fit the budget",
    )
