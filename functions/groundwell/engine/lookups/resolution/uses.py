"""Finds each occurrence of a name in a file, and resolves what it refers to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from groundwell.api.code import UseKind
from groundwell.engine.lookups.resolution.expressions import Step, opens_call, receiver_of
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.modules import Meaning
from groundwell.engine.lookups.resolution.resolver import Resolver

_NAME = r"[^\W\d]\w*"
_MAKES_A_CALL = re.compile(r"(?:\bnew\s+|@|(?<![\w>])<)(?:\w+\.)*$")
_AFTER_LABEL = re.compile(r"\s*(?:=(?![=>])|\??:(?!:))")
_SCRIPT_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        "abstract as async await case class const declare default delete do else enum export "
        "extends from function get implements import in infer instanceof interface is keyof let "
        "namespace new of override private protected public readonly return satisfies set static "
        "throw type typeof var void yield",
    )
)
_AFTER_KEY = re.compile(r"\??:(?!:)")


class Site(NamedTuple):
    file: File
    offset: int
    name: str
    """The name as it is written here, which may be an alias."""

    @property
    def line(self) -> int:
        return self.file.lines.line_of(self.offset)

    @property
    def end(self) -> int:
        return self.offset + len(self.name)

    @property
    def is_code(self) -> bool:
        """False in a comment or a string."""
        return self.file.code.startswith(self.name, self.offset)


class Use(NamedTuple):
    site: Site
    kind: UseKind
    meaning: Meaning
    receiver: Sequence[Step] = ()


def sites_of(file: File, name: str) -> Iterator[Site]:
    """Every occurrence of the name as a whole word, including in comments and strings."""
    word = re.escape(name)
    # Put the look-behind after the word, so that the regex engine can skip ahead to the literal.
    for found in re.finditer(rf"{word}(?<!\w{word})(?!\w){file.dialect.name_suffix}", file.text):
        yield Site(file, found.start(), found[0])


def call_sites_in(definition: Symbol) -> Iterator[Site]:
    file = definition.file
    names = re.compile(_NAME + file.dialect.name_suffix)
    for found in names.finditer(file.code, definition.offset, definition.end_offset):
        site = Site(file, found.start(), found[0])
        if (_is_call(site) or not file.dialect.calls_need_parentheses) and not defines(site):
            yield site


def resolve_use(resolver: Resolver, site: Site) -> Use:
    file, offset, name = site
    if file.is_in_import(offset):
        aliases = (a for i in file.stored.imports for a, real in i.aliases.items() if real == name)
        found = resolver.modules.lookup(file, next(aliases, name))
        # Discard a result in this same file: a part of an import's path can match a local
        # definition.
        return Use(site, "import", None if getattr(found, "file", None) is file else found)
    if _is_label(site) or _is_jsx_text(site):
        return Use(site, "use", None)
    is_call = _is_call(site)
    receiver = receiver_of(file.code, offset, file.dialect)
    meaning = resolver.resolve(file, offset, [*receiver, Step(name)])
    if isinstance(meaning, Symbol) and not _is_sure(site, meaning, is_call):
        meaning = None
    if not file.dialect.calls_need_parentheses:
        is_data = isinstance(meaning, Symbol) and not meaning.is_callable
        is_call = is_call or not (is_data or name[0].isupper())
    return Use(site, "call" if is_call else "use", meaning, receiver)


def defines(site: Site) -> Symbol | None:
    """The definition that this occurrence declares, if it is the first on the defining line."""
    file, offset, name = site
    symbol = next((each for each in file.symbols.get(name, ()) if each.line == site.line), None)
    start = max(file.lines.start_of(site.line), offset - 2000)
    return symbol if symbol and _is_first(site, start) else None


def _is_first(site: Site, start: int) -> bool:
    word = re.compile(rf"(?<!\w){re.escape(site.name)}(?!\w)")
    return word.search(site.file.code, start, site.offset) is None


def _is_sure(site: Site, symbol: Symbol, is_call: bool) -> bool:
    file = site.file
    if not file.dialect.can_call_variables and symbol.entity_type != "class":
        return symbol.is_callable == (is_call or file.code.endswith("::", 0, site.offset))
    # Do not resolve the declaration of a local variable that has no value. It may take one by name,
    # as in `const { save } = store` or a test's fixture, and so be a use of something else.
    if symbol.is_local and not (symbol.bindings[0].has_value or file.language.is_type_first):
        return not _is_first(site, symbol.bindings[0].offset)
    return True


def _is_call(site: Site) -> bool:
    """Whether the name is called here.

    `new Cart`, `Cart.new`, `@cached` and `<Cart />` count too.
    """
    code, offset = site.file.code, site.offset
    if site.file.language.name == "ruby":
        return opens_call(code, site.end) or code.startswith(".new", site.end)
    return opens_call(code, site.end) or bool(
        _MAKES_A_CALL.search(code, max(offset - 60, 0), offset)
    )


def _is_label(site: Site) -> bool:
    """Whether the name is a keyword argument, a key, an attribute or a symbol, not a variable."""
    code, sigils = site.file.code, site.file.dialect.sigils
    before = code[max(site.offset - 200, 0) : site.offset]
    if before.endswith(sigils) and not before.endswith("::"):
        return True
    if before.rstrip().endswith(("(", ",", "{")):
        return _AFTER_LABEL.match(code, site.end) is not None
    if site.file.language.imports == "script" and code.startswith(("={", '="'), site.end):
        return True
    may_be_key = ":" in sigils or before.rstrip(" \t").endswith(("\n", ";"))
    return may_be_key and _AFTER_KEY.match(code, site.end) is not None


def _is_jsx_text(site: Site) -> bool:
    """Whether the name is plain text in a JSX element: it comes before a closing tag, or beside
    another word that is not a keyword.
    """
    file, offset, _ = site
    if not file.path.endswith((".tsx", ".jsx", ".js")):
        return False
    before = file.code[max(offset - 40, 0) : offset]
    if re.search(r"<[\w.]*$", before):
        return False
    after = file.code[site.end : site.end + 40]
    neighbours = {*re.findall(r"(\w+) $", before), *re.findall(r"^ (\w+)", after)}
    return bool(neighbours - _SCRIPT_KEYWORDS) or after.lstrip().startswith("</")
