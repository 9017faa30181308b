"""The tables of `db/schema.rb`, which holds the result of all migrations."""

from collections.abc import Iterator

from groundwell.text.chunking.code.outline import SchemaChange
from groundwell.text.chunking.code.rails.words import options, positional, singular, word
from groundwell.text.chunking.code.routes.calls import Call, call_at

_NOT_COLUMNS = ("index", "check_constraint", "exclusion_constraint", "unique_constraint")


def schema_changes_of(call: Call) -> Iterator[SchemaChange]:
    if call.name != "define" or not (
        call.receiver and call.receiver.text.startswith("ActiveRecord::Schema")
    ):
        return
    for statement, (table, *others) in _statements(call):
        if statement.name == "create_table":
            yield SchemaChange(action="create", kind="table", name=table)
            for item, (column, *_) in _statements(statement):
                if item.name not in _NOT_COLUMNS:
                    yield SchemaChange(action="add column", kind="table", name=table, column=column)
        elif statement.name == "add_foreign_key" and others:
            column = word(options(statement).get("column")) or f"{singular(others[0])}_id"
            yield SchemaChange(action="link", kind="table", name=table, column=column, to=others[0])


def _statements(call: Call) -> Iterator[tuple[Call, list[str]]]:
    """The calls in a call's block that have literal arguments, each with those arguments."""
    block = call.node.field("block")
    for inner in filter(None, map(call_at, block.find(("call",), depth=2) if block else ())):
        if names := [name for name in map(word, positional(inner)) if name]:
            yield inner, names
