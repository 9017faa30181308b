"""Reads package.json, tsconfig.json, pyproject.toml, Cargo.toml, go.mod and .csproj files.

They may be broken or cut short, so anything unexpected in them is ignored.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from groundwell.engine.blueprint.paths import (
    folder_of,
    folders_above,
    join,
    name_of,
    without_suffix,
)

_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])')
_BUILT = re.compile(r"(^|/)(?:dist|build)/")
_GO_MODULE = re.compile(r"^module\s+(\S+)", re.MULTILINE)
_GO_REQUIREMENT = re.compile(r"^(?:require)?[ \t]+(\S+) v\d", re.MULTILINE)
_REFERENCE = re.compile(r'<!--.*?(?:-->|\Z)|<(Package|Project)Reference\s+Include="([^"]+)"', re.S)


@dataclass(frozen=True)
class Package:
    path: str
    """The path of its manifest."""
    name: str
    description: str = ""
    commands: Mapping[str, str] = field(default_factory=dict)
    requires: frozenset[str] = frozenset()
    """The names of the packages that it declares as dependencies."""
    references: tuple[str, ...] = ()
    """For a .NET project, the manifests of the projects that it builds on."""
    exports: tuple[tuple[str, str], ...] = ()
    """For an npm package: import patterns such as `@shop/db/*`, and the paths they mean."""


@dataclass
class Manifests:
    packages: list[Package] = field(default_factory=list)
    aliases: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """For the scripts below a folder: import patterns such as `@/*`, and the paths they mean."""

    def around(self, path: str, suffix: str) -> list[Package]:
        """The packages whose folders contain `path`, innermost first.

        Only manifests whose names end with `suffix` count.
        """
        return [
            package
            for folder in folders_above(path)
            for package in self._by_folder.get(folder, ())
            if package.path.endswith(suffix)
        ]

    @cached_property
    def _by_folder(self) -> dict[str, list[Package]]:
        packages: dict[str, list[Package]] = {}
        for package in self.packages:
            packages.setdefault(folder_of(package.path), []).append(package)
        return packages


def read_manifests(texts: Mapping[str, str]) -> Manifests:
    manifests = Manifests()
    for path, text in texts.items():
        name, data = name_of(path).lower(), _parse(path, text.lstrip("\ufeff"))
        if name == "go.mod" and (module := _GO_MODULE.search(text)):
            requires = frozenset(_GO_REQUIREMENT.findall(text))
            manifests.packages.append(Package(path, module[1], requires=requires))
        elif name.endswith(".csproj"):
            manifests.packages.append(_dotnet_project(path, text))
        elif name == "package.json":
            binary = data.get("bin")
            commands = {_text(data, "name"): binary} if isinstance(binary, str) else binary
            package = _package(path, data, commands, _requirements(data))
            entries = [data.get(key) for key in ("exports", "module", "main")]
            exports = _subpaths(path, package.name, entries) if package.name else ()
            manifests.packages.append(replace(package, exports=tuple(exports)))
            private = _subpaths(path, "", data.get("imports"))
            manifests.aliases.setdefault(folder_of(path), []).extend(private)
        elif name.endswith(".toml"):
            table = _table(data, "project") or _table(data, "package")
            table = table or _table(_table(data, "tool"), "poetry")
            manifests.packages.append(
                _package(path, table, table.get("scripts"), _requirements(data))
            )
        elif options := _table(data, "compilerOptions"):
            manifests.aliases.setdefault(folder_of(path), []).extend(_aliases(path, options))
    return manifests


def _package(
    path: str, table: dict[str, Any], commands: object, requires: Iterable[str]
) -> Package:
    pairs = commands.items() if isinstance(commands, dict) else ()
    named = {name: target for name, target in pairs if isinstance(target, str)}
    return Package(
        path, _text(table, "name"), _text(table, "description"), named, frozenset(requires)
    )


def _subpaths(path: str, pattern: str, value: object) -> Iterator[tuple[str, str]]:
    """Flatten package.json's `exports` or `imports` into (import pattern, path) pairs.

    Each condition, such as `types`, gives a pair of its own.
    """
    waiting = [(pattern, value)]
    for name, item in waiting:
        if isinstance(item, str):
            target = join(folder_of(path), item)
            yield name, target
            # Also try `src/` in place of `dist/` or `build/`, since build output is seldom
            # committed.
            yield name, _BUILT.sub(r"\1src/", target).replace(".d.ts", "")
        elif isinstance(item, list):
            waiting += [(name, each) for each in item]
        elif isinstance(item, dict):
            waiting += [
                (name + key.removeprefix(".") if key.startswith((".", "#")) else name, each)
                for key, each in item.items()
            ]


def _requirements(data: dict[str, Any]) -> Iterator[str]:
    """The names in every dependency table, such as `devDependencies` or Cargo's by target."""
    targets = _table(data, "target")
    for table in (data, _table(data, "workspace"), *(_table(targets, key) for key in targets)):
        for key in table:
            if key.lower().endswith("dependencies"):
                yield from _table(table, key)


def _dotnet_project(path: str, text: str) -> Package:
    found = _REFERENCE.findall(text.replace("\\", "/"))
    return Package(
        path,
        without_suffix(name_of(path)),
        requires=frozenset(name for kind, name in found if kind == "Package"),
        references=tuple(join(folder_of(path), name) for kind, name in found if kind == "Project"),
    )


def _aliases(path: str, options: dict[str, Any]) -> list[tuple[str, str]]:
    base = join(folder_of(path), _text(options, "baseUrl") or ".")
    aliases = [
        (pattern, join(base, target))
        for pattern, targets in _table(options, "paths").items()
        for target in (targets if isinstance(targets, list) else ())
        if isinstance(target, str)
    ]
    return [*aliases, ("*", join(base, "*"))] if "baseUrl" in options else aliases


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        if path.endswith(".toml"):
            return tomllib.loads(text)
        if path.endswith(".json"):
            data = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
            return data if isinstance(data, dict) else {}
    except (ValueError, RecursionError):
        pass
    return {}


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := data.get(key), dict) else {}


def _text(data: dict[str, Any], key: str) -> str:
    return value if isinstance(value := data.get(key), str) else ""
