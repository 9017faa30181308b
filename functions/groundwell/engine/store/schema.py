"""Refuses a database that belongs to another release than these functions."""

from collections.abc import Mapping
from typing import Any

from groundwell.errors import UnavailableError

SCHEMA_VERSION = 3
"""The version of the RPCs that these functions call. It equals `groundwell.schema_version()`."""


def check_schema_version(reply: Mapping[str, Any]) -> None:
    found = reply["schema_version"]
    if found != SCHEMA_VERSION:
        raise UnavailableError(
            f"The database has schema version {found}, but this function needs {SCHEMA_VERSION}.",
            "Run `groundwell db migrate`." if found < SCHEMA_VERSION else "Deploy the functions.",
            code="schema_mismatch",
        )
