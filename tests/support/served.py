"""A project with no functions of its own, and `groundwell serve` as a child process."""

import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from werkzeug import Response

from groundwell.local.gateway.app import Gateway
from groundwell.local.postgres import AUTHENTICATOR
from groundwell.local.web import WebServer
from groundwell.resources import resource_path
from tests.support.api import wait_for
from tests.support.commands import PROGRAM

# As on a project with a custom domain, Auth names itself by a URL other than the API's.
ISSUER = "https://auth.app.example/auth/v1"


class Project:
    """A database behind a gateway. `calls` lists each request's path and Authorization header."""

    def __init__(self, database):
        self.database = database
        self.keys = database.cluster.keys
        self.calls = []
        self._gateway = Gateway(database.cluster.url(AUTHENTICATOR, database.name), self.keys)
        self._server = WebServer(self._answer, threads=8)
        self.settings = {
            "supabase_url": self._server.url,
            "anon_key": self.keys.anon_key,
            "service_key": self.keys.service_key,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.close()
        self._gateway.close()

    def _answer(self, environ, start_response):
        self.calls.append((environ["PATH_INFO"], environ.get("HTTP_AUTHORIZATION")))
        if environ["PATH_INFO"] == "/auth/v1/.well-known/openid-configuration":
            return Response(json.dumps({"issuer": ISSUER}))(environ, start_response)
        return self._gateway(environ, start_response)


@dataclass
class Served:
    process: subprocess.Popen
    url: str
    said: Callable[[], str]
    """Its standard error so far."""


@contextlib.contextmanager
def serving(shell, *arguments):
    """Unless a test has killed it, the process must end cleanly on SIGTERM."""
    with tempfile.NamedTemporaryFile() as log:
        command = [*PROGRAM, "serve", "--port", "0", *arguments]
        said = Path(log.name).read_text
        with subprocess.Popen(command, env=shell.environment, stderr=log) as process:

            def address():
                assert process.poll() is None, said()
                return re.search(r"^Serving \S+\s+at\s+(\S+)\n", said(), re.MULTILINE)

            try:
                yield Served(process, wait_for(address, 120, said)[1], said)
                if process.poll() is None:
                    process.terminate()
                    assert process.wait(30) == 0, said()
            finally:
                process.kill()
                print(said())


def dockerfile(instruction):
    """The arguments of each such instruction."""
    text = resource_path("infra", "container", "Dockerfile").read_text()
    return re.findall(rf"^{instruction} (.*)", text, re.MULTILINE)
