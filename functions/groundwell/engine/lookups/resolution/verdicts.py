"""The one rule behind references and call traces, for every language and every kind of file.

Each line that holds a name gets one of three verdicts: it refers to the wanted definition, it
refers to another known definition, or only its name is known. Whatever the resolver is unsure of
gets the last verdict, so a gap in the resolver can never hide a use.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, get_args

from groundwell.api.code import UseKind
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.hierarchy import may_dispatch, may_stand_for
from groundwell.engine.lookups.resolution.modules import OUTSIDE
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site, Use, defines, resolve_use, sites_of

KINDS = get_args(UseKind)
Line = tuple[str, int]
"""A file's normalised path, and a line number."""


class Match(IntEnum):
    """How a line matches the wanted name. With several occurrences, the lowest value counts."""

    DEFINITION = 0
    RESOLVED = 1
    BY_NAME = 2
    # The line refers to something else that has the same name.
    NAMESAKE = 3


class Verdict(NamedTuple):
    match: Match
    kind: UseKind
    site: Site | None = None
    """Where the name occurs. None in a file that is not parsed, or that was not read."""
    symbol: Symbol | None = None
    """What the name refers to, if that is known and in the project."""
    is_examined: bool = True


@dataclass(frozen=True, eq=False)
class Wanted:
    word: str
    """The name without its qualifier."""
    targets: Sequence[Symbol]
    lines: Mapping[str, Sequence[int]]
    """The lines that hold the word, by path."""
    name: str | None = None
    """If set, any symbol with this name counts as a target.

    That covers fields, which are found only while resolving a use.
    """

    def includes(self, found: object) -> bool:
        if not isinstance(found, Symbol) or found.is_local:
            return False
        is_named = self.name is not None and found.is_named(self.name)
        return is_named or any(found.key == target.key for target in self.targets)


def judge(resolver: Resolver, questions: Sequence[Wanted]) -> dict[Wanted, dict[Line, Verdict]]:
    """A verdict for each of the lines, and for those that use the definition under an alias."""
    codebase = resolver.codebase
    files = codebase.read(path for wanted in questions for path in wanted.lines)
    renamed = codebase.map(lambda wanted: list(_default_imports(resolver, wanted)), questions)
    sites = [
        (wanted, site)
        for wanted in questions
        for file, name in dict.fromkeys([*_spellings(wanted, files), *renamed.get(wanted, ())])
        for site in sites_of(file, name)
    ]
    judged = codebase.map(lambda pair: _verdict(resolver, *pair), sites)
    found: dict[tuple[Wanted, Line], list[Verdict]] = defaultdict(list)
    for wanted, site in sites:
        unexamined = Verdict(Match.BY_NAME, "use", site, is_examined=False)
        found[wanted, (site.file.path, site.line)].append(judged.get((wanted, site), unexamined))

    verdicts: dict[Wanted, dict[Line, Verdict]] = {}
    for wanted in questions:
        verdicts[wanted] = {
            (path, number): Verdict(Match.BY_NAME, "use", is_examined=False)
            if codebase.is_unread(path)
            else Verdict(Match.BY_NAME, "text")
            for path, numbers in wanted.lines.items()
            for number in numbers
        }
    for (wanted, line), each in found.items():
        verdicts[wanted][line] = min(each, key=lambda v: (v.match, KINDS.index(v.kind)))
    return verdicts


def _spellings(wanted: Wanted, files: Mapping[str, File]) -> Iterator[tuple[File, str]]:
    for file in filter(None, map(files.get, wanted.lines)):
        yield from ((file, name) for name in file.spellings(wanted.word))


def _default_imports(resolver: Resolver, wanted: Wanted) -> Iterator[tuple[File, str]]:
    """Yield each file that may import a target as a default export, with its name for it."""
    codebase, modules = resolver.codebase, resolver.modules
    for target in wanted.targets:
        if target.file.language.imports == "script" and modules.default(target.file) is target:
            module = target.file.module.rpartition(".")[2]
            for file in codebase.files(list(codebase.lines_holding(module))):
                for name in file.spellings("default")[1:]:
                    if modules.lookup(file, name) is target or modules.is_unsure_alias(file, name):
                        yield file, name


def _verdict(resolver: Resolver, wanted: Wanted, site: Site) -> Verdict:
    if not site.is_code:
        return Verdict(Match.BY_NAME, "text", site)
    if symbol := defines(site):
        match = Match.DEFINITION if wanted.includes(symbol) else Match.NAMESAKE
        return Verdict(match, "use", site, symbol)
    use = resolve_use(resolver, site)
    symbol = use.meaning if isinstance(use.meaning, Symbol) else None
    # A use of the target counts as resolved, and so does a call to a method that the target
    # overrides.
    if wanted.includes(symbol) or (
        symbol and any(may_dispatch(resolver, site, symbol, each) for each in wanted.targets)
    ):
        return Verdict(Match.RESOLVED, use.kind, site, symbol)
    if _is_namesake(resolver, wanted, use):
        return Verdict(Match.NAMESAKE, use.kind, site, symbol)
    return Verdict(Match.BY_NAME, use.kind, site)


def _is_namesake(resolver: Resolver, wanted: Wanted, use: Use) -> bool:
    """Whether this use is known to mean something else, and not a wanted definition."""
    meaning = use.meaning
    if isinstance(meaning, Symbol) and meaning.is_local:
        # Count a local variable as unrelated, unless it shadows the wanted definition. Block scopes
        # are not tracked, so that variable may already be out of scope here.
        return not wanted.includes(resolver.modules.lookup(use.site.file, use.site.name))
    # Count a name from outside the project as unrelated only if the project defines the wanted
    # name. Otherwise the outside one may be what is wanted.
    is_known = isinstance(meaning, Symbol) or (meaning is OUTSIDE and bool(wanted.targets))
    return is_known and not any(may_stand_for(resolver, use, each) for each in wanted.targets)
