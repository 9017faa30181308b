"""Installs programs from conda-forge, once for all of a user's homes."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from groundwell.errors import UnavailableError
from groundwell.local.files import last_lines, locked
from groundwell.local.progress import Progress, Report, ignore

_PACKAGES = ("postgresql 17.*", "pgvector >=0.8,<1")


def ensure_postgres(report: Report = ignore, cache: Path | None = None) -> Path:
    """Return the folder of PostgreSQL's programs, installing them if need be."""
    return ensure_installed("PostgreSQL 17", _PACKAGES, report, cache) / "bin"


def ensure_installed(
    label: str, packages: Sequence[str], report: Report = ignore, cache: Path | None = None
) -> Path:
    """Return the packages' prefix. It is named after `label`, which must hold their version."""
    cache = cache or _default_cache()
    # Install in place and mark it complete afterwards. Conda writes this path into the programs, so
    # they cannot be installed elsewhere and moved here.
    prefix = cache / label.lower().replace(" ", "-")
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    try:
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
    except OSError as error:
        raise UnavailableError(
            f"{label} cannot be installed in {cache}: {error.strerror}.",
            "Set XDG_CACHE_HOME to a writable folder, as an ordinary user.",
        ) from error
    with locked(cache / "install.lock", lambda: report(_installing(label))):
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(prefix, label, packages, report)
            complete.touch()
    return prefix


def _default_cache() -> Path:
    if os.geteuid() == 0:
        # The server runs as `nobody`, who cannot enter root's home.
        return Path("/var/cache/groundwell")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "groundwell"


def _installing(label: str, completed: int = 0, total: int | None = None) -> Progress:
    return Progress(f"Installing {label} (first run only)", completed, total)


def _install(prefix: Path, label: str, packages: Sequence[str], report: Report) -> None:
    """Installs in a child process, which has its own umask and frees the solver's memory."""
    report(_installing(label))
    log = prefix.with_name("install.log")
    command = [sys.executable, "-P", "-m", "groundwell.local.conda", str(prefix), *packages]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, umask=0o022
        ) as installer,
    ):
        for line in installer.stdout or ():
            report(_installing(label, *map(int, line.split())))
    if installer.returncode:
        raise UnavailableError(
            f"{label} could not be installed from conda-forge: {last_lines(log, 1)}",
            f"Check the network and run this again. The details are in {log}.",
        )
