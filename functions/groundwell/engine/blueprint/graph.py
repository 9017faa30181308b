"""Who uses whom, and from that, which files and definitions matter most."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from groundwell.engine.blueprint.imports import Link, Resolver
from groundwell.engine.blueprint.paths import (
    folder_of,
    is_below,
    letters,
    name_of,
    nearest,
    stands_for_folder,
    without_suffix,
)
from groundwell.engine.store.lookups import Import
from groundwell.engine.store.project_map import Definition, File, Module
from groundwell.text.languages import language_named

# A folder's index offers a name to users outside the project, whom the graph cannot see.
_USERS_PER_OFFER = 4
_LEAST_VARIABLE = 2
_MINOR_KINDS = {"interface": 0.5, "type": 0.3, "index": 0.1, "policy": 0.3, "trigger": 0.5}


class Graph:
    def __init__(
        self, files: Mapping[str, File], modules: Mapping[str, Module], resolver: Resolver
    ) -> None:
        self._files, self._modules, self._resolver = files, modules, resolver
        self._defined = {
            path: {*module.variables, *(d.name for d in module.definitions if d.is_outer)}
            for path, module in modules.items()
        }
        self._tables = {
            d.name for module in modules.values() for d in module.definitions if d.kind == "table"
        }
        self._definers: dict[str, list[str]] = defaultdict(list)
        self._links: dict[str, list[Link]] = defaultdict(list)
        self._sources: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self._users: dict[str, set[str]] = defaultdict(set)
        self._name_users: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._offered: Counter[tuple[str, str]] = Counter()
        self._origin = cache(self._find_origin)
        self.uses: dict[str, set[str]] = defaultdict(set)
        """The files that each file depends on."""
        self.offers: dict[str, list[tuple[str, str]]] = {}
        """For a folder's index, the files and names below it that it passes on."""
        self.unresolved: dict[str, list[str]] = defaultdict(list)
        """The modules that each file imports and that lead to no file."""
        for path, module in modules.items():
            self._read_imports(module)
            for name in self._defined[path]:
                self._definers[name].append(path)
        for path in modules:
            self._connect(path)

    def defined(self, path: str) -> set[str]:
        return self._defined[path]

    def user_count(self, path: str) -> int:
        return len(self._users[path])

    def file_weight(self, path: str) -> float:
        """A file matters if much is built on it, if it builds on much, and if it holds much."""
        offers = max((self._offered[path, name] for name in self._defined[path]), default=0)
        # Damped, or small helpers that everything imports would outweigh what the project is for.
        users = (len(self._users[path]) + _USERS_PER_OFFER * offers) ** 0.75
        return math.sqrt(
            (1 + users + len(self.uses[path]) / 3) * math.sqrt(self._files[path].lines)
        )

    def name_weight(self, path: str, name: str) -> float:
        users = len(self._name_users.get((path, name), ()))
        return math.sqrt(0.5 + users + _USERS_PER_OFFER * self._offered[path, name])

    def definition_weight(self, path: str, definition: Definition) -> float:
        weight = self.name_weight(path, definition.name) * math.sqrt(math.sqrt(definition.lines))
        return weight * _MINOR_KINDS.get(definition.kind, 1) * (1 if definition.exported else 0.2)

    def main_names(self, path: str) -> dict[str, float]:
        """A file's definitions and its much-used variables, by weight, the weightiest first."""
        module = self._modules[path]
        weights = {
            name: self.variable_weight(path, name) for name in module.variables if name[0] != "_"
        }
        weights = {name: weight for name, weight in weights.items() if weight > _LEAST_VARIABLE}
        for definition in module.definitions:
            if definition.is_outer:
                weight = self.definition_weight(path, definition)
                weights[definition.name] = max(weight, weights.get(definition.name, 0))
        stem = letters(without_suffix(name_of(path)))
        for name in weights:
            # `createSlice` is what `createSlice.ts` is for.
            weights[name] *= 2.5 if letters(name) == stem else 1
        return dict(sorted(weights.items(), key=lambda item: (-item[1], item[0])))

    def variable_weight(self, path: str, name: str) -> float:
        return self.name_weight(path, name) * (1 if name.isupper() else 1.5)

    def _read_imports(self, module: Module) -> None:
        for imported in module.imports:
            links = self._resolver.resolve(module.path, imported)
            self._links[module.path] += [link for link in links if link.path in self._modules]
            if not links:
                self.unresolved[module.path].append(imported.module)
        for link in self._links[module.path]:
            for name in link.names:
                self._sources[module.path].setdefault(name, []).append(link.path)

    def _connect(self, path: str) -> None:
        imported = list(self._imported_names(path))
        certain = [*imported, *self._package_names(path)]
        self.uses[path] = {origin for origin, _ in certain} - {path}
        for origin, name in [*certain, *self._global_names(path)]:
            if origin != path:
                self._users[origin].add(path)
                self._name_users[origin, name].add(path)
        for link in self._links[path]:
            if not link.is_package_member:
                self._users[link.path].add(path)
        if stands_for_folder(path):
            self._note_offers(path, imported)

    def _note_offers(self, path: str, imported: list[tuple[str, str]]) -> None:
        """An index that defines about as much as it imports is an ordinary file."""
        everything = [
            (origin, definition.name)
            for origin in self._sources[path].get("*", ())
            for definition in self._modules[origin].definitions
            if definition.is_outer and definition.exported
        ]
        imports = self._modules[path].imports
        # Rust passes on only the names that `pub use` lists.
        is_explicit = any(each.is_private for each in imports)
        public = {name for each in imports if not each.is_private for name in each.names}
        offers = sorted(
            (origin, name)
            for origin, name in {*imported, *everything}
            if name in self._defined[origin] and origin != path
            if is_below(folder_of(path), origin) and (name in public or not is_explicit)
        )
        own_lines = sum(d.lines for d in self._modules[path].definitions if d.is_outer)
        if len(offers) > 1 and own_lines < self._files[path].lines / 2:
            self.offers[path] = offers
            self._offered.update(offers)

    def _imported_names(self, path: str) -> Iterator[tuple[str, str]]:
        """Each name with the file that defines it. The name is empty if only the file is known."""
        uses = self._modules[path].uses
        for link in self._links[path]:
            if link.is_package_member:
                continue
            names: Iterable[str] = link.names
            if not link.names or "*" in link.names:
                # Only an index is imported for the names that it has itself imported.
                names = uses if stands_for_folder(link.path) else uses & self._defined[link.path]
            found = [(origin, n) for n in names if (origin := self._origin(link.path, n))]
            yield from found or [(link.path, "")]

    def _package_names(self, path: str) -> Iterator[tuple[str, str]]:
        """The names that it uses from its own package, and from those that it imports whole."""
        module = self._modules[path]
        named = {name for each in module.imports for name in _bound_names(each)}
        names = module.uses - self._defined[path] - named - {"main", "init"}
        neighbours = set(self._resolver.neighbours(path))
        members = {link.path for link in self._links[path] if link.is_package_member}
        for name in names if neighbours or members else ():
            definers = self._definers[name]
            found = [file for file in definers if file in neighbours]
            imported = [file for file in definers if file in members]
            if language_named(self._files[path].language).imports == "go":
                # Go refuses an unused import, and `a.New` and `b.New` may both be meant.
                yield from ((file, name) for file in found + imported)
            elif len(set(map(folder_of, found := nearest(path, found or imported)))) == 1:
                yield from ((file, name) for file in found)

    def _find_origin(self, path: str, name: str) -> str | None:
        """Follows re-exports."""
        queue, seen = [path], {path}
        for current in queue:
            if name in self._defined[current]:
                return current
            sources = self._sources[current]
            for source in (*sources.get(name, ()), *sources.get("*", ())):
                if source not in seen:
                    seen.add(source)
                    queue.append(source)
        return None

    def _global_names(self, path: str) -> Iterator[tuple[str, str]]:
        """The names that it uses and that one file of its language alone defines."""
        language = self._files[path].language
        if not language_named(language).has_global_names:
            return
        for name in self._modules[path].uses - self._defined[path] - {"main"}:
            if language == "sql" and "_" not in name and name not in self._tables:
                # Any word of a statement counts as a use, and a plain one is seldom a function.
                continue
            definers = [p for p in self._definers[name] if self._files[p].language == language]
            if len(definers) == 1:
                yield definers[0], name


def _bound_names(imported: Import) -> list[str]:
    """`import java.util.List` settles what `List` means, whatever the project defines."""
    is_qualified = "." in imported.module and "/" not in imported.module
    return imported.names or [imported.module.rpartition(".")[2]] * is_qualified
