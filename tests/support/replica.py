"""A real streaming replica of the test cluster, behind an API that serves only GET."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from werkzeug import Request, Response

from groundwell.admin.database import connect
from groundwell.local.gateway.app import Gateway
from groundwell.local.ports import free_port
from groundwell.local.postgres import AUTHENTICATOR, SUPERUSER, Cluster, _account
from groundwell.local.web import WebServer
from tests.support.api import wait_for
from tests.support.database import Sql

_LONGEST_URL = 8192


class StreamingReplica:
    def __init__(self, primary, sql, gateway):
        self._primary, self._sql, self._gateway = primary, sql, gateway
        self.url = None
        self.statuses = []
        """Of each request so far."""

    def catch_up(self):
        self._sql.execute("select pg_wal_replay_resume()")
        # A commit that waits for the disk sends everything before it on its way.
        self._primary.execute("set synchronous_commit = on; create temp table t (); drop table t")
        place = self._primary.value("select pg_current_wal_flush_lsn()")
        wait_for(lambda: self._sql.value("select pg_last_wal_replay_lsn() >= %s", [place]))
        self.statuses.clear()

    def fall_behind(self):
        """Stay at the primary's present state."""
        self.catch_up()
        self._sql.execute("select pg_wal_replay_pause()")
        wait_for(lambda: self._sql.value("select pg_get_wal_replay_pause_state()") == "paused")

    def __call__(self, environ, start_response):
        request = Request(environ)
        if request.method != "GET":
            response = Response(status=405)
        elif len(request.url) > _LONGEST_URL:
            response = Response(status=414)
        else:
            response = Response.from_app(self._gateway, environ, buffered=True)
        self.statuses.append(response.status_code)
        return response(environ, start_response)


@contextmanager
def streaming_replica(database):
    primary = database.cluster
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="groundwell-test-"))
        stack.callback(shutil.rmtree, folder)
        if account := _account():
            os.chown(folder, account["user"], account["group"])
        copy = [
            "-d",
            primary.url(SUPERUSER),
            "-D",
            folder / "data",
            "-R",
            "-c",
            "fast",
            "--no-sync",
        ]
        subprocess.run(
            [primary.programs / "pg_basebackup", *copy], check=True, cwd="/", env={}, **account
        )
        cluster = Cluster(primary.programs, folder, primary.keys, free_port(), folder / "log")
        stack.callback(cluster.stop)
        cluster.start({"fsync": "off", "shared_buffers": "32MB"})
        sql = Sql(stack.enter_context(connect(cluster.url(SUPERUSER, database.name))))
        gateway = Gateway(cluster.url(AUTHENTICATOR, database.name), primary.keys)
        stack.callback(gateway.close)
        replica = StreamingReplica(database, sql, gateway)
        server = WebServer(replica, threads=4)
        stack.callback(server.close)
        replica.url = server.url
        yield replica
