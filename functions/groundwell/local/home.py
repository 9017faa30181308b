"""What the stack keeps in `GROUNDWELL_HOME`."""

import fcntl
import os
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from groundwell.errors import ConfigurationError
from groundwell.local.files import write_private
from groundwell.local.keys import Keys
from groundwell.local.processes import ProcessLock

SERVICES = ("api", "indexers")


class Record(BaseModel):
    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def write(self, path: Path) -> None:
        write_private(path, self.model_dump_json(indent=2))


class Choices(Record):
    """What lasts from one start to the next."""

    ports: dict[str, int] = dict.fromkeys(("database", "gateway", *SERVICES), 0)
    settings: dict[str, Any] = {}
    """The functions' settings that were given since the last `down`."""
    models: dict[str, str] = {}
    """By collection, the last model that the settings named."""
    awaited_models: dict[str, str] = {}
    """By collection, the model to set as soon as it can be downloaded."""
    own_schema: bool = False
    """Whether the database is for an app's own migrations, in place of the sample apps."""


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        # Everything is below one private folder, so the home's own permissions do not matter.
        self.folder = self.path / "stack"
        self.logs = self.folder / "logs"
        self.choices_file = self.folder / "choices.json"
        self.running_file = self.folder / "running.json"
        self.start_lock = self.folder / "start.lock"
        self.clients_lock = self.folder / "clients.lock"
        self.idle_stop_file = self.folder / "idle-stop.json"
        self._secret_file = self.folder / "secret"
        self._cluster = self.folder / "postgres"

    def create(self) -> None:
        try:
            if self._holds_other_files():
                raise self.unusable(f"{self.folder} holds files that are not Groundwell's")
            for folder in (self.path, self.folder, self.logs):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise self.unusable(str(error.strerror)) from error
        if self.folder.stat().st_uid != os.geteuid():
            raise self.unusable("its stack belongs to another user")

    def _holds_other_files(self) -> bool:
        """Whether the folder holds someone else's files, which `down --erase` would delete.

        Groundwell creates the start lock first, so files without that lock are not its own.
        """
        names = {entry.name for entry in self.folder.glob("*")} - {self.logs.name}
        return bool(names) and not self.start_lock.exists()

    def unusable(self, reason: str) -> ConfigurationError:
        return ConfigurationError(
            f"{self.path} cannot be the stack's home: {reason}.",
            "Set GROUNDWELL_HOME to a folder of your own.",
        )

    def ensure_secret(self) -> None:
        if not self._secret_file.exists():
            if self.has_database:
                raise self.unusable(f"{self._secret_file}, which opens its database, is missing")
            write_private(self._secret_file, secrets.token_hex())

    def keys(self) -> Keys:
        return Keys(self._secret_file.read_text())

    def choices(self) -> Choices:
        return Choices.read(self.choices_file) or Choices()

    def lock(self, process: str) -> ProcessLock:
        return ProcessLock(self.folder / f"{process}.lock")

    def log(self, process: str) -> Path:
        return self.logs / f"{process}.log"

    @property
    def cluster_folder(self) -> Path:
        return self._cluster.resolve()

    @property
    def has_database(self) -> bool:
        return (self._cluster / "data").exists()

    @property
    def lost_database(self) -> bool:
        return self._cluster.is_symlink() and not self._cluster.exists()

    def claim_cluster(self) -> int:
        """Lock the cluster until the returned descriptor is closed.

        Under root, a copy of a home links to the same cluster as the original.
        """
        descriptor = os.open(self._cluster, os.O_RDONLY)
        # Retry for a second, since a supervisor that has just ended may not have freed this lock
        # yet.
        for _ in range(20):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return descriptor
            time.sleep(0.05)
        os.close(descriptor)
        raise self.unusable("it is a copy, and the original is using their database")

    def ensure_cluster_folder(self) -> None:
        """Create the folder. Under root, link to one outside the home, which `nobody` can reach."""
        if self._cluster.exists():
            return
        self._cluster.unlink(missing_ok=True)
        if os.geteuid() != 0:
            self._cluster.mkdir(mode=0o700)
            return
        # Keep the cluster in /tmp if the home is there, so that a temporary home leaves no lasting
        # data.
        scratch = Path("/tmp").resolve()
        parent = scratch if self.path.is_relative_to(scratch) else Path("/var/lib")
        self._cluster.symlink_to(tempfile.mkdtemp(prefix="groundwell-", dir=parent))
