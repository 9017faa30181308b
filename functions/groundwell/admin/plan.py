"""Decides which scripts to apply, from the ledger: the table that records the applied ones."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from groundwell.admin.scripts import Script, available_apps, folder_of, load_scripts
from groundwell.errors import ConflictError

RELEASE = metadata.version("groundwell")


@dataclass(frozen=True)
class Entry:
    """A row of the ledger."""

    name: str
    checksum: str
    declared: list[str]
    release: str

    @classmethod
    def of(cls, script: Script) -> "Entry":
        return cls(script.name, script.checksum, script.declared, RELEASE)


@dataclass(frozen=True)
class Plan:
    scripts: list[Script]
    """The whole release, with the apps that are installed or asked for."""
    ledger: list[Entry]
    migrations: list[Script]
    """The migrations that are not applied yet."""
    changed: list[Script]
    """The routines and apps to apply again: every script of a folder in which any changed."""

    @property
    def replaceable(self) -> list[Script]:
        """The `changed` scripts, without the one that defines types if it is itself unchanged."""
        applied = {(entry.name, entry.checksum) for entry in self.ledger}
        return [
            each
            for each in self.changed
            if not (each.defines_types and (each.name, each.checksum) in applied)
        ]

    @property
    def is_empty(self) -> bool:
        return not (self.migrations or self.changed)

    @property
    def changes_routines(self) -> bool:
        return any(script.folder == "routines" for script in self.changed)

    def with_routines(self) -> "Plan":
        """This plan with every routine applied again, which restores their grants and cron jobs."""
        again = [each for each in self.scripts if each.folder == "routines" or each in self.changed]
        return replace(self, changed=again)

    @property
    def repeatable(self) -> list[Script]:
        return [script for script in self.scripts if not script.runs_once]

    @property
    def declared(self) -> list[str]:
        return [name for script in self.scripts for name in script.declared]

    @property
    def once_declared(self) -> list[str]:
        return [name for entry in self.ledger for name in entry.declared]


def make_plan(root: Path, apps: Iterable[str], ledger: list[Entry]) -> Plan:
    installed = {entry.name.split("/")[1] for entry in ledger if entry.name.startswith("apps/")}
    scripts = load_scripts(root, {*apps, *installed.intersection(available_apps(root))})
    _check_history(scripts, ledger)

    applied = {(entry.name, entry.checksum) for entry in ledger}
    shipped = {(script.name, script.checksum) for script in scripts}
    folders = {folder_of(name) for name, _ in applied ^ shipped}
    if "migrations" in folders:
        folders.add("routines")
    return Plan(
        scripts,
        ledger,
        [each for each in scripts if each.runs_once and (each.name, each.checksum) not in applied],
        [each for each in scripts if not each.runs_once and each.folder in folders],
    )


def _check_history(scripts: list[Script], ledger: list[Entry]) -> None:
    checksums = {script.name: script.checksum for script in scripts}
    for entry in ledger:
        is_migration = entry.name.startswith("migrations/")
        is_unknown = is_migration and entry.name not in checksums
        if is_unknown or version_numbers(entry.release) > version_numbers(RELEASE):
            raise ConflictError(
                f"The database is newer than this Groundwell ({RELEASE}): it has "
                f"sql/{entry.name} from release {entry.release}.",
                "Upgrade Groundwell.",
                code="newer_database",
            )
        if is_migration and checksums[entry.name] != entry.checksum:
            raise ConflictError(
                f"sql/{entry.name} was edited after it was applied.",
                "Restore the file, and make the change in a new migration.",
                code="edited_migration",
            )


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])
