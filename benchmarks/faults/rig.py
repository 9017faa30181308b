"""A temporary deployment on loopback, in which each part can be killed separately."""

import math
import os
import secrets
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.faults.provider import MODEL, Provider
from benchmarks.faults.traffic import CommitGate, WakeUpRelay
from groundwell.admin.database import connect
from groundwell.admin.migrate import migrate
from groundwell.errors import UnavailableError
from groundwell.local.binaries import ensure_postgres
from groundwell.local.files import last_lines
from groundwell.local.functions import INDEXERS
from groundwell.local.gateway.app import Gateway
from groundwell.local.keys import Keys
from groundwell.local.net import NetRunner
from groundwell.local.ports import free_port
from groundwell.local.postgres import AUTHENTICATOR, Cluster
from groundwell.local.processes import spawn
from groundwell.local.web import WebServer
from groundwell.local.wiring import connect_workers
from groundwell.settings import PREFIX

_WORKERS = 2
# Turn off fsync for speed. The WAL is still written, which is enough unless the machine crashes.
_CONFIGURATION = {"fsync": "off", "shared_buffers": "64MB"}


class FunctionProcess:
    def __init__(self, names: list[str], settings: dict[str, str], log: Path) -> None:
        self._names = names
        self._log = log
        self._environment = {PREFIX + name.upper(): value for name, value in settings.items()}
        # Lift the embedding budget, which nonstop searches would exhaust, making replies degraded.
        self._environment[f"{PREFIX}MAX_EMBEDDED_CHARACTERS_PER_MINUTE"] = str(10**12)
        self._environment["PYTHONPATH"] = str(Path(__file__).parents[2])
        self.start()

    def start(self) -> None:
        self._process = spawn(
            "benchmarks.faults.function", *self._names, log=self._log, environment=self._environment
        )

    def await_ready(self) -> None:
        self.url = self._process.stdout.readline().strip() if self._process.stdout else ""
        if not self.url:
            raise UnavailableError(f"A function did not start:\n{last_lines(self._log)}")

    def kill(self) -> None:
        if self._process.returncode is None:
            with self._process:
                os.killpg(self._process.pid, signal.SIGKILL)


class Rig:
    def __init__(self, resources: ExitStack) -> None:
        # Use a folder of its own: under root, PostgreSQL runs as `nobody`, who becomes its owner.
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="groundwell-")))
        self.keys = Keys(secrets.token_hex())
        self.recovered_at = -math.inf
        """When the database last recovered from a crash, by the monotonic clock.

        Infinite while it is down.
        """
        self.database_log = folder / "postgres.log"
        self.cluster = Cluster(ensure_postgres(), folder, self.keys, free_port(), self.database_log)
        resources.callback(self.cluster.stop)
        self.cluster.start(_CONFIGURATION)
        self.cluster.install_platform()
        migrate(self.cluster.url())

        self.provider = resources.enter_context(closing(Provider()))
        self.gate = CommitGate()
        self.relay = WakeUpRelay(lambda: [worker.url for worker in self.workers])
        gateway = Gateway(self.cluster.url(AUTHENTICATOR), self.keys)
        resources.callback(gateway.close)

        def start(names: list[str], server: WebServer, **secret: str) -> FunctionProcess:
            resources.callback(server.close)
            settings = {"supabase_url": server.url, "anon_key": self.keys.anon_key, **secret}
            process = FunctionProcess(names, settings | self.provider.settings, folder / "log")
            resources.callback(process.kill)
            return process

        self.gateway = WebServer(gateway)
        self.reader = start(["assemble-context"], self.gateway)
        self.workers = [
            start(
                list(INDEXERS.values()),
                WebServer(self.gate.in_front_of(gateway, number)),
                service_key=self.keys.service_key,
                signing_secret=self.keys.signing_secret,
            )
            for number in range(_WORKERS)
        ]
        for process in (self.reader, *self.workers):
            process.await_ready()

        relay = resources.enter_context(closing(WebServer(self.relay.app)))
        with connect(self.cluster.url()) as connection:
            connect_workers(connection, relay.url, self.keys)
            for collection in INDEXERS:
                connection.execute("select groundwell.set_model(%s, %s)", [collection, MODEL])
        resources.enter_context(closing(NetRunner(self.cluster.url()))).start()

    def crash_database(self) -> None:
        """Kill the server and its backends, with no checkpoint, and let it recover."""
        pid = (self.cluster.folder / "data" / "postmaster.pid").read_text().split()[0]
        server = psutil.Process(int(pid))
        self.recovered_at = math.inf
        # Suspend the server first, so that it cannot start a backend after the list is taken.
        server.suspend()
        for process in (*server.children(), server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.cluster.start(_CONFIGURATION)
        self.recovered_at = time.monotonic()


@contextmanager
def temporary_rig() -> Iterator[Rig]:
    with ExitStack() as resources:
        yield Rig(resources)
