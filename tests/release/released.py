"""A release, unpacked from git history and run with this environment's Python."""

import json
import shlex
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

from tests.support.folders import write_files

COMMITS = ("601fcca", "078b14b")
"""Every release, oldest first."""

_HERE = Path(__file__).parent


class Release:
    def __init__(self, commit, folder):
        self.commit = commit
        self._folder = folder
        command = ["git", "archive", commit, "functions", "sql", "pyproject.toml"]
        archive = subprocess.run(command, cwd=_HERE.parents[1], capture_output=True)
        assert archive.returncode == 0, (
            f"The upgrade tests need commit {commit} from git history: {archive.stderr.decode()}"
            "Use a full clone, or run `git fetch --unshallow`."
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        # Write package metadata, from which the release reads the version that it records in the
        # ledger.
        version = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["version"]
        metadata = {"METADATA": f"Name: groundwell\nVersion: {version}\n"}
        write_files(folder / "functions" / f"groundwell-{version}.dist-info", metadata)

    @property
    def migrations(self):
        return self._folder / "sql" / "migrations"

    def json(self, shell, line):
        """Run one of its commands with the shell's settings."""
        command = [sys.executable, "-P", "-m", "groundwell", *shlex.split(line), "--json"]
        done = subprocess.run(command, env=self._environment(shell), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    @contextmanager
    def serve_functions(self, shell):
        """Yields the URL of `released_functions.py`."""
        command = [sys.executable, "-P", _HERE / "released_functions.py"]
        environment = self._environment(shell)
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                yield f"http://127.0.0.1:{int(server.stdout.readline())}"
            finally:
                server.kill()

    def _environment(self, shell):
        # Always cache bytecode, or each of the release's processes would compile its code again.
        python = {"PYTHONPATH": str(self._folder / "functions"), "PYTHONDONTWRITEBYTECODE": ""}
        return shell.environment | python
