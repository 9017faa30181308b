"""Refuses a database whose RPCs are of another release."""

from groundwell.errors import UnavailableError

SCHEMA_VERSION = 1


def check_schema_version(found: int) -> None:
    if found != SCHEMA_VERSION:
        raise UnavailableError(
            f"The database has schema version {found}, but this function needs {SCHEMA_VERSION}.",
            "Run `groundwell db migrate`." if found < SCHEMA_VERSION else "Deploy the functions.",
            code="schema_mismatch",
        )
