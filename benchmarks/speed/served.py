"""One of the lab's databases over HTTP: the gateway, and `groundwell serve` in front of it."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass

from benchmarks.product import Product
from benchmarks.speed import projects
from benchmarks.speed.lab import Lab
from groundwell.errors import UnavailableError
from groundwell.local.gateway.app import Gateway
from groundwell.local.ports import free_port, is_listening, url_of
from groundwell.local.postgres import AUTHENTICATOR
from groundwell.local.web import WebServer


@dataclass(frozen=True)
class Served:
    gateway_url: str
    url: str
    token: str
    """The token of the benchmark's signed-in user."""
    pid: int


@contextmanager
def served(lab: Lab, database: str, settings: Mapping[str, str] = {}) -> Iterator[Served]:
    """Serves the database without an indexer, so that the kept database does not change."""
    port, log = free_port(), lab.cache / "serve.log"
    with (
        closing(Gateway(lab.cluster.url(AUTHENTICATOR, database), lab.keys)) as gateway,
        closing(WebServer(gateway)) as web,
        log.open("w") as output,
    ):
        project = {"supabase_url": web.url, "anon_key": lab.keys.anon_key}
        product = Product(lab.cache / "home", "none", {**settings, **project})
        options = ("--only", "assemble-context,agent-handler", "--port", str(port))
        with product.start("serve", *options, stdout=output, stderr=subprocess.STDOUT) as server:
            try:
                while not is_listening(port):
                    if server.poll() is not None:
                        raise UnavailableError("`groundwell serve` ended.", f"See {log}.")
                    time.sleep(0.05)
                yield Served(web.url, url_of(port), lab.keys.user_token(projects.USER), server.pid)
            finally:
                server.terminate()
