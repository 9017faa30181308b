"""Finds the modules of this package that a function can import, by reading its source."""

import ast
import functools
from collections.abc import Iterable
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[3]
"""The folder that holds the package."""
# Named only by `from groundwell import Client`, and by the embedded stack's choice of model.
_NEVER_DEPLOYED = ("groundwell.client", "groundwell.connection", "groundwell.engine.models.local")


def source_files(entries: Iterable[str], without: Iterable[str]) -> dict[str, bytes]:
    """By path, the entry modules and all that they import, whether at once or on first use."""
    seen = {*_NEVER_DEPLOYED, *without}
    waiting = list(entries)
    files = {}
    while waiting:
        module = waiting.pop()
        if module in seen or (path := _file_of(module)) is None:
            continue
        seen.add(module)
        source = files[path.relative_to(_ROOT).as_posix()] = path.read_bytes()
        waiting += [module.rpartition(".")[0], *imported_by(source)]
    return files


@functools.cache
def imported_by(source: bytes) -> frozenset[str]:
    """Every name that may be a module: `from a import b` gives both `a` and `a.b`."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
    return frozenset(names)


def _file_of(module: str) -> Path | None:
    if module.partition(".")[0] != "groundwell":
        return None
    stem = _ROOT.joinpath(*module.split("."))
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        # By the folder's own listing: on macOS, the class `Client` would match client.py.
        if path.is_file() and path in path.parent.iterdir():
            return path
    return None
