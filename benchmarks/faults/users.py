"""Writes and searches as the app's users, and records when each happened."""

import itertools
import json
import random
import time
from dataclasses import replace
from typing import Any

import httpx
import psycopg

from benchmarks.faults.app import COMMON_WORD, Choice, Write
from benchmarks.faults.checker import Change, History, Reply, Span
from benchmarks.faults.rig import Rig
from groundwell.admin.database import Connection, connect
from groundwell.errors import UnavailableError
from groundwell.local.functions import PREFIX, direct_client

_RECOVERY_SECONDS = 120
_LONGEST_PAGE = 100
_JUDGED = (
    *("source", "sourceId", "scope", "path", "text", "start", "end"),
    *("speaker", "row", "before", "after"),
)
# The freshness to record for `match_keys`, whose reply has none.
_UNKNOWN = {"fresh": False, "pending": 0, "failed": 0, "unembedded": 0}
_BY_SECRET = {"column": "secret"}
_SIGN_IN = """select set_config('role', %s, true), set_config('request.jwt.claims', %s, true),
  set_config('app.write_no', %s, true), set_config('statement_timeout', '120s', true)"""


class Session:
    """One thread's connection, which reconnects after a restart of the database."""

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
        self.replies: list[Reply] = []
        self.forbidden_columns: list[str] = []
        self.write_errors: list[str] = []
        self.search_errors: list[str] = []
        self.unavailable = 0

    def write(
        self, session: Session, write: Write, *, pause: float = 0, undo: bool = False
    ) -> bool:
        """Run a write, and return whether it changed a row and committed.

        `pause` delays the commit.
        """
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
            # Only an injected crash may fail a write. The history later shows whether it committed.
            if error.sqlstate is None and session.opened_at < self._rig.recovered_at:
                connection.close()
                session.connection()
            else:
                self.write_errors.append(f"{write.kind}: {error}")
            changed = False
        self._commits[number] = Span(sent, time.monotonic())
        return changed and not undo

    def search(self, choice: Choice, **fields: Any) -> bool:
        """Search and record the reply. Returns whether there was one, and it said `fresh`."""
        fields = {"query": COMMON_WORD, "mode": "keyword", "limit": _LONGEST_PAGE} | fields
        body, span = self._post("search", choice, fields)
        if body is None:
            return False
        hits = [{name: hit[name] for name in _JUDGED if name in hit} for hit in body["hits"]]
        copies = [copy for hit in body["hits"] for copy in hit["duplicates"]]
        is_full = len(hits) == fields["limit"]
        reply = Reply(choice, span, body["freshness"], hits, is_full, named=copies, asked=fields)
        self.replies.append(reply)
        return bool(body["freshness"]["fresh"])

    def status(self, choice: Choice) -> None:
        body, span = self._post("status", choice, {})
        if body is not None:
            total, named = body["total"], body["documents"]
            self.replies.append(Reply(choice, span, body["freshness"], total=total, named=named))

    def page(self, choice: Choice, query: str) -> None:
        """Calls `match_rows`, and then `match_keys` for one of the same tables."""
        sorted_page = {"facets": ["priority"], "order_by": [{"column": "priority"}]}
        options = choice.options | sorted_page | {"select": ["priority", "shared"]}
        body, span = self._call("match_rows", choice, p_query=query, p_options=options)
        if body is not None:
            hits = [
                {
                    "sourceId": hit["source_id"],
                    "path": hit["title"],
                    "text": hit["snippet"].strip("…"),
                }
                | {name: hit[name] for name in ("source", "scope", "row")}
                for hit in body["hits"]
            ]
            counts = {each["value"]: each["count"] for each in body["facets"]["priority"]["values"]}
            self.replies.append(
                Reply(choice, span, body["freshness"], hits, total=body["total"], priorities=counts)
            )
        for source in sorted(choice.sources)[-1:]:
            options = {name: choice.options[name] for name in ("scopes", "where")}
            keys, span = self._call(
                "match_keys", choice, p_source=source, p_query=query, p_options=options
            )
            if keys is not None:
                named = [{"source": source, "sourceId": each["source_id"]} for each in keys]
                self.replies.append(
                    Reply(replace(choice, table=source), span, _UNKNOWN, named=named)
                )

    def ask_for_the_secret(self, choice: Choice, field: str) -> None:
        """Ask for the forbidden column, and record it as a fault if any row comes back."""
        if choice.collection == "knowledge":
            use = {"facets": ["secret"]} if field == "select" else {"order_by": [_BY_SECRET]}
            page, _ = self._call("match_rows", choice, 403, p_options={**choice.options, **use})
            if page is not None and page["total"]:
                self.forbidden_columns.append(f"{choice} was answered with {use}")
        asked = {"select": ["secret"], "where": {"secret": 0}}[field]
        body, _ = self._post("search", choice, {"query": COMMON_WORD, field: asked}, refusal=403)
        if body is not None and body["hits"]:
            self.forbidden_columns.append(f"{choice} was answered with `secret` in {field}")

    def read_at_random(self, chance: random.Random, choice: Choice) -> None:
        if (kind := chance.random()) < 0.1:
            self.status(choice)
        elif kind < 0.15 and choice.user:
            self.ask_for_the_secret(choice, chance.choice(("select", "where")))
        elif kind < 0.35 and choice.collection == "knowledge":
            self.page(choice, chance.choice((COMMON_WORD, "")))
        else:
            # Ask for a long page, which lets the checker find missing rows, mostly for one team: it
            # is slow for many.
            is_long = isinstance(choice.teams, int) or chance.random() < 0.1
            self.search(
                choice,
                limit=_LONGEST_PAGE if is_long else 5,
                mode=chance.choice(("keyword", "hybrid", "vector")),
                waitMs=chance.choice((0, 0, 1000)),
                select=chance.choice((None, ["priority", "shared"])),
                groupBy=chance.choice((None, None, "row")),
            )

    def _post(
        self, route: str, choice: Choice, fields: dict[str, Any], refusal: int | None = None
    ) -> tuple[dict[str, Any] | None, Span]:
        url = f"{self._rig.reader.url}{PREFIX}/assemble-context/{route}"
        return self._send(url, choice, choice.fields | fields, refusal)

    def _call(
        self, rpc: str, choice: Choice, refusal: int | None = None, **arguments: Any
    ) -> tuple[Any, Span]:
        return self._send(f"{self._rig.gateway.url}/rest/v1/rpc/{rpc}", choice, arguments, refusal)

    def _send(
        self, url: str, choice: Choice, request: dict[str, Any], refusal: int | None
    ) -> tuple[Any, Span]:
        keys = self._rig.keys
        token = keys.user_token(choice.user) if choice.user else keys.service_key
        started, body = time.monotonic(), None
        try:
            response = direct_client().post(
                url,
                json=request,
                headers={"apikey": keys.anon_key, "Authorization": f"Bearer {token}"},
                timeout=_RECOVERY_SECONDS,
            )
        except httpx.TransportError as error:
            self.search_errors.append(repr(error))
        else:
            if response.status_code == 200:
                body = response.json()
            elif response.status_code == 503:
                self.unavailable += 1
            elif response.status_code != refusal:
                self.search_errors.append(f"{choice}: {response.status_code} {response.text}")
        return body, Span(started, time.monotonic())

    def history(self, connection: Connection) -> History:
        rows = connection.execute(
            "select source, state, deleted, write_no from app.history order by place"
        )
        return History(
            Change(source, state, deleted, self._commits[number])
            for source, state, deleted, number in rows
        )
