"""Finds a folder's files and reads them, never leaving the folder."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from groundwell.cli.mirror import git, rules
from groundwell.errors import InvalidRequestError, NotFoundError, SkippedDocumentError

# A PostgreSQL index entry holds about 2,700 bytes.
_MAX_PATH_BYTES = 2000


class Signature(NamedTuple):
    """Changes whenever a file's bytes do, even if its modification time is put back."""

    size: int
    inode: int
    modified_ns: int
    changed_ns: int


@dataclass(frozen=True)
class File:
    location: str
    signature: Signature
    folder: Path | None
    """The folder that it was found in; None for a file that was named directly."""

    def read(self) -> bytes:
        # The flags matter only if the file has become a link or a pipe since it was listed.
        def opener(path: str, flags: int) -> int:
            return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

        try:
            with open(self.location, "rb", opener=opener) as file:
                return file.read()
        except OSError as error:
            raise SkippedDocumentError(_unreadable(error)) from None


@dataclass
class FileSet:
    """Both are keyed by the path that a hit would show."""

    files: dict[str, File] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, location: str, status: os.stat_result, folder: Path | None) -> None:
        path = storable(name)
        if reason := _reason_from_kind(status) or _reason_from_path(path):
            self.skipped[path] = reason
            return
        signature = Signature(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
        self.files[path] = File(location, signature, folder)


def storable(name: str) -> str:
    """A file name as valid text: bytes that are not UTF-8 become escapes such as `\\xe9`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def path_below(folder: Path, location: str) -> str | None:
    """A file's path in a mirrored folder, which may have been reached through a link."""
    if "\0" in location:
        return None
    real = Path(os.path.realpath(Path(location).parent), Path(location).name)
    return storable(str(real.relative_to(folder))) if real.is_relative_to(folder) else None


def readable_folder(given: Path) -> Path:
    """The folder's real path. Raises rather than let a lost folder pass for an empty one."""
    try:
        folder = Path(os.path.realpath(given.expanduser(), strict=True))
        # Reading `folder/.` needs the right to enter the folder as well as to list it.
        os.scandir(f"{folder}/.").close()
    except FileNotFoundError:
        raise NotFoundError(f"There is no folder {given}.", "Check the path.") from None
    except NotADirectoryError:
        raise InvalidRequestError(
            f"{given} is not a folder.", "Give a folder, or use `groundwell ingest` for a file."
        ) from None
    except OSError as error:
        raise InvalidRequestError(
            f"The folder {given} is {_unreadable(error)}.", "Check its permissions."
        ) from None
    return folder


def scan_folder(given: Path, home: Path) -> FileSet:
    """The files that git sees in a folder and the repositories in it, less those left out."""
    folder = readable_folder(given)
    scan = _Scan(folder, os.path.realpath(home.expanduser()))
    scan.add_repository("")
    # Had it vanished meanwhile, every file would look deleted.
    readable_folder(folder)
    return scan.found


class _Scan:
    def __init__(self, folder: Path, home: str) -> None:
        self.found = FileSet()
        self._folder = folder
        self._home = home
        self._is_real: dict[str, bool] = {}

    def add_repository(self, prefix: str) -> None:
        listing = git.list_names(self._folder / prefix)
        for name in listing.unreadable_folders:
            self._skip_folder(prefix + name, "unreadable: the folder cannot be opened")
        for name in listing.names:
            self._add(prefix + name)

    def _add(self, name: str) -> None:
        location = f"{self._folder}/{name}"
        if installed := rules.installed_folder(name):
            self._skip_folder(installed, "installed packages or bytecode")
        elif location.startswith(f"{self._home}/"):
            self._skip_folder(os.path.relpath(self._home, self._folder), "Groundwell's own data")
        elif self._lies_inside(location):
            self._add_entry(name, location)

    def _add_entry(self, name: str, location: str) -> None:
        try:
            status = os.lstat(location)
            if not stat.S_ISDIR(status.st_mode):
                self.found.add(name, location, status, self._folder)
            elif ".git" in (entry.name for entry in Path(location).iterdir()):
                self._add_nested_repository(name, Path(location))
        except (FileNotFoundError, NotADirectoryError):
            return  # Tracked, but deleted from the working tree.
        except OSError as error:
            self.found.skipped[storable(name)] = _unreadable(error)

    def _add_nested_repository(self, name: str, folder: Path) -> None:
        # In a linked worktree `.git` is a file, as it is in a submodule.
        if (folder / ".git").is_file() and git.is_other_checkout(folder, folder.parent):
            self._skip_folder(name, "another worktree of this repository")
        else:
            self.add_repository(f"{name}/")

    def _lies_inside(self, location: str) -> bool:
        """git's index still lists the files of a folder that a link has replaced."""
        parent = location.rpartition("/")[0]
        if parent not in self._is_real:
            self._is_real[parent] = os.path.realpath(parent) == parent
        return self._is_real[parent]

    def _skip_folder(self, name: str, reason: str) -> None:
        self.found.skipped[f"{storable(name)}/"] = reason


def _reason_from_kind(status: os.stat_result) -> str | None:
    if stat.S_ISLNK(status.st_mode):
        return "a symbolic link"
    return None if stat.S_ISREG(status.st_mode) else "not a regular file"


def _reason_from_path(path: str) -> str | None:
    if len(path.encode()) > _MAX_PATH_BYTES:
        return f"its path is over {_MAX_PATH_BYTES:,} bytes long"
    return rules.reason_from_name(path)


def _unreadable(error: OSError) -> str:
    return f"unreadable: {(error.strerror or type(error).__name__).lower()}"
