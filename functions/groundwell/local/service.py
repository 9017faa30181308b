"""`python -m groundwell.local.service NAME HOME` runs one of the stack's two Python processes.

`api` serves the API URL and runs the pg_net and pg_cron stand-ins. `indexers` is apart, at a
lower priority, so that parsing never holds the interpreter lock that searches need.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from groundwell.errors import NotFoundError
from groundwell.local import functions
from groundwell.local.clients import counting_requests
from groundwell.local.console.mount import with_console
from groundwell.local.home import Home
from groundwell.local.ports import url_of
from groundwell.local.processes import answer_parent
from groundwell.local.web import WebServer
from groundwell.resources import resource_path


def _serve_api(home: Home, ports: dict[str, int]) -> Iterable[functions.LazyFunction]:
    from groundwell.local.cron import CronRunner
    from groundwell.local.gateway.app import Gateway
    from groundwell.local.net import NetRunner
    from groundwell.local.postgres import AUTHENTICATOR, database_url
    from groundwell.local.warm_up import ModelWarmer

    keys = home.keys()
    gateway = Gateway(database_url(keys, ports["database"], AUTHENTICATOR), keys)
    # The functions get a gateway with its own threads. On the API's port, their RPCs could wait for
    # threads that the functions themselves hold.
    WebServer(gateway, ports["gateway"])
    readers = _load_lazily(functions.READERS)
    indexers = {
        name: functions.forward(f"{url_of(ports['indexers'])}{functions.PREFIX}/{name}")
        for name in functions.INDEXERS.values()
    }
    owner_url = database_url(keys, ports["database"])
    app = functions.mount({**readers, **indexers}, with_console(gateway, keys, owner_url))
    WebServer(counting_requests(app, home), ports["api"], threads=64)
    # With an app's own schema, send requests only to the indexers, since its migrations may hold
    # the URLs of production webhooks.
    only_to = f"{url_of(ports['indexers'])}/" if home.choices().own_schema else ""
    for runner in (NetRunner(owner_url, only_to), CronRunner(owner_url), ModelWarmer(owner_url)):
        runner.start()
    return readers.values()


def _serve_indexers(home: Home, ports: dict[str, int]) -> Iterable[functions.LazyFunction]:
    os.nice(5)
    indexers = _load_lazily(functions.INDEXERS.values())
    elsewhere = functions.refusal(NotFoundError("This port serves only the indexers."))
    WebServer(functions.mount(indexers, elsewhere), ports["indexers"])
    return indexers.values()


def _load_lazily(names: Iterable[str]) -> dict[str, functions.LazyFunction]:
    return {
        name: functions.LazyFunction(
            partial(functions.load_function, resource_path("functions", name, "main.py"))
        )
        for name in names
    }


def _warm(loaded: Iterable[functions.LazyFunction]) -> None:
    for function in loaded:
        try:
            function.warm()
        except Exception:
            logging.exception("A function could not be loaded.")


def main(name: str, home: Home) -> None:
    home.lock(name).hold()
    functions.set_framework_variables()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    serve = {"api": _serve_api, "indexers": _serve_indexers}[name]
    loaded = serve(home, home.choices().ports)
    answer_parent("ready")
    threading.Thread(target=_warm, args=[loaded], daemon=True).start()
    # Wait for the pipe to close, which it does however the supervisor ends. Then kill this process
    # and its children.
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1], Home(Path(sys.argv[2])))
