"""Direct connections that go where their URL says, and work through a transaction pooler."""

from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import TupleRow

from groundwell.errors import ConfigurationError, UnavailableError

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
