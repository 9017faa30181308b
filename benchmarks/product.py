"""The product as a user drives it: the `groundwell` command, on an embedded stack of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from groundwell.client import Client
from groundwell.errors import GroundwellError
from groundwell.local.stack import Stack
from groundwell.settings import PREFIX, Settings

# Settings to remove from the environment, so that a benchmark never writes to a real project.
_HOSTED = (
    *("SUPABASE_URL", "REPLICA_URL", "FUNCTIONS_URL", "DATABASE_URL"),
    *("ANON_KEY", "SERVICE_KEY", "ACCESS_TOKEN"),
)
_MODELS = ("CODE_MODEL", "KNOWLEDGE_MODEL")


@contextmanager
def working_folder(keep: Path | None) -> Iterator[Path]:
    """The folder to keep, or a temporary one."""
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        yield keep.resolve()
    else:
        with tempfile.TemporaryDirectory(prefix="groundwell-bench-") as scratch:
            # Let others enter the folder, since under root PostgreSQL runs as `nobody`.
            Path(scratch).chmod(0o711)
            try:
                yield Path(scratch)
            finally:
                # Erase each stack explicitly, since under root its database lies outside this
                # folder.
                for cluster in list(Path(scratch).glob("**/stack/postgres")):
                    Stack(Settings(home=cluster.parents[1])).down(erase=True)


class Product:
    def __init__(self, home: Path, model: str, settings: Mapping[str, str] = {}) -> None:
        dropped = {PREFIX + name for name in _HOSTED + _MODELS}
        self._environment = {key: value for key, value in os.environ.items() if key not in dropped}
        self._environment |= {f"{PREFIX}HOME": str(home), f"{PREFIX}EMBEDDING_MODEL": model}
        # Lift the embedding budget, so that nonstop searches do not fall back on keywords.
        self._environment[f"{PREFIX}MAX_EMBEDDED_CHARACTERS_PER_MINUTE"] = str(10**12)
        self._environment |= {PREFIX + name.upper(): value for name, value in settings.items()}

    def command(self, *arguments: str | Path) -> dict[str, Any]:
        """Run `groundwell ARGUMENTS --json`. Its progress and errors go to the terminal."""
        with self.start(*arguments, "--json", stdout=subprocess.PIPE) as process:
            output, _ = process.communicate()
        if process.returncode:
            raise GroundwellError(f"`groundwell {arguments[0]}` failed.", output.strip())
        return dict(json.loads(output))

    def start(self, *arguments: str | Path, **streams: Any) -> "subprocess.Popen[str]":
        command = [sys.executable, "-P", "-m", "groundwell", *arguments]
        return subprocess.Popen(command, env=self._environment, text=True, **streams)

    @contextmanager
    def running(self) -> Iterator[Client]:
        """Start the stack, give a client with the service key, and stop the stack afterwards."""
        try:
            stack = self.command("up")
            with Client(stack["apiUrl"], stack["serviceKey"]) as client:
                yield client
        finally:
            self.command("down")
