"""Finds the schema's tenant key, which becomes each watch's `scope_column`."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from statistics import mode

from groundwell.admin.suggest.catalog import Column, Table
from groundwell.admin.suggest.columns import HEADINGS, KEY_TYPES, first_named, readable

_TENANT = re.compile(r"(tenant|org|organi[sz]ation|team|workspace|account)_id")
_PERSON = re.compile(
    r"(^|_)(user|owner|author|creator|assignee|sender|recipient|profile|member)(_id)?$|_by$"
)


def find_tenant(tables: Sequence[Table]) -> set[str]:
    """Choose one tenant key for the whole schema, or return an empty set.

    It must be one, because equal ids of two kinds of tenant would share a scope. A candidate is a
    NOT NULL key with a usual tenant name, or one that the policies of two tables read and whose
    parent has no title (a ticket is content, not a tenant). The candidate in most policies wins.

    The set has both the key's name and its parent table, since some tables lack the foreign key.
    """
    all_keys = [column for table in tables for column in parent_keys(table)]
    keys = [column for column in all_keys if column.is_required]
    uses = Counter(map(_kind, keys))
    policies = Counter(_kind(column) for column in keys if column.is_in_policy)
    named = {_kind(column) for column in keys if _TENANT.fullmatch(column.plain_name)}
    titled = {table.name for table in tables if first_named(table.columns, HEADINGS)}
    kinds = [kind for kind in uses if kind in named or (policies[kind] > 1 and kind not in titled)]
    if not kinds:
        return set()
    best = max(kinds, key=lambda kind: (policies[kind], uses[kind]))
    name = mode(column.plain_name for column in keys if _kind(column) == best)
    parents = [column.parent for column in all_keys if column.plain_name == name and column.parent]
    return {name, mode(parents) if best == name and parents else best}


def scope_column(table: Table, tenant: Set[str]) -> Column | None:
    key = [column for column in table.columns if column.is_key]
    if table.name in tenant and len(key) == 1:
        return key[0]
    keys = [column for column in parent_keys(table) if _kind(column) in tenant]
    return max(keys, key=lambda column: column.is_required, default=None)


def parent_keys(table: Table) -> list[Column]:
    """The columns that reference another row, except for those that reference a person."""
    return [
        column
        for column in readable(table)
        if column.type in KEY_TYPES
        and (column.parent or column.plain_name.endswith("_id"))
        and not (column.references_user or _PERSON.search(column.plain_name))
    ]


def _kind(column: Column) -> str:
    return column.parent or column.plain_name
