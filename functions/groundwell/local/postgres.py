"""One PostgreSQL cluster, set up like a Supabase project: loopback only, a password per role."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from psycopg import sql

from groundwell.admin.database import connect
from groundwell.errors import UnavailableError
from groundwell.local.files import last_lines
from groundwell.local.keys import Keys
from groundwell.local.ports import HOST
from groundwell.resources import resource_path

SUPERUSER = "supabase_admin"
OWNER = "postgres"
AUTHENTICATOR = "authenticator"

_START_SECONDS = 120
_STOP_SECONDS = 30
_CONFIGURATION = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    # Use files for dynamic shared memory, since containers often have only 64 MB of /dev/shm.
    "dynamic_shared_memory_type": "mmap",
    # Do not log failed statements, since they and their parameters hold users' text and secrets.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def database_url(keys: Keys, port: int, role: str = OWNER, database: str = "postgres") -> str:
    return f"postgresql://{role}:{keys.password(role)}@{HOST}:{port}/{database}"


class Cluster:
    """Runs PostgreSQL in `folder`. Under root it runs as `nobody`, who must be able to reach it."""

    def __init__(self, programs: Path, folder: Path, keys: Keys, port: int, log: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.port = port
        self.keys = keys
        self._log = log
        self._server: subprocess.Popen[bytes] | None = None

    def url(self, role: str = OWNER, database: str = "postgres") -> str:
        return database_url(self.keys, self.port, role, database)

    def start(self, configuration: Mapping[str, str] = {}) -> None:
        data = self.folder / "data"
        if not data.exists():
            self._create(data, durable=configuration.get("fsync") != "off")
        self.stop()
        settings = {**_CONFIGURATION, **configuration, "port": str(self.port)}
        options = [f"--{name}={value}" for name, value in settings.items()]
        self._server = self._spawn("postgres", "-D", str(data), *options)
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_ready():
            if self._server.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise self._failure("start")
            time.sleep(0.02)

    def install_platform(self, database: str = "postgres") -> None:
        """Create what Supabase would provide. It is safe to repeat."""
        with connect(self.url(SUPERUSER, database)) as connection, connection.transaction():
            for script in sorted(resource_path("sql", "local").glob("*.sql")):
                connection.execute(script.read_bytes())
            for role in (OWNER, AUTHENTICATOR):
                statement = sql.SQL("alter role {} password {}")
                connection.execute(statement.format(sql.Identifier(role), self.keys.password(role)))

    def stop(self, *, crashed: bool = False) -> None:
        if self._server:
            # Ask for an immediate shutdown after a crash. A server that has just begun to recover
            # can hang on a request for a clean one.
            self._server.send_signal(signal.SIGQUIT if crashed else signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._server.wait(_STOP_SECONDS)
        stop_servers_in(self.folder)
        if self._server:
            self._server.wait()
            self._server = None

    def _create(self, data: Path, *, durable: bool) -> None:
        """Runs initdb in a draft folder and renames it, so that no half-made cluster is left."""
        draft, password = self.folder / "draft", self.folder / "password"
        self.folder.mkdir(mode=0o700, exist_ok=True)
        shutil.rmtree(draft, ignore_errors=True)
        password.unlink(missing_ok=True)
        with password.open("x") as file:
            file.write(self.keys.password(SUPERUSER))
        if account := _account():
            for path in (password, self.folder):
                os.chown(path, account["user"], account["group"], follow_symlinks=False)
        status = self._spawn(
            "initdb",
            f"--pgdata={draft}",
            f"--username={SUPERUSER}",
            f"--pwfile={password}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            # Supabase sorts text by these rules too.
            "--locale-provider=icu",
            "--icu-locale=en-US",
            f"--locale={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
            *([] if durable else ["--no-sync"]),
            "--no-instructions",
        ).wait()
        password.unlink()
        if status:
            raise self._failure("create its data folder")
        draft.rename(data)

    def _spawn(self, program: str, *arguments: str) -> "subprocess.Popen[bytes]":
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [self.programs / program, *arguments],
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **_account(),
            )

    def _is_ready(self) -> bool:
        # Read the status from postmaster.pid, as pg_ctl does. A test connection could reach another
        # server on the same port.
        try:
            lines = (self.folder / "data" / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) > 7 and lines[7].strip() == "ready"

    def _failure(self, action: str) -> UnavailableError:
        return UnavailableError(
            f"PostgreSQL could not {action}:\n{last_lines(self._log)}\n",
            f"The whole log is {self._log}.",
        )


def stop_servers_in(folder: Path) -> None:
    """End what a killed parent left of this cluster: a server, or only its backends."""
    data = (folder / "data").resolve()
    # Find the cluster's processes by their working directory, since a process id can be reused.
    leftovers = [
        process
        for process in psutil.process_iter()
        if _is_server_process(process) and _works_in(process, data)
    ]
    for request in (signal.SIGINT, signal.SIGQUIT, signal.SIGKILL):
        for process in leftovers:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(request)
        deadline = time.monotonic() + 5
        while leftovers and time.monotonic() < deadline:
            time.sleep(0.02)
            leftovers = [process for process in leftovers if _works_in(process, data)]
    # PostgreSQL would refuse to start if a zombie or another program now had the id in this file.
    (data / "postmaster.pid").unlink(missing_ok=True)


def _is_server_process(process: psutil.Process) -> bool:
    try:
        return process.name() == "postgres"
    except psutil.Error:
        return False


def _works_in(process: psutil.Process, data: Path) -> bool:
    try:
        return process.cwd() == str(data)
    except psutil.Error:
        return False


def _account() -> dict[str, Any]:
    """Popen's arguments to run as `nobody` under root, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
