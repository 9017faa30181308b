"""The places that hold a name: its definitions, then its uses."""

import re
from itertools import groupby

from groundwell.api.code import Reference, ReferencesReply, ReferencesRequest
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.naming import not_searched
from groundwell.engine.lookups.source import dotted
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.lookups import Places, find_places
from groundwell.engine.wording import lines, most_that_fit, within
from groundwell.text.labels import counted, one_line, paragraphs, verbatim

_MEMBER = re.compile(r"(?:[\w$]+\.)+([\w$#]+)")
_FEWEST_TOKENS_A_PLACE = 4
_MOST_PLACES = 5000
_ROOM_FOR_TIPS = 500


def references(caller: Caller, request: ReferencesRequest) -> ReferencesReply:
    wait_for_writes(caller, request, vectors=False)
    # A call seldom spells out the class or module, so only the last part is looked for.
    member = _MEMBER.fullmatch(dotted(request.name))
    name = member[1] if member else dotted(request.name)
    budget = request.budget
    limit = min(budget // _FEWEST_TOKENS_A_PLACE, _MOST_PLACES)
    places = find_places(caller.rpc, request, name, limit)

    def render(definitions: int, uses: int) -> str:
        return _render(request, name, places, definitions, uses)

    definitions, uses = len(places.definitions), len(places.uses)
    # Definitions are sure of a third of the room, and then get what the uses leave.
    sure = most_that_fit(definitions, lambda n: _by_file(places.definitions[:n]), budget // 3)
    sure = most_that_fit(sure, lambda count: render(count, 0), budget)
    uses = most_that_fit(uses, lambda count: render(sure, count), budget)
    definitions = most_that_fit(definitions, lambda count: render(count, uses), budget)
    return ReferencesReply(
        text=within(render(definitions, uses), budget),
        freshness=places.freshness,
        definitions=places.definitions[:definitions],
        uses=places.uses[:uses],
        definition_count=places.definition_count,
        use_count=places.use_count,
        omitted=sum(_left_out(request, places, definitions, uses)),
    )


def _left_out(
    request: ReferencesRequest, places: Places, definitions: int, uses: int
) -> tuple[int, int]:
    return places.definition_count - definitions, max(0, places.use_count - request.offset - uses)


def _render(
    request: ReferencesRequest, name: str, places: Places, definitions: int, uses: int
) -> str:
    matching = f" matching {verbatim(request.path)}" if request.path else ""
    how = "name" if name == request.name else "name, the last part alone"
    head = (
        f"{verbatim(name)}: {counted(places.definition_count, 'definition')} and "
        f"{counted(places.use_count, 'use')} in {counted(places.file_count, 'file')}{matching}. "
        f"Matched by {how}, case and all, so namesakes, comments and strings count too."
    )
    after = f" after the first {request.offset:,}" if request.offset else ""
    return paragraphs(
        lines([head, not_searched(places.freshness)]),
        f"Definitions:\n{_by_file(places.definitions[:definitions])}" if definitions else "",
        f"Uses{after}:\n{_by_file(places.uses[:uses])}" if uses else "",
        _note(request, places, definitions, uses),
    )


def _note(request: ReferencesRequest, places: Places, definitions: int, uses: int) -> str:
    definitions_left, uses_left = _left_out(request, places, definitions, uses)
    left = [(definitions_left, "definition"), (uses_left, "use")]
    if not (what := " and ".join(counted(*each) for each in left if each[0])):
        return ""
    note = f"Left out: {what}. Narrow with a path filter"
    note += f", or go on with offset {request.offset + uses}." if uses_left and uses else "."
    if places.file_count > 1 and request.budget >= _ROOM_FOR_TIPS:
        busiest = (f"{verbatim(path, 120)} ({count:,})" for path, count in places.busiest_files)
        note += f" The busiest files: {', '.join(busiest)}."
    return note


def _by_file(places: list[Reference]) -> str:
    rows = []
    for path, group in groupby(places, lambda place: place.path):
        rows.append(verbatim(path))
        named = None
        for place in group:
            is_news = place.within and place.within != named and place.within not in place.text
            where = f" ({one_line(place.within or '', 80)})" if is_news else ""
            rows.append(f"  {place.line}{where}: {one_line(place.text)}")
            named = place.within
    return lines(rows)
