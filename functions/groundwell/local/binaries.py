"""Installs PostgreSQL and pgvector from conda-forge, once for all of a user's homes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from groundwell.errors import UnavailableError
from groundwell.local.files import last_lines, locked
from groundwell.local.progress import Progress, Report, ignore

_PACKAGES = ("postgresql 17.*", "pgvector >=0.8,<1")
_INSTALLING = "Installing PostgreSQL (first run only)"


def ensure_postgres(report: Report = ignore, cache: Path | None = None) -> Path:
    """Return the folder of PostgreSQL's programs, installing them if need be."""
    cache = cache or _default_cache()
    # Conda writes this path into the programs, so they cannot be built aside and moved here.
    prefix = cache / "postgresql-17"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
    except OSError as error:
        raise UnavailableError(
            f"PostgreSQL cannot be installed in {cache}: {error.strerror}.",
            "Set XDG_CACHE_HOME to a writable folder, as an ordinary user.",
        ) from error
    with locked(cache / "install.lock", lambda: report(Progress(_INSTALLING))):
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(prefix, report)
            complete.touch()
    return prefix / "bin"


def _default_cache() -> Path:
    if os.geteuid() == 0:
        # The server runs as `nobody`, who cannot enter root's home.
        return Path("/var/cache/groundwell")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "groundwell"


def _install(prefix: Path, report: Report) -> None:
    """In a process of its own, which gives it a umask and keeps the solver's memory out of ours."""
    report(Progress(_INSTALLING))
    log = prefix.with_name("install.log")
    command = [sys.executable, "-P", "-m", "groundwell.local.conda", str(prefix), *_PACKAGES]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, umask=0o022
        ) as installer,
    ):
        for line in installer.stdout or ():
            completed, total = map(int, line.split())
            report(Progress(_INSTALLING, completed, total))
    if installer.returncode:
        raise UnavailableError(
            f"PostgreSQL could not be installed from conda-forge: {last_lines(log, 1)}",
            f"Check the network and run this again. The details are in {log}.",
        )
