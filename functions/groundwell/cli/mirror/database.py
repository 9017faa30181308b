"""The direct connection through which files are mirrored."""

import contextlib
from collections.abc import Iterator

import psycopg

from groundwell.admin.database import Connection, connect
from groundwell.errors import ConfigurationError, GroundwellError, UnavailableError

Database = Connection


@contextlib.contextmanager
def open_database(url: str) -> Iterator[Database]:
    """Connect, and turn the failures inside the block into errors that say what to do."""
    try:
        with connect(url) as database:
            yield database
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedFunction) as error:
        raise ConfigurationError(
            f"The database is not set up for this: {_first_line(error)}.",
            "Run `groundwell db migrate`, with `--app code` for folders or `--app agency` for "
            "documents.",
        ) from error
    except psycopg.OperationalError as error:
        raise UnavailableError(
            f"The database is unavailable: {_first_line(error)}.",
            "Run `groundwell status`; for a hosted project, check GROUNDWELL_DATABASE_URL.",
        ) from error
    except psycopg.Error as error:
        raise GroundwellError(
            f"The database refused: {_first_line(error)}.",
            error.diag.message_hint,
            code="database_error",
        ) from error


@contextlib.contextmanager
def exclusive(database: Database, subject: str) -> Iterator[None]:
    """A transaction that no other mirror of the same subject overlaps, even through a pooler."""
    with database.transaction():
        database.execute(
            "select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"groundwell {subject}"]
        )
        yield


def _first_line(error: psycopg.Error) -> str:
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")
