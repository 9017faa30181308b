"""Asks git which files a folder has, without letting a repository run anything."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from groundwell.errors import ConfigurationError, GroundwellError

# A repository's own configuration may name programs to run; these options outrank it.
_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_UNREADABLE = re.compile(rb"could not open directory '(.*?)/?': ", re.DOTALL)
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


@dataclass(frozen=True)
class GitListing:
    names: list[str]
    """Tracked files and untracked ones that no rule ignores. A nested repository is one name."""
    unreadable_folders: list[str]


def list_names(folder: Path) -> GitListing:
    command = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    result = _git(folder, *command) if _follows_a_repository(folder) else None
    # Nothing listed: a rule such as `vendor/*` hides all of the folder that was asked for.
    if result is None or result.returncode or not _names(result.stdout):
        with _scratch_repository() as options:
            result = _git(folder, *options, *command)
    if result.returncode:
        raise GroundwellError(
            f"git could not list {folder}: {result.stderr.decode(errors='replace').strip()}",
            "Run `git status` there to see the cause.",
        )
    unreadable = [os.fsdecode(name) for name in _UNREADABLE.findall(result.stderr)]
    return GitListing(_names(result.stdout), unreadable)


def ignored_names(folder: Path) -> list[str]:
    """The untracked files that a rule ignores. A folder that is ignored whole ends with a slash."""
    command = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    with _own_repository(folder) as options:
        listed = _git(folder, *options, *command).stdout
    return [os.fsdecode(name) for name in listed.split(b"\0") if name not in (b"", b"./")]


def ignoring_rule(folder: Path, name: str) -> str | None:
    """The rule that ignores `name`, such as `.gitignore:3: build/`."""
    with _own_repository(folder) as options:
        command = ("check-ignore", "--verbose", "-z", "--stdin")
        result = _git(folder, *options, *command, stdin=os.fsencode(f"./{name}\0"))
    if result.returncode:
        return None
    source, line, pattern = map(os.fsdecode, result.stdout.split(b"\0")[:3])
    return None if pattern.startswith("!") else f"{source}:{line}: {pattern}"


def is_other_checkout(folder: Path, enclosing: Path) -> bool:
    """Whether the two are worktrees of one repository."""
    command = ("rev-parse", "--path-format=absolute", "--git-common-dir")
    inner = _git(folder, *command)
    return not inner.returncode and inner.stdout == _git(enclosing, *command).stdout


def _names(output: bytes) -> list[str]:
    # A file with a merge conflict is listed once for each side.
    return sorted({os.fsdecode(name).rstrip("/") for name in output.split(b"\0")} - {"", "."})


def _follows_a_repository(folder: Path) -> bool:
    """False outside a repository, in one that git distrusts, and where one ignores the folder."""
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top.returncode:
        return False
    root = Path(os.fsdecode(top.stdout.removesuffix(b"\n")))
    if root == folder:
        return True
    if not folder.is_relative_to(root):
        return False
    name = f"./{folder.relative_to(root)}"
    return _git(root, "check-ignore", "--quiet", "--no-index", name).returncode == 1


def _own_repository(folder: Path) -> contextlib.AbstractContextManager[tuple[str, ...]]:
    return contextlib.nullcontext(()) if _follows_a_repository(folder) else _scratch_repository()


@contextlib.contextmanager
def _scratch_repository() -> Iterator[tuple[str, ...]]:
    """Options that make git see the working folder as a new repository, writing nothing in it."""
    with tempfile.TemporaryDirectory(prefix="groundwell-git-") as scratch:
        _git(Path(scratch), "init", "--quiet", "--bare", "--template=")
        yield f"--git-dir={scratch}", "--work-tree=."


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # Inside a hook, GIT_DIR and its kin point at some other repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _KEPT_VARIABLES
    }
    # With no protocol allowed, a partial clone cannot start a fetch.
    environment |= {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    command = ["git", "-C", str(folder), *_INERT, *arguments]
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except FileNotFoundError:
        raise ConfigurationError(
            "git is not installed, and it decides which files a folder has.",
            "Install git and run this again.",
        ) from None
