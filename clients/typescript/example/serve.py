"""For `scripts/example`: stands in for a Supabase project, its sign-in and a web server."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask, Response

from groundwell import Client
from groundwell.admin.database import open_database
from groundwell.cli.progress import starting_stack
from groundwell.errors import GroundwellError
from groundwell.local.ports import HOST
from groundwell.local.stack import Stack
from groundwell.local.web import WebServer
from groundwell.resources import resource_path
from groundwell.settings import Settings

FOLDER = Path(__file__).parent
USERS = {f"Customer {number}": f"00000000-0000-4000-8000-{number:012}" for number in (1, 2)}


def main() -> None:
    subprocess.run([resource_path("scripts", "typescript"), "run", "-s", "example"], check=True)
    project: dict[str, object] = {}
    site = Flask(__name__, static_folder=FOLDER / "dist", static_url_path="/dist")
    # Answer only the loopback address, so that another site cannot read the tokens by DNS
    # rebinding.
    site.config["TRUSTED_HOSTS"] = [HOST]
    site.get("/", endpoint="page")(lambda: Response((FOLDER / "index.html").read_bytes()))
    site.get("/project.json", endpoint="project")(lambda: project)
    url = WebServer(site, threads=4).url

    with TemporaryDirectory(prefix="groundwell-example-") as home:
        os.environ |= {"GROUNDWELL_HOME": home, "GROUNDWELL_CORS_ORIGINS": url}
        os.environ.setdefault("GROUNDWELL_EMBEDDING_MODEL", "none")
        stack = Stack(Settings.from_environment())
        try:
            with starting_stack() as report:
                info = stack.up(report, own_schema=True)
            with open_database(info.database_url) as database:
                for name in ("app.sql", "catalogue.sql"):
                    database.execute((FOLDER / name).read_bytes())
            with Client(info.api_url, info.service_key) as client:
                client.search("oak", scopes="all", wait_ms=30_000)
            tokens = {name: stack.token(user) for name, user in USERS.items()}
            project |= {"url": info.api_url, "key": info.anon_key, "tokens": tokens}
            print(f"Open {url} and press Ctrl-C here when you are done.", flush=True)
            signal.pause()
        finally:
            stack.down(erase=True)


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (GroundwellError, subprocess.CalledProcessError) as error:
        sys.exit(f"Error: {error}")
