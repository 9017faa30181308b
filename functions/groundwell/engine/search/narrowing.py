"""Combines two sets of row filters, so that a row must pass both."""

from collections.abc import Mapping
from typing import Any

from groundwell.errors import InvalidRequestError


def narrow_rows(allowed: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `asked`, with the `scopes`, `sources` and `where` of both in force."""
    fields = {**asked, **allowed}
    if "where" in allowed and "where" in asked:
        fields["where"] = {"and": [allowed["where"], asked["where"]]}
    for name in ("scopes", "sources"):
        if name in allowed and asked.get(name, "all") != "all":
            fields[name] = _within(name, allowed[name], asked[name])
    return fields


def _within(name: str, allowed: list[str] | str, asked: list[str]) -> list[str]:
    shared = [each for each in asked if allowed == "all" or each in allowed]
    if not shared:
        raise InvalidRequestError(
            f"None of these {name} may be searched here.", f"Choose from: {', '.join(allowed)}."
        )
    return shared
