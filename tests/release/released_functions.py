"""Run with the release on PYTHONPATH: serves its functions, and prints the port.

`/PORT/NAME` is function NAME over the database API on that loopback port, so one process serves
every test.
"""

import functools
import importlib
import os

import flask
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from groundwell.settings import Settings


@functools.cache
def mounted(port, name):
    module = importlib.import_module(f"groundwell.http.{name.replace('-', '_')}")
    assert module.__file__.startswith(os.environ["PYTHONPATH"]), "This is not the release."
    environment = {**os.environ, "GROUNDWELL_SUPABASE_URL": f"http://127.0.0.1:{port}"}
    handle = module.create_handler(Settings.from_environment(environment))
    app = flask.Flask(__name__)
    for rule in ("/", "/<path:_>"):
        app.add_url_rule(rule, rule, lambda **_: handle(flask.request), methods=["POST"])
    return DispatcherMiddleware(NotFound(), {f"/{port}/{name}": app})


def application(environ, start_response):
    port, name = environ["PATH_INFO"].split("/")[1:3]
    return mounted(port, name)(environ, start_response)


if __name__ == "__main__":
    server = make_server("127.0.0.1", 0, application, threaded=True)
    print(server.port, flush=True)
    os.dup2(2, 1)
    server.serve_forever()
