"""Direct connections that go where their URL says, and work through a transaction pooler."""

import contextlib
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import TupleRow

from groundwell.errors import ConfigurationError, GroundwellError, UnavailableError

Connection = psycopg.Connection[TupleRow]

# libpq fills whatever a URL leaves out from PG* variables; PGHOSTADDR even overrides the host.
_DEFAULTS = {
    "hostaddr": "",
    "port": "5432",
    "options": "",
    "client_encoding": "UTF8",
    "connect_timeout": "10",
    "target_session_attrs": "any",
}
_LOOPBACK_DEFAULTS = {"sslmode": "prefer", "gssencmode": "disable", "channel_binding": "prefer"}


def pinned(database_url: str) -> str:
    """The URL as a connection string that the environment cannot redirect."""
    try:
        given: dict[str, Any] = conninfo_to_dict(database_url)
    except psycopg.ProgrammingError:
        # libpq's message would repeat the password.
        given = {}
    # After a bare @ or / in a password, libpq takes the rest of it for the host or the database.
    if not given.get("host") or "@" in given["host"] + given.get("dbname", ""):
        raise ConfigurationError(
            "The database URL is not valid.",
            "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Percent-encode any special "
            "characters in the password, and leave out options such as pgbouncer=true.",
        )
    local = _LOOPBACK_DEFAULTS if given["host"] == "127.0.0.1" else {}
    return make_conninfo(**(_DEFAULTS | local | given))


def connect(database_url: str) -> Connection:
    """An autocommit connection that prepares no statements."""
    try:
        return psycopg.connect(pinned(database_url), autocommit=True, prepare_threshold=None)
    except psycopg.OperationalError as error:
        raise UnavailableError(
            f"Could not connect to the database: {str(error).splitlines()[0]}.",
            "Check the URL. Supabase's direct connection needs IPv6; without it, use the "
            "pooler on port 5432.",
        ) from error


@contextlib.contextmanager
def open_database(url: str) -> Iterator[Connection]:
    """Connect, and turn the failures inside the block into errors that say what to do."""
    try:
        with connect(url) as database:
            yield database
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedFunction) as error:
        raise ConfigurationError(
            f"The database is not set up for this: {first_line(error)}.",
            "Run `groundwell db migrate`, with `--app code` for folders or `--app agency` for "
            "documents.",
        ) from error
    except psycopg.OperationalError as error:
        raise UnavailableError(
            f"The database is unavailable: {first_line(error)}.",
            "Run `groundwell status`; for a hosted project, check GROUNDWELL_DATABASE_URL.",
        ) from error
    except psycopg.Error as error:
        raise GroundwellError(
            f"The database refused: {first_line(error)}.",
            error.diag.message_hint,
            code="database_error",
        ) from error


@contextlib.contextmanager
def exclusive(database: Connection, subject: str) -> Iterator[None]:
    """A transaction that no other on the same subject overlaps, even through a pooler."""
    with database.transaction():
        database.execute(
            "select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"groundwell {subject}"]
        )
        yield


def first_line(error: psycopg.Error) -> str:
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")
