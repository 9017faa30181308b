"""What package.json, tsconfig.json, pyproject.toml, Cargo.toml and go.mod say of a project.

They are users' files and may be broken or cut short, so whatever is not as expected is passed over.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from groundwell.engine.blueprint.paths import folder_of, join, name_of

_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])')
_GO_MODULE = re.compile(r"^module\s+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    path: str
    """Of its manifest."""
    name: str
    description: str = ""
    commands: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Manifests:
    packages: list[Package] = field(default_factory=list)
    aliases: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """For the scripts below a folder: import patterns such as `@/*`, and the paths they mean."""


def read_manifests(texts: Mapping[str, str]) -> Manifests:
    manifests = Manifests()
    for path, text in texts.items():
        name, data = name_of(path).lower(), _parse(path, text.lstrip("\ufeff"))
        if name == "go.mod" and (module := _GO_MODULE.search(text)):
            manifests.packages.append(Package(path, module[1]))
        elif name == "package.json":
            binary = data.get("bin")
            commands = {_text(data, "name"): binary} if isinstance(binary, str) else binary
            manifests.packages.append(_package(path, data, commands))
        elif name.endswith(".toml"):
            table = _table(data, "project") or _table(data, "package")
            table = table or _table(_table(data, "tool"), "poetry")
            manifests.packages.append(_package(path, table, table.get("scripts")))
        elif options := _table(data, "compilerOptions"):
            manifests.aliases.setdefault(folder_of(path), []).extend(_aliases(path, options))
    return manifests


def _package(path: str, table: dict[str, Any], commands: object) -> Package:
    pairs = commands.items() if isinstance(commands, dict) else ()
    named = {name: target for name, target in pairs if isinstance(target, str)}
    return Package(path, _text(table, "name"), _text(table, "description"), named)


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
