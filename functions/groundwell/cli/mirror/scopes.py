"""What a command can read: a project, a contract, several scopes or an unscoped table."""

from dataclasses import dataclass

from groundwell.api.base import Collection
from groundwell.errors import InvalidRequestError

NOUNS: dict[Collection, str] = {"code": "project", "knowledge": "contract"}


@dataclass(frozen=True)
class Scope:
    collection: Collection
    id: str
    name: str

    @property
    def noun(self) -> str:
        return NOUNS[self.collection]

    @property
    def key(self) -> dict[str, object]:
        """The field that names this scope in a request."""
        return {f"{self.noun}Id": self.id}


@dataclass(frozen=True)
class ManyScopes(Scope):
    """The scopes with these keys, `all` of them or, with no keys, what a request without a scope
    covers."""

    id: str = ""
    name: str = "(the chosen rows)"
    keys: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        return self.collection

    @property
    def key(self) -> dict[str, object]:
        scopes = "all" if self.keys == ("all",) else list(self.keys) or None
        return {"collection": self.collection, "scopes": scopes}


@dataclass(frozen=True)
class UnscopedTable(Scope):
    """The rows of a table that is watched without a scope column."""

    @property
    def noun(self) -> str:
        return "table"

    @property
    def key(self) -> dict[str, object]:
        return {"collection": self.collection, "sources": [self.id]}


def pick(scopes: list[Scope], name_or_id: str) -> Scope | None:
    matches = [scope for scope in scopes if scope.id in (name_or_id, name_or_id.lower())] or [
        scope for scope in scopes if scope.name == name_or_id
    ]
    if len(matches) > 1:
        raise InvalidRequestError(
            f"{len(matches)} {matches[0].noun}s are named {name_or_id!r}.",
            f"Give one of their ids: {', '.join(scope.id for scope in matches[:10])}.",
        )
    return matches[0] if matches else None
