"""Resolves imports, as they are written, to the project's files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from groundwell.engine.blueprint.manifests import Manifests
from groundwell.engine.blueprint.namespaces import Namespaces
from groundwell.engine.blueprint.paths import (
    below,
    folder_of,
    folders_above,
    join,
    name_of,
    tails,
    without_suffix,
)
from groundwell.engine.blueprint.third_party import PYTHON_LIBRARY, ThirdParty
from groundwell.engine.store.lookups import Import
from groundwell.engine.store.project_map import Module
from groundwell.text.languages import language_named

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue")
# Matches import prefixes that frameworks map to the source root without any tsconfig.json.
_USUAL_ALIAS = re.compile(r"^(?:[@~#]/|\$(?=lib/))")
_JS_SUFFIX = re.compile(r"\.[cm]?jsx?$")
_SWIFT_TARGET = re.compile(r"(?:.*/)?Sources/([^/]+)(?=/)")


@dataclass(frozen=True)
class Link:
    """An import of a file. With no names, any of the file's names may be used."""

    path: str
    names: tuple[str, ...] = ()
    is_package_member: bool = False
    """True if the file came as part of a whole imported package, so it may never be used."""


class Resolver:
    def __init__(
        self, languages: Mapping[str, str | None], modules: Iterable[Module], manifests: Manifests
    ) -> None:
        """`languages` maps the path of every file in the project to its language."""
        modules = list(modules)
        self._languages = languages
        self._namespaces = Namespaces(languages, modules, manifests)
        self._aliases = manifests.aliases
        self._exports = [each for package in manifests.packages for each in package.exports]
        self._packages = {
            p.name: folder_of(p.path)
            for p in manifests.packages
            if p.name and not p.path.endswith(".csproj")
        }
        self._swift_targets: dict[str, list[str]] = defaultdict(list)
        self._in_folder: dict[str, list[str]] = defaultdict(list)
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        for path in languages:
            self._in_folder[folder_of(path)].append(path)
            if languages[path] == "swift" and (target := _SWIFT_TARGET.match(path)):
                self._swift_targets[target[1]].append(path)
            for tail in tails(without_suffix(path)):
                self._by_tail[tail].append(path)
        self.root_package = self._name_of_root_package(modules)
        """The name under which Python imports the root folder, if that is a package."""
        self.third_party = ThirdParty(languages, modules, manifests, self.root_package)

    def resolve(self, path: str, imported: Import) -> list[Link]:
        style, module = language_named(self._languages[path]).imports, imported.module
        if style == "python":
            return self._with_submodules(imported, self._python_roots(path, module), _python_file)
        if style == "rust":
            return self._with_submodules(imported, self._rust_roots(path, module), _rust_file)
        if style == "script":
            found = self._first_script(self._script_bases(path, module))
        elif style in ("go", "swift"):
            members = self._go_package(module) if style == "go" else self._swift_targets[module]
            return [Link(file, is_package_member=True) for file in members]
        elif style == "namespace" and not module.endswith(".php"):
            return self._by_namespace(path, imported)
        elif style == "ruby":
            roots = [folder_of(path)] if module.startswith(".") else _roots(path, "lib")
            found = self._first(join(root, module.removesuffix(".rb") + ".rb") for root in roots)
        else:
            found = self._included(path, module)
        return [Link(file, tuple(imported.names)) for file in found]

    def is_ambiguous(self, path: str, module: str) -> bool:
        """Whether a bundler's alias could lead a script's import to another file than `resolve`.

        Bundlers' configuration is not read. So an import that no manifest maps to a file may mean
        any script whose path ends in the same way.
        """
        if language_named(self._languages[path]).imports != "script" or module.startswith("."):
            return False
        if self._first_script(self._declared_bases(path, module)):
            return False
        tail = _JS_SUFFIX.sub("", _USUAL_ALIAS.sub("", module))
        known = {path, *self._first_script(self._script_bases(path, module))}
        return any(
            file.endswith(_SCRIPT_SUFFIXES) and file not in known
            for ending in (tail, f"{tail}/index")
            for file in self._by_tail.get(ending, ())
        )

    def neighbours(self, path: str) -> list[str]:
        """The files whose names a file can use without an import: those of its own package."""
        language = self._languages[path]
        style = language_named(language).imports
        if style == "namespace":
            files = self._namespaces.in_view_of(path)
        elif style == "swift" and (target := _SWIFT_TARGET.match(path)):
            files = self._swift_targets[target[1]]
        elif style in ("go", "swift"):
            files = [f for f in self._in_folder[folder_of(path)] if self._languages[f] == language]
        else:
            files = []
        return [file for file in files if file != path]

    def _first(self, candidates: Iterable[str]) -> list[str]:
        for path in candidates:
            if path in self._languages:
                return [path]
        return []

    def _with_submodules(
        self, imported: Import, bases: Iterable[str], files_of: Callable[[str], list[str]]
    ) -> list[Link]:
        """Resolve `from a import b` or `use a::b`, where `b` may be a file or a name inside one."""
        for base in bases:
            inner = {name: self._first(files_of(join(base, name))) for name in imported.names}
            links = [Link(path) for found in inner.values() for path in found]
            names = tuple(name for name, found in inner.items() if not found)
            if names or not inner:
                links += [Link(path, names) for path in self._first(files_of(base))]
            if links:
                return links
        return []

    def _python_roots(self, path: str, module: str) -> Iterator[str]:
        relative = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(module.lstrip(".")):
            yield join(folder_of(path), "../" * (dots - 1) + (relative or "."))
            return
        first, _, rest = relative.partition("/")
        if first == self.root_package:
            yield rest
        if first in PYTHON_LIBRARY:
            return
        packages = [folder_of(folder_of(p)) for p in self._by_tail.get(f"{first}/__init__", ())]
        # Try each folder that is not itself a package, since any of those may be on the import
        # path.
        for root in (*folders_above(path), "src", *packages):
            if not root or f"{root}/__init__.py" not in self._languages:
                yield join(root, relative)

    def _name_of_root_package(self, modules: Iterable[Module]) -> str | None:
        """If the indexed folder is itself a Python package, infer its name from the imports that
        resolve inside it.
        """
        if "__init__.py" not in self._languages:
            return None
        split = (each.module.partition(".") for module in modules for each in module.imports)
        names = Counter(
            first
            for first, _, rest in split
            if first and rest and self._first(_python_file(rest.replace(".", "/")))
        )
        return next((name for name, _ in names.most_common(1)), None)

    def _rust_roots(self, path: str, module: str) -> Iterator[str]:
        is_root = name_of(path) in ("lib.rs", "main.rs", "mod.rs")
        here = folder_of(path) if is_root else without_suffix(path)
        # Drop everything from the first capitalised part: in `use a::Colour::Red`, only `a` is a
        # module.
        first, *rest = parts = re.sub(r"::[A-Z].*", "", module).split("::")
        relative = "/".join(".." if part == "super" else part for part in rest) or "."
        if first == "crate":
            roots = (f for f in folders_above(path) if self._first(_crate_files(f)))
            yield join(next(roots, ""), relative)
        elif first in ("self", "super"):
            yield join(here if first == "self" else folder_of(here), relative)
        else:
            yield join(here, "/".join(parts))
            crate = self._packages.get(first, self._packages.get(first.replace("_", "-")))
            if crate is not None:
                yield join(crate, f"src/{relative}")

    def _first_script(self, bases: Iterable[str]) -> list[str]:
        return self._first(file for base in bases for file in _script(base))

    def _declared_bases(self, path: str, module: str) -> Iterator[str]:
        """The paths that the manifests' aliases and `exports` map an import to."""
        aliases = [each for folder in folders_above(path) for each in self._aliases.get(folder, ())]
        for pattern, target in (*aliases, *self._exports):
            prefix, star, suffix = pattern.partition("*")
            if module.startswith(prefix) and module.endswith(suffix) if star else module == pattern:
                yield target.replace("*", module.removeprefix(prefix).removesuffix(suffix))

    def _script_bases(self, path: str, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield join(folder_of(path), module)
            return
        yield from self._declared_bases(path, module)
        if alias := _USUAL_ALIAS.match(module):
            for folder in folders_above(path):
                yield from (join(folder, root + module[alias.end() :]) for root in ("src/", ""))
        for name in (module, *folders_above(module)):
            if name in self._packages:
                inner = module.removeprefix(name)
                yield from (join(self._packages[name], root + inner) for root in ("src", "."))

    def _go_package(self, module: str) -> list[str]:
        owner = next((n for n in (module, *folders_above(module)) if n in self._packages), None)
        if owner:
            folders = [join(self._packages[owner], below(owner, f"{module}/."))]
        else:
            folders = [] if self._packages or "." not in module else list(tails(module))
        folder = next((folder for folder in folders if folder in self._in_folder), None)
        files = [] if folder is None else self._in_folder[folder]
        return [path for path in files if path.endswith(".go") and not path.endswith("_test.go")]

    def _by_namespace(self, path: str, imported: Import) -> list[Link]:
        module = imported.module.replace("\\", ".").strip(".")
        links = []
        for full in [f"{module}.{name}" for name in imported.names if name != "*"] or [module]:
            if found := self._namespaces.definition(path, full):
                links.append(Link(found[0], (found[1],)))
            else:
                members = self._namespaces.members(path, full)
                links += [Link(file, is_package_member=True) for file in members]
        return links

    def _included(self, path: str, module: str) -> list[str]:
        """Resolve `#include`, `require` or `source`: beside the file, or in an `include` or `src`
        folder above it.
        """
        wanted = module.lstrip("/")
        roots = [folder_of(path), *_roots(path, "include", "src")]
        found = self._first(join(root, wanted) for root in roots)
        if found or "/" not in wanted:
            return found
        # Otherwise accept the only file whose path ends so. The name has a folder in it, so it is
        # unlikely to be a system header.
        anywhere = self._by_tail.get(without_suffix(wanted), ())
        found = [file for file in anywhere if file.endswith(wanted)]
        return found if len(found) == 1 else []


def _roots(path: str, *names: str) -> list[str]:
    return [join(folder, name) for folder in folders_above(path) for name in names]


def _python_file(base: str) -> list[str]:
    return [join(base, "__init__.py"), f"{base}.py", f"{base}.pyi"]


def _rust_file(base: str) -> list[str]:
    return [f"{base}.rs", join(base, "mod.rs"), *_crate_files(base)]


def _crate_files(folder: str) -> list[str]:
    return [join(folder, "lib.rs"), join(folder, "main.rs")]


def _script(base: str) -> Iterator[str]:
    """The files that a script import may mean. TypeScript writes `./cart.js` for `cart.ts`."""
    yield base
    for stem in (_JS_SUFFIX.sub("", base), join(base, "index")):
        yield from (stem + suffix for suffix in _SCRIPT_SUFFIXES)
