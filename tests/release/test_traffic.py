"""`db migrate` succeeds while the app reads, writes and searches, and the release's workers index.

Each release is upgraded once. `UPGRADE_ROUNDS=10` upgrades each ten times.
"""

import itertools
import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pytest

from groundwell.admin.migrate import migrate
from tests.support.api import wait_for
from tests.support.database import Sql

ROUNDS = int(os.environ.get("UPGRADE_ROUNDS", "1"))
LOCK_ERRORS = (psycopg.errors.DeadlockDetected, psycopg.errors.LockNotAvailable)
SEARCH = "select source_id from match_hybrid('knowledge', '1', 'outage') order by 1"
WRITE = """
insert into tickets (id, account_id, subject, body) values (%s, 9, 'Traffic', %s)
on conflict (id) do update set body = excluded.body
"""
WRITTEN = "select id::text, body from tickets where account_id = 9"
INDEXED = "select source_id, content from compass_knowledge where contract_id = '9'"


class Traffic:
    """Each method is one client, which runs in a loop on a connection of its own."""

    def __init__(self, project):
        self.project = project
        self.upgraded = threading.Event()
        self.completed = Counter()
        self._numbers = itertools.count()
        self._clients = [
            *(self.read, self.search, self.read_view, self.write),
            *(self.write_then_search, self.search_then_write, self.index, self.sweep),
        ]

    def read(self, sql):
        assert sql.value("select count(*) from tickets where account_id = 1") == 3

    def search(self, sql):
        with self._may_be_interrupted(sql):
            assert sql.column(SEARCH) == ["1", "2", "4"]

    def read_view(self, sql):
        with self._may_be_interrupted(sql):
            assert sql.value("select count(*) from compass_knowledge where contract_id = '1'") == 3

    def write(self, sql, first_id=100):
        number = next(self._numbers)
        sql.execute(WRITE, [first_id + number % 10, f"Entry {number}."])

    def write_then_search(self, sql):
        with sql.connection.transaction():
            self.write(sql, first_id=200)
            self.search(sql)

    def search_then_write(self, sql):
        with sql.connection.transaction():
            self.search(sql)
            self.write(sql, first_id=300)

    def index(self, _):
        self.project.released.post("knowledge-ingest/", {})

    def sweep(self, sql):
        with suppress(psycopg.Error):
            sql.execute("select groundwell.sweep()")

    @contextmanager
    def _may_be_interrupted(self, sql):
        """Allow a search that began before the upgrade committed to fail on a function that is now
        gone.

        It must never give other rows, or fail for a lock.
        """
        began_early = not self.upgraded.is_set()
        try:
            with sql.connection.transaction():
                yield
        except LOCK_ERRORS:
            raise
        except psycopg.Error:
            if not began_early:
                raise

    @contextmanager
    def running(self):
        """Every client completes a turn before the block, and another after it."""
        stopping = threading.Event()

        def keep_running(client):
            sql = Sql(self.project.database.connect())
            while not stopping.wait(0.02):
                client(sql)
                self.completed[client] += 1

        def wait_for_turns():
            # Do not wait for the indexer, which returns only when the writes pause.
            awaited = [client for client in self._clients if client != self.index]
            before = self.completed.copy()
            wait_for(
                lambda: (
                    any(run.done() for run in runs)
                    or all(self.completed[each] > before[each] + 1 for each in awaited)
                )
            )

        with ThreadPoolExecutor(len(self._clients)) as pool:
            runs = [pool.submit(keep_running, client) for client in self._clients]
            try:
                wait_for_turns()
                yield
                self.upgraded.set()
                wait_for_turns()
            finally:
                stopping.set()
        for run in runs:
            run.result()


@pytest.mark.parametrize("round_number", range(ROUNDS))
def test_an_upgrade_under_traffic_fails_no_write_and_loses_none(
    databases, stored, open_project, round_number
):
    with databases.copy_of(stored.database_name) as database, open_project(database) as project:
        with Traffic(project).running():
            assert migrate(database.url).applied
        project.current.index(database)
        assert sorted(database.execute(INDEXED)) == sorted(database.execute(WRITTEN))
        assert stored.sample.answers(project.current) == stored.answers
