"""The faults that are injected one at a time, and the clock that hurries the engine's waits."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty

import psycopg

from benchmarks.faults.app import FILES, MESSAGES, NOTES, SCHEMA_CHANGES, TABLES, App, Choice
from benchmarks.faults.provider import MODEL, OTHER_MODEL
from benchmarks.faults.rig import Rig
from benchmarks.faults.traffic import Commit
from benchmarks.faults.users import Session, Users
from groundwell.admin.database import Connection, connect
from groundwell.errors import GroundwellError
from groundwell.local.postgres import SUPERUSER

_PATIENCE_SECONDS = 180
_BLOCKED_COMMITS = """select pid from pg_stat_activity
  where pg_backend_pid() = any(pg_blocking_pids(pid))
    and query like '%groundwell_commit_documents%'"""


def wait_until(condition: Callable[[], object], what: str, pause: float = 0.02) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise GroundwellError(f"After {_PATIENCE_SECONDS} seconds the run still awaits {what}.")
        time.sleep(pause)


def expire_leases(connection: Connection) -> None:
    for table in ("jobs", "embedding_jobs"):
        connection.execute(
            f"""update groundwell.{table} set due_at = now() where ctid = any(array(
              select ctid from groundwell.{table}
              where lease is not null and due_at > now() for update skip locked))""".encode()
        )


def tick(rig: Rig, session: Session) -> None:
    """Stand in for pg_cron and the passing of time: backoffs and abandoned leases end early."""
    connection = session.connection()
    try:
        if rig.relay.workers_are_idle:
            expire_leases(connection)
        connection.execute("update groundwell.models set retry_at = now() where retry_at > now()")
        connection.execute("select groundwell.sweep()")
        connection.execute("select groundwell.reconcile_next()")
    except psycopg.OperationalError:
        if not connection.closed:
            raise


class Injector:
    def __init__(self, rig: Rig, app: App, users: Users, chance: random.Random) -> None:
        self._rig = rig
        self._app = app
        self._users = users
        self._chance = chance
        self._session = Session(rig.cluster.url())
        self.injected = Counter[str]()
        self._faults: dict[str, Callable[[], None]] = {
            "commit overtaken by an edit": self._overtake_commit,
            "worker killed, its commit lands": lambda: self._kill_worker(roll_back=False),
            "worker killed, its commit rolls back": lambda: self._kill_worker(roll_back=True),
            "leases expired": self._expire_live_leases,
            "database killed mid-commit": self._crash_database,
            "pruned and reconciled": self._maintain,
            "model switched": self._switch_models,
        } | {kind: partial(self._change_schema, kind) for kind in SCHEMA_CHANGES}

    def inject(self, fault: str) -> None:
        self._faults[fault]()
        self.injected[fault] += 1

    def close(self) -> None:
        self._session.close()

    def _overtake_commit(self) -> None:
        """The row changes after the worker read it, and a search follows the late commit."""
        with self._held_commit() as commit:
            part = next(part for part in commit.parts if part["row"])
            team = part["row"]["scope"]
            table = FILES if commit.collection == "code" else NOTES if team else MESSAGES
            edit = self._app.write(self._chance, "edit", table, id=int(part["source_key"]))
            self._users.write(self._session, edit)
            if self._chance.random() < 0.7:
                self._session.connection().execute("select groundwell.sweep()")
            commit.released.set()
            wait_until(commit.answered.is_set, "the answer to a late commit")
            self._users.search(Choice.around(table, int(team or 0)))

    def _expire_live_leases(self) -> None:
        with self._held_commit():
            expire_leases(self._session.connection())
            self._session.connection().execute("select groundwell.sweep()")
            # Long enough for another worker to claim the same jobs.
            time.sleep(0.3)

    def _kill_worker(self, *, roll_back: bool) -> None:
        with self._half_done_commit() as (commit, locker):
            worker = self._rig.workers[commit.worker]
            worker.kill()
            if roll_back:
                locker.execute(f"select pg_terminate_backend(pid) from ({_BLOCKED_COMMITS}) b")
        worker.start()
        worker.await_ready()
        expire_leases(self._session.connection())

    def _crash_database(self) -> None:
        with self._half_done_commit():
            self._rig.crash_database()
        self._session.close()
        expire_leases(self._session.connection())

    def _maintain(self) -> None:
        connection = self._session.connection()
        connection.execute("""update groundwell.scopes set prune_at = now() where id = any(array(
          select id from groundwell.scopes for no key update skip locked))""")
        connection.execute("select groundwell.tidy()")
        connection.execute("select groundwell.reconcile()")

    def _change_schema(self, kind: str) -> None:
        """A search follows at once, before the sweep is likely to have noticed."""
        change = self._app.write(self._chance, kind, self._chance.choice(TABLES))
        self._users.write(self._session, change)
        self._users.search(Choice.around(change.table, 0))

    def _switch_models(self) -> None:
        """Only begun here: the new vectors are made while the other faults go on."""
        connection = self._session.connection()
        serving = connection.execute("select name, model from groundwell.collection_status")
        for collection, model in serving.fetchall():
            other = OTHER_MODEL if model == MODEL else MODEL
            connection.execute("select groundwell.set_model(%s, %s)", [collection, other])

    @contextmanager
    def _held_commit(self) -> Iterator[Commit]:
        """A commit that carries a row's text. All others are held until the block ends."""
        with self._rig.gate.closed() as arrivals:
            held: list[Commit] = []

            def arrived() -> bool:
                with suppress(Empty):
                    commit = arrivals.get(timeout=0.5)
                    if any(part["chunks"] for part in commit.parts):
                        held.append(commit)
                    else:
                        commit.released.set()
                    return bool(held)
                # The users may have no writes left to cause one.
                edit = self._app.write(self._chance, "edit", self._chance.choice(TABLES))
                self._users.write(self._session, edit)
                return False

            wait_until(arrived, "a commit", pause=0)
            yield held[0]

    @contextmanager
    def _half_done_commit(self) -> Iterator[tuple[Commit, Connection]]:
        """A commit that has replaced a document and waits for our lock to add its chunks."""
        for _ in range(50):
            with self._held_commit() as commit:
                locker = connect(self._rig.cluster.url(SUPERUSER))
                try:
                    locker.execute("begin; lock table groundwell.chunk_texts in share mode")
                    commit.released.set()
                    if _blocks(locker, commit):
                        yield commit, locker
                        return
                finally:
                    locker.close()
        raise GroundwellError("Fifty commits in a row were refused before they wrote anything.")


def _blocks(locker: Connection, commit: Commit) -> bool:
    """False if the commit was refused instead, because its rows had changed again."""

    def is_blocked() -> bool:
        locker.execute("select pg_stat_clear_snapshot()")
        return locker.execute(_BLOCKED_COMMITS).fetchone() is not None

    wait_until(lambda: commit.answered.is_set() or is_blocked(), "a commit to block")
    return not commit.answered.is_set()
