"""Lists the lines that hold a name: definitions, then uses, with the resolved uses first."""

import re
from dataclasses import dataclass
from itertools import groupby

from groundwell.api.code import Reference, ReferencesReply, ReferencesRequest
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.attribution import Attributed, attribute
from groundwell.engine.lookups.naming import dotted, not_searched
from groundwell.engine.lookups.places import MOST_PLACES, NO_USES, by_file, has_many_texts
from groundwell.engine.lookups.resolution.codebase import Codebase
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.lookups import Places, find_places
from groundwell.engine.wording import lines, most_that_fit, some_of, within
from groundwell.text.labels import counted, paragraphs, verbatim

# Matches a name with an optional qualifier, which comes from a path and so may hold any symbols.
_IDENTIFIER = re.compile(r"(?:\S+\.)?([\w$#]+[?!]?)")
_FEWEST_TOKENS_A_PLACE = 3
_NAMESAKES_NAMED = 3
_ROOM_FOR_TIPS = 500
_HEADINGS = {"call": "Calls", "use": "Other uses", "import": "Imports"}


def references(caller: Caller, request: ReferencesRequest) -> ReferencesReply:
    wait_for_writes(caller, request, vectors=False)
    name = dotted(request.name)
    identifier = _IDENTIFIER.fullmatch(name)
    # Fetch the block of MOST_PLACES uses that holds the offset. Each block is resolved and sorted
    # alone.
    skipped = request.offset - request.offset % MOST_PLACES
    places = find_places(
        caller.rpc,
        request,
        identifier[1] if identifier else request.name.strip(),
        request.path,
        skipped,
        MOST_PLACES,
    )
    found = Attributed(places.definitions, places.uses)
    if identifier and request.collection == "code" and places.file_count:
        resolver = Resolver(Codebase(caller.rpc, request.scope))
        found = attribute(resolver, name, places.definitions, places.uses)
    page = _Page(request, places, found, found.uses[request.offset - skipped :], skipped)

    budget, most = request.budget, request.budget // _FEWEST_TOKENS_A_PLACE
    definitions, uses = min(len(found.definitions), most), min(len(page.uses), most)
    # Reserve a third of the budget for definitions, fit the uses, then give definitions what is
    # left.
    sure = most_that_fit(definitions, lambda n: by_file(found.definitions[:n]), budget // 3)
    sure = most_that_fit(sure, lambda count: page.render(count, 0), budget)
    uses = most_that_fit(uses, lambda count: page.render(sure, count), budget)
    definitions = most_that_fit(definitions, lambda count: page.render(count, uses), budget)
    return ReferencesReply(
        text=within(page.render(definitions, uses), budget),
        freshness=places.freshness,
        definitions=found.definitions[:definitions],
        uses=page.uses[:uses],
        definition_count=page.definition_count,
        use_count=page.use_count,
        resolved_count=page.resolved_count,
        unrelated_count=found.namesakes.total(),
        omitted=sum(page.left_out(definitions, uses)),
    )


@dataclass
class _Page:
    request: ReferencesRequest
    places: Places
    found: Attributed
    uses: list[Reference]
    """The uses from the request's offset on."""
    skipped: int
    """How many uses come before the fetched block."""

    def __post_init__(self) -> None:
        places, found = self.places, self.found
        dropped = len(places.definitions) - len(found.definitions)
        self.definition_count = places.definition_count - dropped
        self.use_count = places.use_count - len(places.uses) + len(found.uses)
        self.resolved_count = sum(use.resolves_to is not None for use in found.uses)
        self._beyond = max(0, places.use_count - self.skipped - MOST_PLACES)
        self._has_one_target = len({use.resolves_to for use in found.uses} - {None}) == 1
        # Quote comments and strings if they are few, or if the name has no definition, as with a
        # setting, where they are the answer.
        self._quotes_text = not (places.definition_count and has_many_texts(found.uses))

    def left_out(self, definitions: int, uses: int) -> tuple[int, int]:
        return self.definition_count - definitions, len(self.uses) - uses + self._beyond

    def render(self, definitions: int, uses: int) -> str:
        shown = self.found.definitions[:definitions]
        sections = [
            f"{heading}:\n{by_file(list(group), quotes_text=self._quotes_text)}"
            for heading, group in groupby(self.uses[:uses], self._heading)
        ]
        return paragraphs(
            lines([self._head(), not_searched(self.places.freshness, self.places.unsearched)]),
            f"Definitions:\n{by_file(shown)}" if shown else "",
            *sections,
            self._note(definitions, uses),
        )

    def _head(self) -> str:
        request, found = self.request, self.found
        counts = [
            counted(self.definition_count, "definition"),
            counted(self.resolved_count, "resolved use"),
            f"{self.use_count - self.resolved_count:,} by name only",
        ]
        matching = f" in {verbatim(request.path)}" if request.path else ""
        after = f" Listed from use {request.offset + 1:,}." if request.offset else ""
        head = f"{verbatim(request.name)}{matching}: {', '.join(counts)}.{after}"
        if count := found.namesakes.total():
            others = some_of([name for name, _ in found.namesakes.most_common()], _NAMESAKES_NAMED)
            head += f" Not listed: {counted(count, 'line')} of namesakes ({others})."
        elif self.definition_count and not (self.use_count or request.path):
            head += f" {NO_USES}"
        if unexamined := found.unexamined + self._beyond:
            head += f" {counted(unexamined, 'line')} not examined; narrow with a path filter."
        return head

    def _heading(self, use: Reference) -> str:
        if use.kind is None:
            return "Uses"
        if use.kind == "text":
            return "In comments, strings and other text, by name only"
        if use.resolves_to is None:
            return f"{_HEADINGS[use.kind]}, by name only"
        is_obvious = self._has_one_target and self.definition_count == 1
        return _HEADINGS[use.kind] + ("" if is_obvious else f" of {verbatim(use.resolves_to)}")

    def _note(self, definitions: int, uses: int) -> str:
        definitions_left, uses_left = self.left_out(definitions, uses)
        left = [(definitions_left, "definition"), (uses_left, "use")]
        if not (what := " and ".join(counted(*each) for each in left if each[0])):
            return ""
        note = f"Left out: {what}. Narrow with a path filter"
        offset = self.request.offset + uses if uses < len(self.uses) else self.skipped + MOST_PLACES
        can_go_on = uses_left and offset > self.request.offset
        note += f", or go on with offset {offset}." if can_go_on else "."
        places = self.places
        if (
            places.file_count > 1
            and self.request.budget >= _ROOM_FOR_TIPS
            and not self.found.namesakes
        ):
            busiest = (f"{verbatim(path, 120)} ({count:,})" for path, count in places.busiest_files)
            note += f" The busiest files: {', '.join(busiest)}."
        return note
