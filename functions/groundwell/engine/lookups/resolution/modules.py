"""Resolves a top-level name in a file to its own definition, an import, or its package's member."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cache

from groundwell.engine.blueprint.paths import name_of
from groundwell.engine.lookups.resolution.codebase import Codebase
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.memo import Memo
from groundwell.engine.store.lookups import Import

_SEPARATOR = re.compile(r"::|[.\\]")
_GO_PACKAGE = re.compile(r"(\w+)(?:[./]v\d+)?$")
_DEFAULT_EXPORT = re.compile(r"(?:export\s+default|module\.exports\s*=)\s*(?:[\w.]+\()*(\w+)")


@dataclass(frozen=True)
class Module:
    paths: frozenset[str]
    is_package: bool = False
    """Whether its names are spread over its files, as a Go package's or a namespace's are."""


class Outside(Enum):
    OUTSIDE = "not in the project"


OUTSIDE = Outside.OUTSIDE
Meaning = Symbol | Module | Outside | None
"""What a name refers to. None means that it is not known."""


class Modules:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._memo = Memo[Meaning](None)
        self._module = cache(self._find_module)
        self._ambient = cache(self._find_ambient)

    def lookup(self, file: File, name: str) -> Meaning:
        return self._memo.get((file, name), lambda: self._lookup(file, name))

    def is_unsure_alias(self, file: File, name: str) -> bool:
        """Whether the name is an alias from an import that a bundler may lead to another file."""
        return any(
            name in each.aliases and self._codebase.imports.is_ambiguous(file.path, each.module)
            for each in file.stored.imports
        )

    def member(self, module: Module, name: str) -> Meaning:
        if module.is_package:
            symbols = self._codebase.symbols(name, module.paths.__contains__)
            return _only([symbol for symbol in symbols if not symbol.parent])
        for file in self._codebase.files(sorted(module.paths)):
            if name == "default" and file.language.imports == "script":
                return self.default(file) or module
            if found := self.lookup(file, name):
                return found
            if name_of(file.path) == "__init__.py":
                return self._module(file, f".{name}")
        return None

    def qualified(self, file: File, names: list[str]) -> tuple[Meaning, int]:
        """Resolve a fully qualified name, which needs no import.

        Also returns how many parts it used.
        """
        for count in range(len(names), 1, -1):
            *outer, name = names[:count]
            found: Meaning = file.symbol(".".join(outer), name)
            if not found and file.language.imports in ("namespace", "rust"):
                separator = "::" if file.language.imports == "rust" else "."
                module = self._module(file, separator.join(outer))
                found = module and self.member(module, name)
            elif not found and file.language.has_global_names:
                found = self.global_named(file, ".".join(names[:count]))
            if found:
                return found, count
        return None, 1

    def _lookup(self, file: File, name: str) -> Meaning:
        own = file.symbol("", name)
        if own and own.entity_type != "variable":
            return own
        # Try imports before variables, since `const cart = require("./cart")` is both. Try imports
        # with names first, since in Rust `use job::job` wins over `mod job`.
        for imported in sorted(file.stored.imports, key=lambda each: not each.names):
            if source := _source_of(name, imported, file):
                return self._follow(file, *source)
        if own:
            return own
        starred = [self._module(file, i.module) for i in file.stored.imports if _is_whole(i, file)]
        modules = [module for module in starred if module]
        # Ask for all these modules' files together, so that one batch reads them.
        self._codebase.files([path for m in modules if not m.is_package for path in m.paths])
        for module in (*self._ambient(file), *modules):
            if (found := self.member(module, name)) and found is not OUTSIDE:
                return found
        return self.global_named(file, name) if file.language.has_global_names else None

    def _follow(self, file: File, written: str, name: str) -> Meaning:
        """Resolve an import to its module or, if `name` is given, to that member of the module."""
        found: Meaning
        if file.language.imports == "namespace":
            names = list(filter(None, [*_SEPARATOR.split(written), name]))
            found, count = self.qualified(file, names)
            if isinstance(found, Symbol) and count < len(names):
                return found.file.symbol(found.local_name, names[-1])
            return found or self._module(file, ".".join(names)) or self._outside(file, written)
        module = self._module(file, written)
        found = self.member(module, name) if module and name else module
        if not found and name and file.language.imports == "python":
            # Try the name as a submodule, since a Python package need not have an `__init__.py`.
            found = self._module(file, f"{written.removesuffix('.')}.{name}")
        return found or (None if module else self._outside(file, written))

    def _outside(self, file: File, written: str) -> Outside | None:
        imports = self._codebase.imports
        is_outside = imports.third_party.is_outside(file.path, written)
        return OUTSIDE if is_outside and not imports.is_ambiguous(file.path, written) else None

    def default(self, file: File) -> Meaning:
        for symbol in file.definitions:
            if symbol.name == "default" or symbol.signature.startswith("export default"):
                return symbol
        exported = _DEFAULT_EXPORT.search(file.code)
        return self.lookup(file, exported[1]) if exported else None

    def global_named(self, file: File, full_name: str) -> Symbol | None:
        """Find a definition by name anywhere in the project, for a language without imports.

        The name may leave out its schema or namespace.
        """
        symbols = [
            symbol
            for symbol in self._codebase.symbols(full_name.rpartition(".")[2])
            if symbol.file.dialect.family == file.dialect.family and symbol.is_named(full_name)
        ]
        inexact = [s for s in symbols if s.entity_type != "method" or "." in full_name]
        exact = [symbol for symbol in symbols if symbol.local_name == full_name]
        return _only(exact if file.language.name == "ruby" else exact or inexact)

    def _find_module(self, file: File, written: str) -> Module | None:
        imports = self._codebase.imports
        if imports.is_ambiguous(file.path, written):
            return None
        links = imports.resolve(file.path, Import(module=written, names=[]))
        paths = frozenset(link.path for link in links)
        return Module(paths, links[0].is_package_member) if links else None

    def _find_ambient(self, file: File) -> list[Module]:
        paths = frozenset(self._codebase.imports.neighbours(file.path))
        return [Module(paths, is_package=True)] if paths else []


def _source_of(name: str, imported: Import, file: File) -> tuple[str, str] | None:
    """If this import binds `name`, return its module and the member ("" for the module)."""
    module, style = imported.module, file.language.imports
    if name in imported.aliases:
        return module, imported.aliases[name]
    if name in imported.names and name not in imported.aliases.values():
        return module, name
    if imported.aliases or (imported.names and "self" not in imported.names):
        return None
    if style == "python":
        return (name, "") if module.partition(".")[0] == name else None
    if style == "go":
        return (module, "") if _GO_PACKAGE.findall(module) == [name] else None
    names_one_thing = style in ("rust", "namespace") and file.language.name != "csharp"
    return (module, "") if names_one_thing and _SEPARATOR.split(module)[-1] == name else None


def _is_whole(imported: Import, file: File) -> bool:
    """Whether the import brings in every name of its module."""
    if imported.aliases:
        return "." in imported.aliases
    return "*" in imported.names or file.language.name in ("csharp", "swift", "bash")


def _only(symbols: list[Symbol]) -> Symbol | None:
    return symbols[0] if len({symbol.key for symbol in symbols}) == 1 else None
