"""`python -m groundwell.local.supervisor HOME PROGRAMS` starts the stack and keeps it running."""

import json
import logging
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from types import FrameType

from groundwell.admin.database import Connection, connect
from groundwell.admin.migrate import migrate
from groundwell.admin.scripts import available_apps
from groundwell.errors import GroundwellError, UnavailableError
from groundwell.local.clients import IdleTimer
from groundwell.local.files import last_lines
from groundwell.local.home import SERVICES, Home
from groundwell.local.ports import url_of
from groundwell.local.postgres import SUPERUSER, Cluster
from groundwell.local.processes import answer_parent, spawn
from groundwell.local.wiring import connect_workers, function_settings
from groundwell.resources import resource_path
from groundwell.settings import PREFIX, Settings

_MAX_LOG_BYTES = 5 * 1024 * 1024
_MOST_RESTARTS_A_MINUTE = 10

logger = logging.getLogger("groundwell.supervisor")


class Supervisor:
    def __init__(self, home: Home, programs: Path) -> None:
        self._home = home
        self._choices = home.choices()
        self._keys = home.keys()
        port = self._choices.ports["database"]
        self._cluster = Cluster(
            programs, home.cluster_folder, self._keys, port, home.log("postgres")
        )
        self._services: dict[str, subprocess.Popen[str]] = {}
        self._sentinel: Connection | None = None

    def start(self) -> None:
        self._cluster.start()
        self._cluster.install_platform()
        self._sentinel = connect(self._cluster.url(SUPERUSER))
        # Start the services before migrating, since their imports take as long as a first
        # migration.
        for name in SERVICES:
            self._spawn(name)
        samples = [] if self._choices.own_schema else available_apps(resource_path("sql"))
        migrate(self._cluster.url(), samples)
        with connect(self._cluster.url()) as connection:
            connect_workers(connection, url_of(self._choices.ports["indexers"]), self._keys)
        for name in SERVICES:
            self._await(name)
        self._release_leases()

    def watch(self) -> None:
        """Restart whatever dies, until the stack is idle, is deleted or will not stay up."""
        restarts: deque[float] = deque(maxlen=_MOST_RESTARTS_A_MINUTE)
        idle = IdleTimer(self._home)
        while self._home.lock("supervisor").path.exists() and not idle.has_run_out():
            if self._restart_the_dead():
                restarts.append(time.monotonic())
                if len(restarts) == restarts.maxlen and restarts[-1] - restarts[0] < 60:
                    raise UnavailableError("The stack's processes keep dying.")
            for log in self._home.logs.glob("*.log"):
                trim_log(log, _MAX_LOG_BYTES)
            time.sleep(0.25)

    def stop(self, *, crashed: bool = False) -> None:
        for name in list(self._services):
            self._end(name)
        if self._sentinel:
            self._sentinel.close()
        self._cluster.stop(crashed=crashed)

    def _database_crashed(self) -> bool:
        # The idle sentinel connection becomes readable only when the server or one of its processes
        # dies.
        return self._sentinel is None or bool(select.select([self._sentinel], [], [], 0)[0])

    def _restart_the_dead(self) -> bool:
        dead = [name for name, service in self._services.items() if service.poll() is not None]
        if self._database_crashed():
            logger.warning("PostgreSQL ended; restarting everything.")
            self.stop(crashed=True)
            self.start()
            return True
        if not dead:
            return False
        logger.warning("The %s process ended; restarting it.", dead[0])
        # Always restart the indexers too. Their workers dropped their jobs when the gateway died,
        # and all leases can be released safely only when no old worker is running.
        restarting = {*dead, "indexers"}
        for name in restarting:
            self._end(name)
            self._spawn(name)
        for name in restarting:
            self._await(name)
        self._release_leases()
        return True

    def _spawn(self, name: str) -> None:
        settings = function_settings(
            Settings(**self._choices.settings, home=self._home.path),
            url_of(self._choices.ports["gateway"]),
            self._keys,
            indexer=name == "indexers",
        )
        given = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        self._services[name] = spawn(
            "groundwell.local.service",
            name,
            str(self._home.path),
            log=self._home.log(name),
            environment={PREFIX + key.upper(): str(value) for key, value in given.items()},
        )

    def _await(self, name: str) -> None:
        if "ready\n" not in (self._services[name].stdout or ()):
            log = self._home.log(name)
            raise UnavailableError(
                f"The {name} process did not start: {last_lines(log, 1)}", f"See {log}."
            )

    def _end(self, name: str) -> None:
        # Killing is safe: all state is in the database, and unfinished jobs are claimed again.
        with self._services.pop(name) as service, suppress(ProcessLookupError, PermissionError):
            os.killpg(service.pid, signal.SIGKILL)

    def _release_leases(self) -> None:
        with connect(self._cluster.url()) as connection:
            connection.execute("select groundwell.release_leases()")
            # Only a worker can tell that an upgrade has changed the chunker, so wake each once.
            connection.execute("select groundwell.wake(name) from groundwell.collections")


def trim_log(log: Path, limit: int) -> None:
    """Copy a long log to `NAME.1` and empty it. Writers append, so they need not reopen it."""
    with suppress(OSError):
        if log.stat().st_size > limit:
            shutil.copyfile(log, log.with_name(f"{log.name}.1"))
            os.truncate(log, 0)


def _exit(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)
    sys.exit()


def main(home: Home, programs: Path) -> None:
    """Answers the parent with one line of JSON: `{}`, or the error that stopped the start."""
    signal.signal(signal.SIGTERM, _exit)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    home.lock("supervisor").hold()
    home.claim_cluster()
    supervisor = Supervisor(home, programs)
    try:
        supervisor.start()
        answer_parent("{}")
        supervisor.watch()
    except GroundwellError as error:
        logger.error("Stopping: %s", error)
        answer_parent(json.dumps(error.as_json()))
    finally:
        supervisor.stop()


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])), Path(sys.argv[2]))
