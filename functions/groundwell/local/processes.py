"""Finds and ends the stack's own processes, and decides what environment they get."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# Child processes inherit only these variables, so that no stray key, URL or proxy can send text
# anywhere.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH")
_INHERITED_FOR_MODELS = ("HF_", "XDG_CACHE_HOME", "SSL_CERT_", "REQUESTS_CA_BUNDLE")


class ProcessLock:
    """A file that a process locks for as long as it lives, and that holds its id.

    The id is believed only while the lock is held, so a recycled one is never signalled.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def hold(self) -> None:
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.pwrite(descriptor, f"{os.getpid():<12}".encode(), 0)

    def holder(self) -> int | None:
        try:
            with self.path.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return int(file.read() or 0) or None
        except FileNotFoundError:
            pass
        return None

    def end_holder(self, patience: float) -> None:
        for request in (signal.SIGTERM, signal.SIGKILL):
            if pid := self.holder():
                with suppress(ProcessLookupError):
                    os.kill(pid, request)
            deadline = time.monotonic() + patience
            while self.holder() and time.monotonic() < deadline:
                time.sleep(0.02)


def spawn(
    module: str, *arguments: str, log: Path, environment: Mapping[str, str] = {}
) -> "subprocess.Popen[str]":
    """Run one of our modules in a session of its own, with pipes to its input and output."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED or name.startswith(_INHERITED_FOR_MODELS)
    }
    with log.open("ab") as errors:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            # NO_PROXY also overrides the proxy in macOS's system settings.
            env={**inherited, "NO_PROXY": "*", "PYTHONUTF8": "1", **environment},
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            start_new_session=True,
        )


def answer_parent(line: str) -> None:
    """Write the one line that the parent waits for; from then on, output goes to the log."""
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
