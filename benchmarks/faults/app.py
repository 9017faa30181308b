"""The app under test: its tables, its users and what they write."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from groundwell.admin.database import Connection

NOTES, FILES, MESSAGES = "app.notes", "app.files", "app.messages"
COLLECTIONS = {NOTES: "knowledge", FILES: "code", MESSAGES: "knowledge"}
TABLES = list(COLLECTIONS)
USERS = [str(UUID(int=number)) for number in range(1, 7)]
STRANGER = str(UUID(int=99))
"""A user who is never a member of any team."""
COMMON_WORD = "lighthouse"
"""A word that every text holds, so a search for it must list every row the caller can select."""
ROWS_A_TEAM = 8

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
_WATCH_ARGUMENTS = {
    NOTES: "scope_column => 'team', condition => 'not archived'",
    FILES: "scope_column => 'team'",
    MESSAGES: "thread_column => 'team', author_column => 'author', condition => 'not archived'",
}
_ONE_ROW = "where id = %(id)s"
_EDIT = "update {table} set earlier_body = body, body = %(body)s "
_INSERT = """insert into {table} (id, team, title, body, author, shared, archived, priority)
  values (%(id)s, %(team)s, %(title)s, %(body)s, %(user)s, %(shared)s, %(archived)s, %(priority)s)
  on conflict do nothing"""
# Each kind of write, with its relative frequency and its SQL.
_STATEMENTS = {
    "edit": (30, _EDIT + _ONE_ROW),
    "revert": (
        12,
        "update {table} set body = earlier_body, earlier_body = body "
        f"{_ONE_ROW} and earlier_body is not null",
    ),
    "rename": (10, f"update {{table}} set title = %(title)s {_ONE_ROW}"),
    "move": (12, f"update {{table}} set team = %(team)s {_ONE_ROW} and app.is_member(%(team)s)"),
    "delete": (6, f"delete from {{table}} {_ONE_ROW}"),
    "insert": (12, _INSERT),
    "share or hide": (8, f"update {{table}} set shared = not shared, author = %(user)s {_ONE_ROW}"),
    "archive or restore": (8, f"update {{table}} set archived = %(archived)s {_ONE_ROW}"),
    "change a filtered column": (8, f"update {{table}} set priority = %(priority)s {_ONE_ROW}"),
    "join a team": (
        6,
        "insert into app.members values (%(team)s, %(user)s) on conflict do nothing",
    ),
    "leave a team": (2, "delete from app.members where team = %(team)s and member = %(user)s"),
    # Lock the rows in order, so that any deadlock must be Groundwell's fault.
    "rename a team's rows": (
        1,
        "update {table} set title = id || %(title)s where id = any(array("
        "select id from {table} where team = %(team)s order by id for update))",
    ),
    # These are injected as faults, and never chosen at random.
    "column swapped": (0, "select app.swap_column('{table}', %(body)s)"),
    "table swapped": (0, "select app.swap_table('{table}', %(body)s)"),
    "rows deleted through a parent": (0, "select app.delete_through_parent('{table}')"),
}
SCHEMA_CHANGES = [kind for kind, (often, _) in _STATEMENTS.items() if not often]
_BY_THE_SERVICE = {"join a team", "leave a team"}


@dataclass(frozen=True)
class Write:
    kind: str
    table: str
    user: str | None
    """The user who writes, or None for the service role, which bypasses policies."""
    values: dict[str, Any]

    @property
    def statement(self) -> bytes:
        return _STATEMENTS[self.kind][1].format(table=self.table).encode()


@dataclass(frozen=True)
class Choice:
    """Who searches which rows.

    It gives both the request's fields and a test of whether a row is covered.
    """

    user: str | None
    """The user who searches, or None for the service role."""
    collection: str
    teams: int | tuple[int, ...] | Literal["all"] | None
    table: str | None = None
    least_priority: int | None = None

    @classmethod
    def around(cls, table: str, team: int, user: str | None = None) -> "Choice":
        """The narrowest choice that covers a team's rows of that table."""
        return cls(user, COLLECTIONS[table], None if table == MESSAGES else team, table)

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"collection": self.collection, "scopes": self.teams}
        if isinstance(self.teams, int):
            fields = {"projectId" if self.collection == "code" else "contractId": self.teams}
        if self.table:
            fields["sources"] = [self.table]
        if self.least_priority is not None:
            fields["where"] = {"priority": {"gte": self.least_priority}}
        return fields

    @property
    def options(self) -> dict[str, Any]:
        """The same choice as options of `match_rows`."""
        scopes = [self.teams] if isinstance(self.teams, int) else self.teams
        given = self.fields
        return {"scopes": scopes, "sources": given.get("sources"), "where": given.get("where")}

    @property
    def sources(self) -> set[str]:
        sources = {table for table in TABLES if COLLECTIONS[table] == self.collection}
        if self.teams is None and self.user is None:
            sources &= {MESSAGES}
        elif self.teams not in (None, "all"):
            sources -= {MESSAGES}
        return sources & {self.table} if self.table else sources

    def covers(self, table: str, row: Mapping[str, Any]) -> bool:
        """Whether the request's filters include this row, ignoring row policies."""
        teams = (self.teams,) if isinstance(self.teams, int) else self.teams
        return bool(
            (not isinstance(teams, tuple) or row["team"] in teams)
            and row["priority"] >= (self.least_priority or 0)
            and (table == FILES or not row["archived"])
            and table in self.sources
        )


@dataclass(frozen=True)
class App:
    teams: int

    def install(self, connection: Connection) -> None:
        for table in TABLES:
            connection.execute("select groundwell.unwatch(to_regclass(%s))", [table])
        connection.execute(Path(__file__).with_name("app.sql").read_bytes())
        self.watch(connection)

    def watch(self, connection: Connection) -> None:
        for table, arguments in _WATCH_ARGUMENTS.items():
            call = f"""select groundwell.watch(
              %s, %s, content_column => 'body', title_column => 'title', {arguments})"""
            connection.execute(call.encode(), [table, COLLECTIONS[table]])

    def first_writes(self, chance: random.Random) -> list[Write]:
        rows = [
            self.write(chance, "insert", table, id=number, team=number % self.teams)
            for table in TABLES
            for number in range(self.teams * ROWS_A_TEAM)
        ]
        return rows + [
            self.write(chance, "join a team", NOTES, team=team, user=user)
            for team in range(self.teams)
            for user in chance.sample(USERS, 4)
        ]

    def random_write(self, chance: random.Random, user: str) -> Write:
        (kind,) = chance.choices(list(_STATEMENTS), [often for often, _ in _STATEMENTS.values()])
        write = self.write(chance, kind, chance.choice(TABLES), user=user)
        return Write(kind, write.table, None if kind in _BY_THE_SERVICE else user, write.values)

    def random_choice(self, chance: random.Random, user: str | None) -> Choice:
        table, team = chance.choice(TABLES), chance.randrange(self.teams)
        several = (team, chance.randrange(self.teams))
        teams: list[int | tuple[int, ...] | Literal["all"] | None] = [None, "all"]
        if table != MESSAGES:
            teams += [team, team, team, several]
        return Choice(
            user,
            COLLECTIONS[table],
            chance.choice(teams),
            chance.choice((table, None)),
            chance.choice((None, None, 2, 4)),
        )

    def write(self, chance: random.Random, kind: str, table: str, **given: Any) -> Write:
        """A write by the service, with random values for whatever is not given."""
        is_code = table == FILES
        values = {
            # Favour low ids, so that writers often contend for the same rows.
            "id": int(self.teams * ROWS_A_TEAM * chance.random() ** 2),
            "team": chance.randrange(self.teams),
            "title": _word(chance) + (".py" if is_code else ""),
            "body": _code(chance) if is_code else _prose(chance),
            "user": chance.choice(USERS),
            "shared": chance.random() < 0.7,
            "archived": chance.random() < 0.25,
            "priority": chance.randrange(5),
        }
        return Write(kind, table, None, values | given)


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=3))


def _words(chance: random.Random, count: int) -> str:
    return " ".join(_word(chance) for _ in range(count))


def _prose(chance: random.Random) -> str:
    sections = [
        f"# {_word(chance)}\n\n{_words(chance, 40)}.\n\n" for _ in range(chance.randrange(3))
    ]
    # Give some rows an identical section, so that they share a stored vector.
    shared = ["# Terms\n\nThe usual terms apply.\n"] if chance.random() < 0.3 else []
    return "".join([f"The {COMMON_WORD} {_words(chance, 20)}.\n\n", *sections, *shared])


def _code(chance: random.Random) -> str:
    # Make a few files so large that they need more than one commit.
    count = 2100 if chance.random() < 0.003 else chance.randrange(5)
    functions = [f"def {_word(chance)}():\n    return {n}\n\n\n" for n in range(count)]
    return "".join([f'"""The {COMMON_WORD} {_words(chance, 8)}."""\n\n\n', *functions])
