"""Reads a database's schema, and proposes the `watch` calls that fit it. It changes nothing."""

from groundwell.admin.database import Connection
from groundwell.admin.suggest import catalog, columns, tenants
from groundwell.admin.suggest.catalog import Table
from groundwell.admin.suggest.migration import Proposal
from groundwell.admin.suggest.rules import judge_bucket, judge_table

__all__ = ["Proposal", "suggest"]


def suggest(database: Connection) -> list[Proposal]:
    with database.transaction():
        database.execute("set transaction read only")
        database.execute("set local statement_timeout = '10s'; set local lock_timeout = '1s'")
        buckets = [judge_bucket(bucket) for bucket in catalog.read_buckets(database)]
        return _judge_tables(database, catalog.read_tables(database)) + buckets


def _judge_tables(database: Connection, tables: list[Table]) -> list[Proposal]:
    samples = [catalog.read_sample(database, table, columns.texts(table)) for table in tables]
    tenant = tenants.find_tenant(tables)
    unscoped = list(map(judge_table, tables, samples))
    # A scope would lose this table's rows that have no tenant, and without one a tenant's search
    # would lose the table. So either every table is scoped or none is. A user who has not joined
    # a tenant yet is not content, and does not count.
    for table, proposal in zip(tables, unscoped, strict=True):
        key = tenants.scope_column(table, tenant)
        is_optional = key and not key.is_required and not tenants.holds_users(table)
        if key and is_optional and proposal.function and catalog.has_null(database, table, key):
            proposal.notes.append(
                f"Some rows have no {key.name}, so no table is given a scope_column. "
                "Choose a tenant with `where`."
            )
            return unscoped
    return [judge_table(*each, tenant) for each in zip(tables, samples, strict=True)]
