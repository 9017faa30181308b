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
    return [judge_table(*each, tenant) for each in zip(tables, samples, strict=True)]
