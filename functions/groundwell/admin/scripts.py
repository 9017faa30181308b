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
    """Its path below `sql/`, such as `routines/watch/sources.sql`."""
    text: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def runs_once(self) -> bool:
        return self.folder == "migrations"

    @property
    def defines_types(self) -> bool:
        """Whether this script defines the composite types.

        Applying it again recreates them, so every routine that uses them must be recreated too.
        """
        return self.name == "routines/base/types.sql"

    @property
    def folder(self) -> str:
        return folder_of(self.name)

    @property
    def declared(self) -> list[str]:
        """The qualified names of its functions and views, once for each overload."""
        return [] if self.runs_once else [name.lower() for name in _DECLARATION.findall(self.text)]


def folder_of(name: str) -> str:
    """The group of scripts that is applied together with this one: its folder, or all routines."""
    return "routines" if name.startswith("routines/") else name.rpartition("/")[0]


def available_apps(root: Path) -> list[str]:
    return sorted(path.name for path in root.glob("apps/*") if path.is_dir())


def load_scripts(root: Path, apps: Iterable[str]) -> list[Script]:
    """Migrations by their numbers, routines as `order.txt` lists them, then the apps."""
    known, wanted = available_apps(root), sorted(set(apps))
    for app in wanted:
        if app not in known:
            raise InvalidRequestError(
                f"There is no app called {app!r}.", f"Choose from: {', '.join(known)}."
            )
    routines = root / "routines"
    paths = [
        *_numbered(root / "migrations"),
        *(routines / name for name in (routines / "order.txt").read_text(encoding="utf-8").split()),
        *(path for app in wanted for path in _numbered(root / "apps" / app)),
    ]
    return [
        Script(path.relative_to(root).as_posix(), path.read_text(encoding="utf-8"))
        for path in paths
    ]


def _numbered(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.sql"))
