"""Resolves imports, as they are written, to the project's files."""

import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from groundwell.engine.blueprint.manifests import Manifests
from groundwell.engine.blueprint.paths import (
    below,
    folder_of,
    folders_above,
    join,
    name_of,
    tails,
    without_suffix,
)
from groundwell.engine.store.lookups import Import
from groundwell.engine.store.project_map import Module
from groundwell.text.languages import language_named

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue")
# What frameworks mean by these, when no tsconfig.json says.
_USUAL_ALIAS = re.compile(r"[@~#]/|\$(?=lib/)")
_PYTHON_LIBRARY = sys.stdlib_module_names | {"__main__"}
_SEPARATOR = re.compile(r"::|[.\\]")
_STANDARD_LIBRARY = re.compile(r"node:|(std|core|alloc|javax?|kotlin|System|crate|self|super)$")


@dataclass(frozen=True)
class Link:
    """An import of a file. With no names, any of the file's names may be used."""

    path: str
    names: tuple[str, ...] = ()


class Resolver:
    def __init__(
        self, languages: Mapping[str, str | None], modules: Iterable[Module], manifests: Manifests
    ) -> None:
        """`languages` has every file of the project."""
        self._languages = languages
        self._aliases = manifests.aliases
        self._packages = {p.name: folder_of(p.path) for p in manifests.packages if p.name}
        self._in_folder: dict[str, list[str]] = defaultdict(list)
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        for path in languages:
            self._in_folder[folder_of(path)].append(path)
            for tail in tails(without_suffix(path)):
                self._by_tail[tail].append(path)
        self.root_package = self._name_of_root_package(modules)

    def resolve(self, path: str, imported: Import) -> list[Link]:
        style, module = language_named(self._languages[path]).imports, imported.module
        if style == "python":
            return self._with_submodules(imported, self._python_roots(path, module), _python_file)
        if style == "rust":
            return self._with_submodules(imported, self._rust_roots(path, module), _rust_file)
        if style == "script":
            found = self._first(
                f for base in self._script_bases(path, module) for f in _script(base)
            )
        elif style == "go":
            found = self._go_package(module)
        elif style == "namespace" or "\\" in module:
            return self._by_namespace(path, imported)
        else:
            found = self._included(path, module)
        return [Link(file, tuple(imported.names)) for file in found]

    def outside_package(self, path: str, module: str) -> str | None:
        """The third-party package that an unresolved import names, where the name shows it."""
        language, parts = self._languages[path], module.split("/")
        if language == "python":
            name = module.partition(".")[0]
            is_own = name == self.root_package or f"{name}/__init__" in self._by_tail
            return None if is_own or name in _PYTHON_LIBRARY else name or None
        if language_named(language).imports == "script" and not _USUAL_ALIAS.match(module):
            name = "/".join(parts[: 2 if module.startswith("@") else 1])
        elif language == "go" and "." in parts[0]:
            name = "/".join(parts[:3])
        elif language in ("rust", "ruby", "swift"):
            name = parts[0].partition("::")[0]
        else:
            return None
        return None if name.startswith(".") or _STANDARD_LIBRARY.match(name) else name or None

    def _first(self, candidates: Iterable[str]) -> list[str]:
        for path in candidates:
            if path in self._languages:
                return [path]
        return []

    def _with_submodules(
        self, imported: Import, bases: Iterable[str], files_of: Callable[[str], list[str]]
    ) -> list[Link]:
        """In `from a import b` and `use a::b`, `b` may be a file or a name in one."""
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
        if first in _PYTHON_LIBRARY:
            return
        packages = [folder_of(folder_of(p)) for p in self._by_tail.get(f"{first}/__init__", ())]
        # Any folder that is not itself a package may be on the import path.
        for root in (*folders_above(path), "src", *packages):
            if not root or f"{root}/__init__.py" not in self._languages:
                yield join(root, relative)

    def _name_of_root_package(self, modules: Iterable[Module]) -> str | None:
        """When the indexed folder is itself a package, only its imports tell its name."""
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
        first, *rest = parts = module.split("::")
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

    def _script_bases(self, path: str, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield join(folder_of(path), module)
            return
        for folder in folders_above(path):
            for pattern, target in self._aliases.get(folder, ()):
                prefix, star, _ = pattern.partition("*")
                if module.startswith(prefix) if star else module == pattern:
                    yield target.replace("*", module.removeprefix(prefix))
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
        return [path for path in files if path.endswith(".go")]

    def _by_namespace(self, path: str, imported: Import) -> list[Link]:
        """`shop.cart.Cart` is a file whose path ends so, with or without the vendor's part."""
        namespace = _SEPARATOR.sub("/", imported.module).strip("/")
        links = []
        for full in [f"{namespace}/{name}" for name in imported.names] or [namespace]:
            shorter = full.partition("/")[2]
            keys = [full, folder_of(full), *([shorter] if "/" in shorter else [])]
            found = next((self._by_tail[key] for key in keys if key in self._by_tail), [])
            links += [Link(file) for file in self._nearest(path, found)]
        return links

    def _included(self, path: str, module: str) -> list[str]:
        """`#include`, `require` and `source`: beside the file, or else anywhere."""
        wanted = join("", module.lstrip("/"))
        suffix = posixpath.splitext(wanted)[1] or posixpath.splitext(path)[1]
        stem = wanted.removesuffix(suffix)
        anywhere = [file for file in self._by_tail.get(stem, ()) if file.endswith(suffix)]
        return self._first([join(folder_of(path), stem + suffix)]) or self._nearest(path, anywhere)

    @staticmethod
    def _nearest(path: str, files: Sequence[str]) -> list[str]:
        others = [file for file in files if file != path]
        return sorted(others, key=lambda file: -len(posixpath.commonprefix([path, file])))[:1]


def _python_file(base: str) -> list[str]:
    return [join(base, "__init__.py"), f"{base}.py", f"{base}.pyi"]


def _rust_file(base: str) -> list[str]:
    return [f"{base}.rs", join(base, "mod.rs"), *_crate_files(base)]


def _crate_files(folder: str) -> list[str]:
    return [join(folder, "lib.rs"), join(folder, "main.rs")]


def _script(base: str) -> Iterator[str]:
    """TypeScript writes `./cart.js` for `cart.ts`."""
    yield base
    for stem in (re.sub(r"\.[cm]?jsx?$", "", base), join(base, "index")):
        yield from (stem + suffix for suffix in _SCRIPT_SUFFIXES)
