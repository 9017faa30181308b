"""The places in code where a name stands, each with what it refers to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundwell.api.code import UseKind
from groundwell.engine.lookups.resolution.expressions import Step, opens_call, receiver_of
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.modules import Meaning
from groundwell.engine.lookups.resolution.resolver import Resolver

_NAME = re.compile(r"[^\W\d]\w*")
_MAKES_A_CALL = re.compile(r"(?:\bnew\s+|@|(?<![\w>])<)(?:\w+\.)*$")
_AFTER_LABEL = re.compile(r"\s*(?:=(?![=>])|\??:(?!:))")


class Site(NamedTuple):
    file: File
    offset: int
    name: str
    """As it is written here, which may be an alias."""

    @property
    def line(self) -> int:
        return self.file.lines.line_of(self.offset)


class Use(NamedTuple):
    site: Site
    kind: UseKind
    meaning: Meaning


def sites_of(file: File, name: str) -> Iterator[Site]:
    """Outside comments and strings, and without the places that define it."""
    for written in file.spellings(name):
        word = re.escape(written)
        # With the look-behind second, the search can skip ahead to the literal text.
        for found in re.finditer(rf"{word}(?<!\w{word})(?!\w)", file.code):
            if not _defines(site := Site(file, found.start(), written)):
                yield site


def call_sites_in(definition: Symbol) -> Iterator[Site]:
    file = definition.file
    for found in _NAME.finditer(file.code, definition.offset, definition.end_offset):
        site = Site(file, found.start(), found[0])
        if (_is_call(site) or not file.dialect.calls_need_parentheses) and not _defines(site):
            yield site


def resolve_use(resolver: Resolver, site: Site) -> Use:
    file, offset, name = site
    if file.is_in_import(offset):
        aliases = (a for i in file.stored.imports for a, real in i.aliases.items() if real == name)
        return Use(site, "import", resolver.modules.lookup(file, next(aliases, name)))
    if _is_label(site):
        return Use(site, "use", None)
    steps = [*receiver_of(file.code, offset, file.dialect), Step(name)]
    meaning = resolver.resolve(file, offset, steps)
    is_callable = isinstance(meaning, Symbol) and meaning.entity_type in ("function", "method")
    is_call = _is_call(site) or (is_callable and not file.dialect.calls_need_parentheses)
    return Use(site, "call" if is_call else "use", meaning)


def _defines(site: Site) -> bool:
    """The first time that the name stands on the line of its definition."""
    file, offset, name = site
    if not any(symbol.line == site.line for symbol in file.symbols.get(name, ())):
        return False
    before = file.code[max(file.lines.start_of(site.line), offset - 2000) : offset]
    return name not in _NAME.findall(before)


def _is_call(site: Site) -> bool:
    """With `new Cart`, the decorator `@cached` and the element `<Cart />`."""
    code, offset = site.file.code, site.offset
    return opens_call(code, offset + len(site.name)) or bool(
        _MAKES_A_CALL.search(code, max(offset - 60, 0), offset)
    )


def _is_label(site: Site) -> bool:
    """A keyword argument, a key or a field, which no scope holds."""
    code, offset = site.file.code, site.offset
    follows_mark = code[max(offset - 200, 0) : offset].rstrip().endswith(("(", ",", "{"))
    return follows_mark and _AFTER_LABEL.match(code, offset + len(site.name)) is not None
