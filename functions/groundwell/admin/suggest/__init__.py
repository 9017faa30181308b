"""Reads a database's schema, and proposes the `watch` calls that fit it. It changes nothing."""

from groundwell.admin.database import Connection
from groundwell.admin.suggest import catalog, columns
from groundwell.admin.suggest.migration import Proposal
from groundwell.admin.suggest.rules import find_tenant, judge_bucket, judge_table

__all__ = ["Proposal", "suggest"]


def suggest(database: Connection) -> list[Proposal]:
    with database.transaction():
        database.execute("set transaction read only")
        database.execute("set local statement_timeout = '10s'; set local lock_timeout = '1s'")
        tables = catalog.read_tables(database)
        tenant = find_tenant(tables)
        proposals = [
            judge_table(table, tenant, catalog.read_sample(database, table, columns.texts(table)))
            for table in tables
        ]
        return proposals + [judge_bucket(bucket) for bucket in catalog.read_buckets(database)]
