"""Runs `groundwell` as it is typed."""

import contextlib
import io
import json
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from groundwell.cli import main
from groundwell.local.stack import Stack
from groundwell.logs import log_to_stderr
from groundwell.settings import Settings

PROGRAM = [sys.executable, "-m", "groundwell"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Shell:
    """An environment in which only the given `GROUNDWELL_` settings are set."""

    def __init__(self, **settings):
        self.settings = settings

    def with_settings(self, **settings):
        return Shell(**self.settings | settings)

    @property
    def environment(self):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GROUNDWELL_") and name not in ("FORCE_COLOR", "COLUMNS")
        }
        ours = {f"GROUNDWELL_{name.upper()}": str(v) for name, v in self.settings.items() if v}
        return inherited | ours

    def attempt(self, line):
        """Run a command line in this process."""
        # First, or functions served by this process would log into the command's output.
        log_to_stderr()
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.environment, clear=True),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = main(shlex.split(line))
        return Outcome(status, out.getvalue(), err.getvalue())

    def run(self, line):
        """The standard output of a command that must succeed."""
        outcome = self.attempt(line)
        assert outcome.status == 0, outcome
        return outcome.out

    def json(self, line):
        return json.loads(self.run(f"{line} --json"))

    def error(self, line):
        """The error of a command that must fail, as `--json` gives it."""
        outcome = self.attempt(f"{line} --json")
        assert outcome.status != 0, outcome
        return json.loads(outcome.out)["error"]


def hosted_shell(api):
    """Names the test API as one would a hosted project."""
    return Shell(supabase_url=api.url, service_key=api.service_key, database_url=api.database.url)


@contextlib.contextmanager
def embedded_shell(**settings):
    """With a new home, whose stack is stopped afterwards."""
    # Not pytest's tmp_path: under root the server runs as `nobody`, who cannot enter that.
    with tempfile.TemporaryDirectory(prefix="groundwell-test-") as parent:
        Path(parent).chmod(0o711)
        home = Path(parent) / "home"
        try:
            yield Shell(home=home, **settings)
        finally:
            Stack(Settings(home=home)).down()
