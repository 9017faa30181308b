"""Keeps `.venv` in step with the lock files, using nothing but the standard library."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def run_in_environment(lock: str, *command: str) -> NoReturn:
    """Install `requirements/<lock>.txt` if it changed, then become `python <command>`."""
    if sys.version_info < (3, 11):  # noqa: UP036 - the one place that an older Python reaches
        sys.exit(f"Groundwell needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    with (ROOT / "pyproject.toml").open() as guard:
        # Lock while installing, since two editors may start the MCP server at the same moment.
        fcntl.flock(guard, fcntl.LOCK_EX)
        _ensure(ROOT / "requirements" / f"{lock}.txt")
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    # Allow bytecode caching, which container images often turn off. uv installs no bytecode, so
    # every process would otherwise compile each library that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Pass -P, so that a `groundwell` or `json` folder in the working directory cannot shadow ours.
    os.execv(PYTHON, [str(PYTHON), "-P", *command])


def _ensure(lock: Path) -> None:
    # Include the version in the stamp, so that a new version updates the installed metadata.
    version = re.findall(rb"(?m)^version = .*", (ROOT / "pyproject.toml").read_bytes())[0]
    wanted = hashlib.sha256(lock.read_bytes() + version + bytes(ROOT)).hexdigest()
    stamp = VENV / f"{lock.stem}.stamp"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing Python packages into .venv (first run only)...", file=sys.stderr)
    try:
        if not PYTHON.exists() or not (VENV / "bin" / "pip").exists():
            venv.create(VENV, with_pip=True, symlinks=True, clear=True)
        # A lock file lists every package, so nothing needs resolving.
        _install("--no-deps", "--requirement", str(lock))
        _install("--no-deps", "--editable", str(ROOT))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Installation failed ({error}). Check the messages above and run this again.")
    stamp.write_text(wanted)


def _install(*arguments: str) -> None:
    """Prefer uv for its speed, and fall back on pip, which also reads pip.conf."""
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    uv = PYTHON.parent / "uv"
    if not uv.exists():
        _run([*pip, "uv"])
    fast = [str(uv), "pip", "install", "--quiet", "--python", str(PYTHON)]
    if not shutil.which(uv) or _run([*fast, *arguments]).returncode:
        _run([*pip, *arguments]).check_returncode()


def _run(command: list[str]) -> "subprocess.CompletedProcess[bytes]":
    # Keep the installer away from standard input and output, which may carry MCP or JSON.
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)
