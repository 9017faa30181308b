"""Which files declare which package or namespace, in Java, Kotlin, C# and PHP."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from groundwell.engine.blueprint.manifests import Manifests
from groundwell.engine.blueprint.paths import folder_of, nearest
from groundwell.engine.store.project_map import Module
from groundwell.text.languages import language_named


class Namespaces:
    def __init__(
        self, languages: Mapping[str, str | None], modules: Iterable[Module], manifests: Manifests
    ) -> None:
        self._languages = languages
        self._references = {package.path: package.references for package in manifests.packages}
        self._built_on = cache(self._find_built_on)
        self._declared: dict[str, tuple[str, ...]] = {}
        self._members: dict[str, list[str]] = defaultdict(list)
        self._definers: dict[str, list[str]] = defaultdict(list)
        self._project: dict[str, str] = {}
        """The .NET project of each file, by its manifest; empty if it has none."""
        self._global_usings: dict[str, list[str]] = defaultdict(list)
        for module in modules:
            if language_named(languages.get(module.path)).imports == "namespace":
                projects = manifests.around(module.path, ".csproj")
                self._add(module, projects[0].path if projects else "")

    def definition(self, path: str, full_name: str) -> tuple[str, str] | None:
        """The file and the name that `shop.Cart` or `shop.Cart.total` means to the file `path`."""
        for name in (full_name, full_name.rpartition(".")[0]):
            if files := nearest(path, self._reachable(path, self._definers.get(name, ()))):
                return files[0], name.rpartition(".")[2]
        return None

    def members(self, path: str, namespace: str) -> list[str]:
        """The files of a namespace that the file `path` could use."""
        return self._reachable(path, self._members.get(namespace, ()))

    def in_view_of(self, path: str) -> list[str]:
        """The files whose names need no import. C# also sees the namespaces around its own."""
        namespaces = list(self._declared.get(path, ()))
        if self._languages[path] == "csharp":
            namespaces = [outer for name in namespaces for outer in _outwards(name)]
            namespaces += self._global_usings[self._project.get(path, "")]
        elif namespaces == [""]:
            # Files without a package are usually separate programs.
            return [file for file in self.members(path, "") if folder_of(file) == folder_of(path)]
        return [file for name in dict.fromkeys(namespaces) for file in self.members(path, name)]

    def _add(self, module: Module, project: str) -> None:
        self._project[module.path] = project
        self._declared[module.path] = module.namespaces or ("",)
        self._global_usings[project] += [each.module for each in module.imports if each.is_global]
        for namespace in self._declared[module.path]:
            self._members[namespace].append(module.path)
            for definition in module.definitions:
                if namespace and definition.is_outer and not definition.parent:
                    self._definers[f"{namespace}.{definition.name}"].append(module.path)

    def _reachable(self, path: str, files: Iterable[str]) -> list[str]:
        """A .NET project sees only those that it references, whatever namespaces they share."""
        projects = self._built_on(self._project.get(path, ""))
        runtime = _runtime(self._languages[path])
        return [
            file
            for file in files
            if self._project[file] in projects and _runtime(self._languages[file]) == runtime
        ]

    def _find_built_on(self, project: str) -> set[str]:
        queue = [project]
        for current in queue:
            queue += [each for each in self._references.get(current, ()) if each not in queue]
        return set(queue)


def _runtime(language: str | None) -> str | None:
    """Kotlin and Java import each other."""
    return "java" if language == "kotlin" else language


def _outwards(namespace: str) -> Iterator[str]:
    """`a.b`, `a`, and the global namespace."""
    yield namespace
    while namespace:
        namespace = namespace.rpartition(".")[0]
        yield namespace
