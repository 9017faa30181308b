"""The whole API in this process: gateway, pg_net and pg_cron stand-ins, and the four functions."""

import importlib
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from groundwell.errors import UnavailableError
from groundwell.local import functions
from groundwell.local.console.mount import console_url, with_console
from groundwell.local.cron import CronRunner
from groundwell.local.gateway.app import Gateway
from groundwell.local.net import NetRunner
from groundwell.local.postgres import AUTHENTICATOR
from groundwell.local.web import WebServer
from groundwell.local.wiring import connect_workers, function_settings
from groundwell.settings import Settings

_ENTRY_POINT = Path(__file__).parent / "function" / "main.py"
_BACKLOG = """
select
  (select count(*) from groundwell.changes) as changes,
  (select count(*) from groundwell.jobs) as jobs,
  (select count(*) from groundwell.embedding_jobs where due_at < 'infinity') as embeddings
"""
_TOPICS_DUE = """
select exists (select from groundwell.unembedded_topics())
  and exists (select from groundwell.scopes where collection = 'knowledge')
"""


def wait_for(condition, timeout=30, describe=lambda: ""):
    """Return the condition's first true value."""
    deadline, pause = time.monotonic() + timeout, 0.025
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {timeout} s. {describe()}"
        time.sleep(pause)
        # Back off, since many conditions make a request that competes with the awaited work.
        pause = min(pause * 1.3, 0.1)
    return value


class Api:
    """Starts with no model. A `token` is the service key unless one is given.

    api.configure(openai_base_url=provider.url, openai_api_key="fake")
    api.set_model("openai:text-embedding-3-small@1536")
    api.database.execute("insert into ...")
    api.wait_until_idle()
    api.post("assemble-context/search", {"projectId": ..., "query": ...}, api.token(user)).json()
    """

    def __init__(self, database, *, cron=True, **overrides):
        self.database = database
        self.keys = database.cluster.keys
        self.anon_key = self.keys.anon_key
        self.service_key = self.keys.service_key
        self._overrides = {}
        self._stopped = False
        self._in_flight = 0
        self._quiet = threading.Condition()
        self._resources = ExitStack()

        gateway = self._own(Gateway(database.cluster.url(AUTHENTICATOR, database.name), self.keys))
        self.gateway_url = self._own(WebServer(gateway, threads=12)).url
        names = (*functions.INDEXERS.values(), *functions.READERS)
        apps = {name: partial(self._call_function, name) for name in names}
        app = functions.mount(apps, with_console(gateway, self.keys, database.url))
        self.url = self._own(WebServer(app, threads=24)).url
        self.console_url = console_url(self.url, self.keys)
        self.configure(**overrides)

        connect_workers(database.connection, self.url, self.keys)
        self._runners = []
        self.resume_waking(cron=cron)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopped = True
        self._resources.close()

    @property
    def settings(self):
        """For a `Client`, a command or `Rpc`: they name this API as they would a hosted one."""
        return function_settings(
            Settings(**self._overrides), self.url, self.keys, indexer=True
        ).model_copy(
            update={
                "functions_url": f"{self.url}{functions.PREFIX}/{{name}}",
                "database_url": self.database.url,
            }
        )

    def configure(self, **overrides):
        """Redeploy the functions with these settings on top of the earlier ones."""
        self._overrides |= overrides
        settings = Settings(**self._overrides)
        self._functions = {
            name: functions.LazyFunction(partial(self._load, name, settings))
            for name in (*functions.INDEXERS.values(), *functions.READERS)
        }
        # A worker that lingers on with the old settings would report the new key as missing.
        with self._quiet:
            self._quiet.wait_for(lambda: not self._in_flight, 10)

    def set_model(self, spec, collection=None):
        """`spec` is `PROVIDER:NAME@DIMENSIONS` or None; both collections unless one is named."""
        for name in [collection] if collection else functions.INDEXERS:
            self.database.execute("select groundwell.set_model(%s, %s)", [name, spec])

    def token(self, user_id, **claims):
        return self.keys.user_token(user_id, **claims)

    def post(self, function, body, token=None):
        """POST JSON to a function, such as `assemble-context/search`; returns httpx's response."""
        return self.request("POST", f"{functions.PREFIX}/{function}", token, json=body)

    def rpc(self, name, arguments=None, token=None):
        return self.request("POST", f"/rest/v1/rpc/{name}", token, json=arguments or {})

    def request(self, method, path, token=None, headers=None, **options):
        sent = httpx.Headers(
            {"apikey": self.anon_key, "Authorization": f"Bearer {token or self.service_key}"}
        )
        sent.update(headers or {})
        return functions.direct_client().request(
            method, self.url + path, headers=sent, timeout=130, **options
        )

    def put_object(self, bucket, path, content):
        """Store bytes in Storage, creating the bucket if need be."""
        self.database.execute(
            "insert into storage.buckets (id, name) values (%s, %s) on conflict do nothing",
            [bucket, bucket],
        )
        self.request(
            "PUT", f"/storage/v1/object/{bucket}/{path}", content=content
        ).raise_for_status()

    def stop_functions(self):
        """Let running calls end. Until `resume_functions`, every function answers 503."""
        with self._quiet:
            self._stopped = True
            assert self._quiet.wait_for(lambda: not self._in_flight, 60)

    def resume_functions(self, *, sweep=True):
        """With `sweep`, do at once what the next cron run would."""
        self._stopped = False
        if sweep:
            self.database.execute("select groundwell.sweep()")

    def stop_waking(self):
        """Stop pg_net and pg_cron, so that only the test starts workers. Wake-ups stay queued."""
        for runner in self._runners:
            runner.close()
        self.database.execute("notify net_requests")
        for runner in self._runners:
            runner.join()

    def resume_waking(self, *, cron=False):
        kinds = [NetRunner, CronRunner] if cron else [NetRunner]
        self._runners = [self._own(kind(self.database.url)) for kind in kinds]
        for runner in self._runners:
            runner.start()

    def wait_until_idle(self, timeout=60, *, embeddings=True):
        """Wait until every write is indexed and, with `embeddings`, embedded or given up on."""

        def is_idle():
            (left,) = self.database.rows(_BACKLOG)
            return not (left["changes"] or left["jobs"] or (embeddings and left["embeddings"]))

        wait_for(is_idle, timeout, self._describe_backlog)
        # Recipes' topics are embedded last, and not at all if the provider fails.
        patience = time.monotonic() + 10
        while embeddings and self.database.value(_TOPICS_DUE) and time.monotonic() < patience:
            time.sleep(0.025)

    def _describe_backlog(self):
        replies = "select status_code, content, error_msg from net._http_response order by id desc"
        errors = "select error from groundwell.jobs union select error from groundwell.models"
        return [self.database.rows(query)[:5] for query in (_BACKLOG, errors, replies)]

    def _own(self, resource):
        self._resources.callback(resource.close)
        return resource

    def _load(self, name, settings):
        module = importlib.import_module(f"groundwell.http.{name.replace('-', '_')}")
        indexer = name in functions.INDEXERS.values()
        app = functions.load_function(_ENTRY_POINT)
        app.config["HANDLER"] = module.create_handler(
            function_settings(settings, self.gateway_url, self.keys, indexer=indexer)
        )
        return app

    def _call_function(self, name, environ, start_response):
        with self._quiet:
            if self._stopped:
                stopped = functions.refusal(UnavailableError("The functions are stopped."))
                return stopped(environ, start_response)
            self._in_flight += 1
        try:
            return self._functions[name](environ, start_response)
        finally:
            with self._quiet:
                self._in_flight -= 1
                self._quiet.notify_all()
