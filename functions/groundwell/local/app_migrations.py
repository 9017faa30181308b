"""Applies an app's Supabase migrations to the stack, skipping what cannot run here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
import sqlparse
from psycopg import errors

from groundwell.admin.database import Connection, connect, first_line
from groundwell.admin.export import ledger_in
from groundwell.admin.migrate import migrate
from groundwell.errors import InvalidRequestError
from groundwell.resources import resource_path

_FILE_NAME = re.compile(r"(\d+)_(.*)\.sql")
_LEADING_COMMENTS = re.compile(r"(?:\s|--.*|/\*(?s:.*?)\*/)*")
_BEGIN = re.compile(r"(begin|start\s+transaction)\b[^;]*;?\s*", re.IGNORECASE)
_COMMIT = re.compile(r"(commit|end)\b", re.IGNORECASE)
_CREATE_EXTENSION = re.compile(
    r'create\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)', re.IGNORECASE
)
_STAND_INS = ("http", "pg_cron", "pg_net", "supabase_vault")
# How a statement fails when it needs a part of Supabase that the stack lacks, or something that an
# earlier skipped statement would have created.
_LACKING = (
    errors.ActiveSqlTransaction,
    errors.FeatureNotSupported,
    errors.InsufficientPrivilege,
    errors.InvalidSchemaName,
    errors.UndefinedColumn,
    errors.UndefinedFunction,
    errors.UndefinedObject,
    errors.UndefinedTable,
)
_APPLIED = "select from supabase_migrations.schema_migrations where version = %s"
_RECORD = "insert into supabase_migrations.schema_migrations (version, name) values (%s, %s)"


@dataclass(frozen=True)
class Skipped:
    place: str
    """A file's name and, for a statement, its line."""
    statement: str
    reason: str


@dataclass
class Outcome:
    applied: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def migration_files(folder: Path) -> list[Path]:
    files = sorted(folder.glob("*.sql"))
    if not any(_FILE_NAME.fullmatch(path.name) for path in files):
        raise InvalidRequestError(
            f"{folder} holds no migrations.",
            "Name a folder of files such as 20240101120000_init.sql: usually supabase/migrations.",
        )
    return files


def apply_migrations(files: list[Path], owner_url: str, superuser_url: str) -> Outcome:
    """Applies files as the Supabase CLI does: in order, as the owner, once and in a transaction."""
    with connect(superuser_url) as superuser:
        for script in sorted(resource_path("sql", "local", "own_schema").glob("*.sql")):
            superuser.execute(script.read_bytes())
    outcome, versions = Outcome(), set()
    for path in files:
        if not (named := _FILE_NAME.fullmatch(path.name)):
            outcome.skipped.append(
                Skipped(path.name, "", "The name does not start with a version.")
            )
            continue
        if named[1] in versions:
            raise InvalidRequestError(
                f"{path.name} has the version of the file before it.", "Give it its own number."
            )
        versions.add(named[1])
        if exported := ledger_in(path):
            # For a file from `db export`, install this release of Groundwell instead, whichever
            # release wrote the file.
            apps = {each.name.split("/")[1] for each in exported if each.name.startswith("apps/")}
            migrate(owner_url, apps)
            continue
        # A connection for each file, since one may change the search path or the role.
        with connect(owner_url) as database:
            database.autocommit = False
            if not database.execute(_APPLIED, [named[1]]).rowcount:
                outcome.skipped += _apply(database, path)
                database.execute("reset role")
                database.execute(_RECORD, named.groups())
                outcome.applied.append(path.name)
    # Restore Groundwell's grants, since a migration may have changed those on everything in public.
    migrate(owner_url)
    return outcome


def _apply(database: Connection, path: Path) -> Iterator[Skipped]:
    for line, statement in _statements(path):
        extension = _CREATE_EXTENSION.match(statement)
        if _BEGIN.fullmatch(statement) or (extension and extension[1].lower() in _STAND_INS):
            continue
        if _COMMIT.match(statement):
            database.execute("commit and chain")
            continue
        place = f"{path.name}:{line}"
        try:
            with database.transaction():
                database.execute(statement.encode())
        except _LACKING as error:
            yield Skipped(place, " ".join(statement.split())[:80], f"{first_line(error)}.")
        except psycopg.Error as error:
            # Ignore "already exists" for an extension: the stack creates some that a new project
            # lacks.
            if not (extension and isinstance(error, errors.DuplicateObject)):
                raise InvalidRequestError(
                    f"{place} failed: {first_line(error)}.",
                    "Correct it and run this again. The files before it stay applied.",
                ) from error


def _statements(path: Path) -> Iterator[tuple[int, str]]:
    """Each statement with its line number, and without the comments before it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InvalidRequestError(
            f"{path} cannot be read as UTF-8 text.", "Check its permissions and its encoding."
        ) from error
    end = 0
    for piece in sqlparse.split(text):
        start = text.index(piece, end)
        end = start + len(piece)
        if statement := _LEADING_COMMENTS.sub("", piece, count=1):
            yield text.count("\n", 0, end - len(statement)) + 1, statement
