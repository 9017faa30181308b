"""The SQL files of a release, in the order in which they are applied."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from groundwell.errors import InvalidRequestError

_DECLARATION = re.compile(
    r"^create\s+or\s+replace\s+(?:function|procedure|view)\s+(\w+\.\w+)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Script:
    name: str
    """Its path below `sql/`, such as `routines/watch/10_sources.sql`."""
    text: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def runs_once(self) -> bool:
        return self.folder == "migrations"

    @property
    def folder(self) -> str:
        return folder_of(self.name)

    @property
    def declared(self) -> list[str]:
        """The qualified names of its functions and views, once for each overload."""
        return [] if self.runs_once else [name.lower() for name in _DECLARATION.findall(self.text)]


def folder_of(name: str) -> str:
    """The scripts of one folder are applied together. All the routines count as one."""
    return "routines" if name.startswith("routines/") else name.rpartition("/")[0]


def available_apps(root: Path) -> list[str]:
    return sorted(path.name for path in root.glob("apps/*") if path.is_dir())


def load_scripts(root: Path, apps: Iterable[str]) -> list[Script]:
    """Migrations, then routines, then apps, each in the order of the files' leading numbers."""
    known, wanted = available_apps(root), sorted(set(apps))
    for app in wanted:
        if app not in known:
            raise InvalidRequestError(
                f"There is no app called {app!r}.", f"Choose from: {', '.join(known)}."
            )
    return [
        Script(path.relative_to(root).as_posix(), path.read_text(encoding="utf-8"))
        for folder in ("migrations", "routines", *(f"apps/{app}" for app in wanted))
        for path in sorted((root / folder).rglob("[0-9]*.sql"), key=lambda path: path.name)
    ]
