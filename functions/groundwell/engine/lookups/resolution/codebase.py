"""A project's files, read from the index in batches as resolution comes to need them."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from groundwell.engine.blueprint.imports import Resolver
from groundwell.engine.blueprint.manifests import read_manifests
from groundwell.engine.blueprint.paths import plain
from groundwell.engine.lookups.resolution.dialects import DIALECTS
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.store.code import Wanted, read_code, read_layout
from groundwell.engine.store.rpc import Rpc

Item = TypeVar("Item")
Result = TypeVar("Result")

# Limits on what one request reads, to bound its time and memory. Uses in files that stay unread are
# reported as unresolved.
_MOST_BATCHES = 60
_CHARACTERS_A_BATCH = 4_000_000
_MOST_CHARACTERS = 12_000_000


class NotReadError(Exception):
    """Something is needed that has not been read yet. `Codebase.map` reads it and tries again."""


class Codebase:
    def __init__(self, rpc: Rpc, project_id: str) -> None:
        self._rpc, self._project_id = rpc, project_id
        layout = read_layout(rpc, project_id)
        self.freshness, self.unsearched = layout.freshness, layout.unsearched
        self.languages = {plain(path): language for path, language in layout.files}
        modules = (each.model_copy(update={"path": plain(each.path)}) for each in layout.modules)
        manifests = read_manifests({plain(path): text for path, text in layout.texts.items()})
        self.imports = Resolver(self.languages, modules, manifests)
        self._titles = {
            plain(path): path for path, language in layout.files if language in DIALECTS
        }
        self._files: dict[str, File | None] = {}
        self._defining: dict[str, list[str]] = {}
        self._holding: dict[str, dict[str, list[int]]] = {}
        self._wanted = Wanted()
        self._batches_left, self._characters_left = _MOST_BATCHES, _MOST_CHARACTERS

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> dict[Item, Result]:
        """Run `job` on each item, reading files in batches whenever jobs raise `NotReadError`.

        An item that needs more than the limits allow gets no result.
        """
        waiting = order = list(items)
        results = {}
        while True:
            stopped = []
            for item in waiting:
                try:
                    results[item] = job(item)
                except NotReadError:
                    stopped.append(item)
            waiting = stopped
            if not (waiting and self._read_wanted()):
                return {item: results[item] for item in order if item in results}

    def each(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Like `map`, for use inside a job.

        It tries every item before it raises `NotReadError`, so that one batch reads what they all
        need.
        """
        results = []
        for item in items:
            with contextlib.suppress(NotReadError):
                results.append(job(item))
        if len(results) < len(items):
            raise NotReadError
        return results

    def files(self, paths: Sequence[str]) -> list[File]:
        """The parsed source files among `paths`. Raises `NotReadError` if one is not read yet."""
        paths = [path for path in paths if path in self._titles]
        if unread := [path for path in paths if path not in self._files]:
            self._wanted.paths |= dict.fromkeys(self._titles[path] for path in unread)
            raise NotReadError
        return [file for path in paths if (file := self._files[path])]

    def read(self, paths: Iterable[str]) -> dict[str, File]:
        """Read the parsed source files among `paths`, up to the limits. For use outside a job."""
        read = self.map(lambda path: self.files([path]), dict.fromkeys(paths))
        return {path: files[0] for path, files in read.items() if files}

    def is_unread(self, path: str) -> bool:
        return path in self._titles and path not in self._files

    def symbols(self, name: str, among: Callable[[str], bool] = bool) -> list[Symbol]:
        """The definitions and top-level variables of a name, in the files that `among` accepts."""
        files = self.files([path for path in self.paths_defining(name) if among(path)])
        return [symbol for file in files for symbol in file.symbols.get(name, ())]

    def paths_defining(self, name: str) -> list[str]:
        if name not in self._defining:
            self._wanted.defining.add(name)
            raise NotReadError
        return self._defining[name]

    def lines_holding(self, name: str) -> dict[str, list[int]]:
        """The numbers of the lines that hold a name, by path.

        Source files come before tests and copies.
        """
        if name not in self._holding:
            self._wanted.holding.add(name)
            raise NotReadError
        return self._holding[name]

    def _read_wanted(self) -> bool:
        wanted, self._wanted = self._wanted, Wanted()
        if self._batches_left <= 0 or self._characters_left <= 0:
            return False
        length = min(_CHARACTERS_A_BATCH, self._characters_left)
        batch = read_code(self._rpc, self._project_id, wanted, length)
        self._batches_left -= 1
        self._characters_left -= sum(len(file.text) for file in batch.files)
        self._files |= dict.fromkeys(map(plain, wanted.paths.keys() - batch.deferred))
        self._files |= {
            plain(stored.path): File(stored)
            for stored in batch.files
            if stored.language in DIALECTS
        }
        for name in wanted.defining:
            self._defining[name] = [plain(path) for path in batch.defining.get(name, ())]
        for name in wanted.holding:
            self._holding[name] = {plain(path): rows for path, rows in batch.holding.get(name, ())}
        return True
