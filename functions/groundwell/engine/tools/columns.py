"""Which columns an agent's model may name, so that no other column's values reach a provider."""

from collections.abc import Iterable, Iterator, Sequence

from pydantic import JsonValue

from groundwell.api.rows import Column, Table
from groundwell.engine.wording import some_of
from groundwell.errors import InvalidRequestError

MOST_COLUMNS = 100
# Column types that are hidden from the model, since their values are long and unreadable.
_UNREADABLE = ("bytea", "vector", "halfvec", "sparsevec", "tsvector")


def usable_columns(table: Table, selected: Sequence[str] | None) -> dict[str, Column]:
    """The columns the model may use: the watched ones and `selected`, or all if that is None."""
    own = [column for column in table.columns if column.use or selected is None]
    columns = {column.name: column for column in own if column.type not in _UNREADABLE}
    return {column.name: column for column in table.named} | columns


def check_columns(names: Iterable[str], tables: Sequence[Table], selected: Sequence[str]) -> None:
    """Refuses a name unless it is usable in one of the tables, and in each that has such a column.

    A filter, an order or a total would reveal a column's values just as showing it does.
    """
    allowed: dict[str, Column] = {}
    withheld: set[str] = set()
    for table in tables:
        usable = usable_columns(table, selected)
        allowed |= usable
        withheld |= {column.name for column in table.columns} - usable.keys()
    choices = [name for name in allowed if name not in withheld]
    for name in names:
        if name not in choices:
            raise InvalidRequestError(
                f"There is no column {name[:100]!r} that you may use.",
                f"Use: {some_of(choices, MOST_COLUMNS)}.",
            )


def names_in(where: JsonValue) -> Iterator[str]:
    """The columns that a condition names. The database checks its shape."""
    if isinstance(where, list):
        for part in where:
            yield from names_in(part)
    elif isinstance(where, dict):
        for key, value in where.items():
            yield from names_in(value) if key in ("and", "or", "not") else [key]
