"""Runs a schema change in one locked transaction, and turns its SQL errors into Groundwell's."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

import psycopg

from groundwell.admin.database import Connection, connect
from groundwell.admin.plan import Entry
from groundwell.errors import ConflictError, ForbiddenError, GroundwellError, UnavailableError

# Starts a schema change. The settings and the lock last only for the transaction, so this works
# through a transaction-mode pooler.
_BEGIN = """
set transaction isolation level read committed;
set local statement_timeout = 0;
select pg_advisory_xact_lock(hashtext('groundwell'), hashtext('schema'));
"""
_DEADLOCK_RETRIES = 4

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _DeadlockError(UnavailableError):
    """PostgreSQL cancelled the transaction to break a cycle of locks."""


def retrying_deadlocks(change: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a whole schema change again after a deadlock. sql/install/lock_tables.sql prevents most,
    but a script can also lock a table that is not watched yet."""

    @functools.wraps(change)
    def run(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        for _ in range(_DEADLOCK_RETRIES):
            with suppress(_DeadlockError):
                return change(*arguments, **options)
        return change(*arguments, **options)

    return run


@dataclass
class SchemaSession:
    connection: Connection
    notes: list[str] = field(default_factory=list)
    """What the SQL said with `raise info` or `raise warning`."""

    def execute(self, text: str, source: str = "A step") -> None:
        try:
            self.connection.execute(text.encode())
        except psycopg.Error as error:
            raise _translate(error, text, source) from error

    def read_ledger(self) -> list[Entry]:
        found = self.connection.execute("select to_regclass('groundwell.applied_scripts')")
        if found.fetchone() == (None,):
            return []
        query = "select name, checksum, declared, release from groundwell.applied_scripts"
        return [Entry(*row) for row in self.connection.execute(query)]

    def _hear(self, notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized in ("INFO", "WARNING"):
            self.notes.append(" ".join(filter(None, (notice.message_primary, notice.message_hint))))


@contextmanager
def changing_schema(database_url: str, *, dry_run: bool) -> Iterator[SchemaSession]:
    try:
        with connect(database_url) as connection, connection.transaction(force_rollback=dry_run):
            session = SchemaSession(connection)
            connection.add_notice_handler(session._hear)
            connection.execute(_BEGIN)
            yield session
    except psycopg.Error as error:
        raise _translate(error, "", "The transaction") from error


def _translate(error: psycopg.Error, text: str, source: str) -> GroundwellError:
    said = error.diag
    message = (said.message_primary or str(error)).rstrip(".")
    if said.statement_position and text:
        source += f", line {text.count(chr(10), 0, int(said.statement_position)) + 1},"
    match error.sqlstate:
        case "PT409":
            return ConflictError(f"{message}.", said.message_hint)
        case "2BP01":
            users = (said.message_detail or "").replace("\n", "; ")
            hint = "Drop or change what depends on it, then run this again. Nothing was changed."
            return ConflictError(f"An object of yours depends on Groundwell: {users}.", hint)
        case "42501":
            hint = "Connect as `postgres`, the owner. Nothing was changed."
            return ForbiddenError(f"{source} failed: {message}.", hint)
        case "PT503":
            return UnavailableError(f"{message}.", said.message_hint)
        case "55P03":
            hint = "Run this again when the transaction that holds it has ended."
            return UnavailableError(f"{source} waited for a lock, so nothing was changed.", hint)
        case "40P01":
            hint = "Run this again."
            return _DeadlockError(f"{source} met a deadlock, so nothing was changed.", hint)
    hint = said.message_hint or "Nothing was changed."
    return GroundwellError(f"{source} failed: {message}.", hint, code="database_error")
