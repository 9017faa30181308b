"""The app under test: its tables, its users and what they write."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from groundwell.admin.database import Connection

TABLES = {"knowledge": "app.notes", "code": "app.files"}
USERS = [str(UUID(int=number)) for number in range(1, 7)]
STRANGER = str(UUID(int=99))
"""Never a member of any team."""
COMMON_WORD = "lighthouse"
"""Every text holds it, so a search for it must list every row that the caller can select."""
ROWS_A_TEAM = 8

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
_ONE_ROW = "where id = %(id)s"
_EDIT = "update {table} set earlier_body = body, body = %(body)s "
_INSERT = """insert into {table} (id, team, title, body, author, shared)
  values (%(id)s, %(team)s, %(title)s, %(body)s, %(user)s, %(shared)s) on conflict do nothing"""
# Each with how often it is tried.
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
    "join a team": (
        6,
        "insert into app.members values (%(team)s, %(user)s) on conflict do nothing",
    ),
    "leave a team": (2, "delete from app.members where team = %(team)s and member = %(user)s"),
    # Locked in order, so that any deadlock is the engine's doing.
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
    collection: str
    user: str | None
    """None for the service, which no policy binds."""
    values: dict[str, Any]

    @property
    def statement(self) -> bytes:
        return _STATEMENTS[self.kind][1].format(table=TABLES[self.collection]).encode()


@dataclass(frozen=True)
class App:
    teams: int

    def install(self, connection: Connection) -> None:
        for table in TABLES.values():
            connection.execute("select groundwell.unwatch(to_regclass(%s))", [table])
        connection.execute(Path(__file__).with_name("app.sql").read_bytes())
        self.watch(connection)

    def watch(self, connection: Connection) -> None:
        for collection, table in TABLES.items():
            connection.execute(
                "select groundwell.watch(%s, %s, 'team', 'body', 'title')", [table, collection]
            )

    def first_writes(self, chance: random.Random) -> list[Write]:
        rows = [
            self.write(chance, "insert", collection, id=number, team=number % self.teams)
            for collection in TABLES
            for number in range(self.teams * ROWS_A_TEAM)
        ]
        return rows + [
            self.write(chance, "join a team", "knowledge", team=team, user=user)
            for team in range(self.teams)
            for user in chance.sample(USERS, 4)
        ]

    def random_write(self, chance: random.Random, user: str) -> Write:
        (kind,) = chance.choices(list(_STATEMENTS), [often for often, _ in _STATEMENTS.values()])
        write = self.write(chance, kind, chance.choice(list(TABLES)), user=user)
        return Write(
            kind, write.collection, None if kind in _BY_THE_SERVICE else user, write.values
        )

    def write(self, chance: random.Random, kind: str, collection: str, **given: Any) -> Write:
        """A write by the service, with random values for whatever is not given."""
        is_code = collection == "code"
        values = {
            # Low numbers are hot, so writers meet on the same rows.
            "id": int(self.teams * ROWS_A_TEAM * chance.random() ** 2),
            "team": chance.randrange(self.teams),
            "title": _word(chance) + (".py" if is_code else ""),
            "body": _code(chance) if is_code else _prose(chance),
            "user": chance.choice(USERS),
            "shared": chance.random() < 0.7,
        }
        return Write(kind, collection, None, values | given)


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=3))


def _words(chance: random.Random, count: int) -> str:
    return " ".join(_word(chance) for _ in range(count))


def _prose(chance: random.Random) -> str:
    sections = [
        f"# {_word(chance)}\n\n{_words(chance, 40)}.\n\n" for _ in range(chance.randrange(3))
    ]
    # Some rows share a section, and so its vector.
    shared = ["# Terms\n\nThe usual terms apply.\n"] if chance.random() < 0.3 else []
    return "".join([f"The {COMMON_WORD} {_words(chance, 20)}.\n\n", *sections, *shared])


def _code(chance: random.Random) -> str:
    # A few files have more definitions than one commit carries.
    count = 2100 if chance.random() < 0.003 else chance.randrange(5)
    functions = [f"def {_word(chance)}():\n    return {n}\n\n\n" for n in range(count)]
    return "".join([f'"""The {COMMON_WORD} {_words(chance, 8)}."""\n\n\n', *functions])
