"""Sorts the lines that hold a name by what the name refers to on each."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from groundwell.api.code import Reference, UseKind
from groundwell.engine.blueprint.paths import plain
from groundwell.engine.lookups.resolution.codebase import Codebase
from groundwell.engine.lookups.resolution.dialects import DIALECTS
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.hierarchy import may_dispatch
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site, Use, resolve_use, sites_of
from groundwell.text.labels import one_line

_KINDS = get_args(UseKind)
_Line = tuple[str, int]


class _Verdict(NamedTuple):
    kind: UseKind
    resolves_to: str | None = None


@dataclass
class Attributed:
    definitions: list[Reference] = field(default_factory=list)
    uses: list[Reference] = field(default_factory=list)
    """Resolved before name-only, and in each of those calls first and comments last."""
    unrelated: int = 0
    """Lines on which the name is known to be another's, or is text without the qualifier."""
    unexamined: int = 0


def attribute(
    codebase: Codebase, name: str, definitions: list[Reference], uses: list[Reference]
) -> Attributed:
    """The lines hold the last part of `name`. Only a qualified name leaves any of them out."""
    return _Attribution(codebase, name).sort(definitions, uses)


class _Attribution:
    def __init__(self, codebase: Codebase, name: str) -> None:
        self._codebase, self._resolver = codebase, Resolver(codebase)
        self._name = name
        qualifier, _, self._last = name.rpartition(".")
        self._is_qualified = bool(qualifier)
        written = (re.escape(part) for part in name.split(".")[-2:])
        self._spelt_out = re.compile(r"(?<!\w)" + r"\W{1,3}".join(written) + r"(?!\w)")
        self._targets: list[Symbol] = []

    def sort(self, definitions: list[Reference], uses: list[Reference]) -> Attributed:
        files = self._read([plain(place.path) for place in (*definitions, *uses)])
        symbols = [symbol for file in files.values() for symbol in file.symbols.get(self._last, ())]
        self._targets = self._named(symbols) or self._targets_elsewhere()
        defining = {(symbol.file.path, symbol.line) for symbol in self._targets}
        found = Attributed(
            [d for d in definitions if not self._is_qualified or _line(d) in defining]
        )

        sites = [site for file in files.values() for site in sites_of(file, self._last)]
        judged = self._codebase.map(self._judge, sites)
        verdicts: dict[_Line, list[_Verdict | None]] = defaultdict(list)
        # A namesake's definition may use the name on the same line.
        places = {_line(place): place for place in (*uses, *definitions)}
        for site in sites:
            verdicts[site.file.path, site.line].append(judged.get(site, _Verdict("use")))
            if site.name != self._last:
                places.setdefault((site.file.path, site.line), _place_of(site))
        for place in found.definitions:
            places.pop(_line(place), None)

        for (path, number), place in places.items():
            if path not in files and self._codebase.languages.get(path) in DIALECTS:
                found.unexamined += 1
                verdicts[path, number] = [_Verdict("use")]
            if verdict := self._best(place, verdicts[path, number]):
                found.uses.append(place.model_copy(update=verdict._asdict()))
            else:
                found.unrelated += 1
        found.uses.sort(key=_rank)
        return found

    def _read(self, paths: list[str]) -> dict[str, File]:
        read = self._codebase.map(lambda path: self._codebase.files([path]), dict.fromkeys(paths))
        return {path: files[0] for path, files in read.items() if files}

    def _targets_elsewhere(self) -> list[Symbol]:
        """A path filter may have left out the definition."""
        found = self._codebase.map(self._codebase.symbols, [self._last])
        return self._named(found.get(self._last, []))

    def _named(self, symbols: list[Symbol]) -> list[Symbol]:
        return [symbol for symbol in symbols if symbol.is_named(self._name)]

    def _judge(self, site: Site) -> _Verdict | None:
        """None if the name there is another's."""
        use = resolve_use(self._resolver, site)
        symbol = use.meaning if isinstance(use.meaning, Symbol) else None
        if symbol and not symbol.is_local and self._is_wanted(site, symbol):
            return _Verdict(use.kind, symbol.qualified_name)
        return _Verdict(use.kind) if self._may_be_wanted(use) else None

    def _is_wanted(self, site: Site, symbol: Symbol) -> bool:
        """A call of an interface's method may reach any implementation."""
        return symbol.is_named(self._name) or any(
            may_dispatch(self._resolver, site, symbol, target) for target in self._targets
        )

    def _may_be_wanted(self, use: Use) -> bool:
        if not self._is_qualified:
            return True
        if self._targets:
            return use.meaning is None and any(
                target.file.dialect.family == use.site.file.dialect.family
                for target in self._targets
            )
        # The qualifier is a variable or an outside package, as in `cart.total` or `time.Parse`.
        file, offset, name = use.site
        end = offset + len(name)
        written = self._spelt_out.finditer(file.code, max(offset - 200, 0), end)
        return any(each.end() == end for each in written)

    def _best(self, place: Reference, verdicts: list[_Verdict | None]) -> _Verdict | None:
        """A line without a verdict has the name only outside its code."""
        if verdicts:
            return min(filter(None, verdicts), key=_rank, default=None)
        is_related = not self._is_qualified or self._spelt_out.search(place.text)
        return _Verdict("text") if is_related else None


def _rank(use: _Verdict | Reference) -> tuple[bool, int, str]:
    return use.resolves_to is None, _KINDS.index(use.kind), use.resolves_to or ""


def _line(place: Reference) -> _Line:
    return plain(place.path), place.line


def _place_of(site: Site) -> Reference:
    """A line that has only an alias of the name."""
    file, lines = site.file, site.file.lines
    text = one_line(file.text[lines.start_of(site.line) : lines.start_of(site.line + 1)], 160)
    within = next((each.local_name for each in file.definitions_around(site.offset)), None)
    return Reference(path=file.stored.path, line=site.line, text=text, within=within)
