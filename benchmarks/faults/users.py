"""Writes and searches as the app's users, and records when each happened."""

import itertools
import json
import random
import time

import httpx
import psycopg

from benchmarks.faults.app import COMMON_WORD, TABLES, Write
from benchmarks.faults.checker import Change, History, Search, Span
from benchmarks.faults.rig import Rig
from groundwell.admin.database import Connection, connect
from groundwell.errors import UnavailableError
from groundwell.local.functions import PREFIX, direct_client

_RECOVERY_SECONDS = 120
_PAGE = 100
_SIGN_IN = """select set_config('role', %s, true), set_config('request.jwt.claims', %s, true),
  set_config('app.write_no', %s, true), set_config('statement_timeout', '120s', true)"""


class Session:
    """One thread's connection, which outlives a restart of the database."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: Connection | None = None
        self.opened_at = 0.0

    def connection(self) -> Connection:
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while self._connection is None or self._connection.closed:
            try:
                self.opened_at = time.monotonic()
                self._connection = connect(self._url)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()


class Users:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._numbers = itertools.count()
        self._commits: dict[int, Span] = {}
        self.searches: list[Search] = []
        self.write_errors: list[str] = []
        self.search_errors: list[str] = []
        self.unavailable = 0

    def write(
        self, session: Session, write: Write, *, pause: float = 0, undo: bool = False
    ) -> bool:
        """Whether a row was changed and committed. `pause` keeps the transaction open."""
        number, connection = next(self._numbers), session.connection()
        role = "authenticated" if write.user else "service_role"
        claims = json.dumps({"role": role, "sub": write.user})
        sent, changed = time.monotonic(), False
        try:
            with connection.transaction(force_rollback=undo):
                connection.execute(_SIGN_IN, [role, claims, str(number)])
                changed = connection.execute(write.statement, write.values).rowcount > 0
                time.sleep(pause)
                sent = time.monotonic()
        except psycopg.Error as error:
            # Only a crash that was injected is an excuse. The history says whether this committed.
            if error.sqlstate is None and session.opened_at < self._rig.recovered_at:
                connection.close()
                session.connection()
            else:
                self.write_errors.append(f"{write.kind}: {error}")
            changed = False
        self._commits[number] = Span(sent, time.monotonic())
        return changed and not undo

    def search(
        self, collection: str, team: int, user: str | None, mode: str = "keyword", wait_ms: int = 0
    ) -> bool:
        """Whether it was answered, and the answer said `fresh`."""
        keys = self._rig.keys
        token = keys.user_token(user) if user else keys.service_key
        body = {"query": COMMON_WORD, "mode": mode, "limit": _PAGE, "waitMs": wait_ms}
        body["projectId" if collection == "code" else "contractId"] = str(team)
        started = time.monotonic()
        try:
            response = direct_client().post(
                f"{self._rig.reader.url}{PREFIX}/assemble-context/search",
                json=body,
                headers={"Authorization": f"Bearer {token}"},
                timeout=_RECOVERY_SECONDS,
            )
        except httpx.TransportError as error:
            self.search_errors.append(repr(error))
            return False
        span = Span(started, time.monotonic())
        if response.status_code == 200:
            hits, fresh = response.json()["hits"], response.json()["freshness"]["fresh"]
            self.searches.append(
                Search(TABLES[collection], team, user, span, hits, fresh, len(hits) == _PAGE)
            )
            return bool(fresh)
        if response.status_code == 503:
            self.unavailable += 1
        else:
            self.search_errors.append(f"{response.status_code} {response.text}")
        return False

    def search_at_random(
        self, chance: random.Random, collection: str, team: int, user: str
    ) -> None:
        mode = chance.choice(("keyword", "hybrid", "vector"))
        self.search(collection, team, user, mode, chance.choice((0, 0, 1000)))

    def history(self, connection: Connection) -> History:
        rows = connection.execute(
            "select source, state, deleted, write_no from app.history order by place"
        )
        return History(
            Change(source, state, deleted, self._commits[number])
            for source, state, deleted, number in rows
        )
