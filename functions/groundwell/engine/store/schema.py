"""Refuses a database that does not serve this release's functions."""

from collections.abc import Mapping
from typing import Any

from groundwell.errors import UnavailableError

SCHEMA_VERSION = 2
"""The version of the RPCs that these functions call. It equals `groundwell.schema_version()`."""


def check_schema_version(reply: Mapping[str, Any]) -> None:
    """`reply` holds the range from `groundwell.version_range`."""
    oldest = reply["schema_version"]
    # A version 1 database states no range.
    newest = reply.get("newest_schema_version", oldest)
    if not oldest <= SCHEMA_VERSION <= newest:
        raise UnavailableError(
            f"The database serves schema versions {oldest} to {newest}, "
            f"but this function needs {SCHEMA_VERSION}.",
            "Run `groundwell db migrate`." if newest < SCHEMA_VERSION else "Deploy the functions.",
            code="schema_mismatch",
        )
