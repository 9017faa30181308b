"""Sorts the lines that hold a name into its definitions, its uses and uses of namesakes.

A namesake is another definition with the same name, as `Order.total` is for `Cart.total`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from groundwell.api.code import Reference
from groundwell.engine.blueprint.paths import plain
from groundwell.engine.lookups.resolution.files import Symbol
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site
from groundwell.engine.lookups.resolution.verdicts import KINDS, Line, Match, Verdict, Wanted, judge
from groundwell.text.labels import one_line


@dataclass
class Attributed:
    definitions: list[Reference] = field(default_factory=list)
    uses: list[Reference] = field(default_factory=list)
    """Resolved uses come before name-only ones. Within each, calls come first and comments last."""
    namesakes: Counter[str] = field(default_factory=Counter)
    """How many lines belong to each other definition of the name."""
    unexamined: int = 0


def attribute(
    resolver: Resolver, name: str, definitions: list[Reference], uses: list[Reference]
) -> Attributed:
    """Decide what each line that holds the last part of `name` refers to.

    Lines that refer to another definition with that name are left out only if `name` is qualified,
    as `Cart.total` is.
    """
    qualifier, _, word = name.rpartition(".")
    places, defining = by_line((*definitions, *uses)), by_line(definitions)
    lines = defaultdict(list)
    for path, number in places:
        lines[path].append(number)
    targets = resolver.codebase.map(lambda name: _targets(resolver, name), [name]).get(name, [])
    wanted = Wanted(word, targets, lines, name)
    last_two = r"\W{1,3}".join(map(re.escape, name.split(".")[-2:]))
    spelt_out = re.compile(rf"(?<!\w){last_two}(?!\w)")

    found = Attributed()
    for line, verdict in judge(resolver, [wanted])[wanted].items():
        place = places.get(line) or (verdict.site and place_of(verdict.site))
        assert place is not None
        found.unexamined += not verdict.is_examined
        # Decide whether to list a line that refers to another definition with the same name (a
        # namesake). List it if the request has no qualifier, as in `total`. Also list it if the
        # requested name matches no definition and the line has that name in full, since the
        # qualifier may be a variable, as in `cart.total`.
        is_kept = not qualifier or (not targets and spelt_out.search(place.text))
        if line in defining and (verdict.match is Match.DEFINITION or not qualifier):
            found.definitions.append(place)
        elif verdict.match is Match.NAMESAKE and not is_kept:
            found.namesakes[_namesake(verdict)] += 1
        elif line in places or not (verdict.site and verdict.site.name == word):
            symbol = verdict.symbol if verdict.match <= Match.RESOLVED else None
            update = {"kind": verdict.kind, "resolves_to": symbol and symbol.qualified_name}
            found.uses.append(place.model_copy(update=update))
    found.uses.sort(
        key=lambda use: (*_rank(use), not (use.resolves_to or spelt_out.search(use.text)))
    )
    return found


def by_line(places: Iterable[Reference]) -> dict[Line, Reference]:
    return {(plain(place.path), place.line): place for place in places}


def place_of(site: Site) -> Reference:
    file, lines = site.file, site.file.lines
    text = one_line(file.text[lines.start_of(site.line) : lines.start_of(site.line + 1)], 160)
    within = next((each.local_name for each in file.definitions_around(site.offset)), None)
    return Reference(path=file.stored.path, line=site.line, text=text, within=within)


def _targets(resolver: Resolver, name: str) -> list[Symbol]:
    """The definitions named `name` or, if none, the field or inherited member with that name."""
    codebase, (qualifier, _, word) = resolver.codebase, name.rpartition(".")
    if named := [symbol for symbol in codebase.symbols(word) if symbol.is_named(name)]:
        return named
    owners = codebase.symbols(qualifier.rpartition(".")[2]) if qualifier else []
    members = (resolver.member(owner, word) for owner in owners if owner.is_named(qualifier))
    return [member for member in members if isinstance(member, Symbol)]


def _namesake(verdict: Verdict) -> str:
    if (symbol := verdict.symbol) is None:
        return "outside packages"
    if symbol.is_local:
        return "local variables"
    return ".".join(symbol.qualified_name.split(".")[-2:])


def _rank(use: Reference) -> tuple[bool, int, str]:
    return use.resolves_to is None, KINDS.index(use.kind), use.resolves_to or ""
