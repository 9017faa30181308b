"""The searched tables and their columns."""

from typing import Literal

from groundwell.api.base import Message

ColumnUse = Literal["title", "date", "content", "key", "scope", "type", "thread", "author"]


class Column(Message):
    name: str
    type: str
    """As PostgreSQL names it."""
    use: ColumnUse | None = None
    """What the table's watch uses it for."""


class Table(Message):
    source: str
    columns: list[Column]
    """Its own columns that the caller may name in `where` and `select`."""
    named: list[Column]
    """Those of the request's `select` that it has, also through a foreign key."""
