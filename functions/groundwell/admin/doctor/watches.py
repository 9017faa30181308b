"""The watched tables: their triggers, indexes and grants."""

from collections.abc import Iterator
from typing import Any

from psycopg.rows import namedtuple_row

from groundwell.admin.database import Connection
from groundwell.admin.doctor.findings import Finding, failed, passed, warning

_WATCHES = """
select named.source, quote_ident(w.scope_column) as scope_column,
  c.oid is null and groundwell.successor(w) is null as is_dropped,
  c.relrowsecurity as has_policies, groundwell.repair_obstacle(w) as obstacle,
  groundwell.has_unique_key(w) as has_unique_key, groundwell.scope_clash(w) as scope_clash,
  (select string_agg(quote_ident(part), ', ') from unnest(w.key_columns) part) as key_columns,
  groundwell.watch_fault(w) as fault, groundwell.has_scope_index(w) as has_index,
  case when groundwell.watch_fault(w) is null then array(
    select role from unnest('{anon,authenticated,service_role}'::text[]) role
    where true = all(
      select has_column_privilege(role, w.source, name, 'select')
      from unnest(groundwell.watched_columns(w)) name)) end as readers,
  groundwell.watch_call(json_populate_record(w, json_build_object('source', named.source))) as call
from groundwell.watches w left join pg_class c on c.oid = w.source,
  groundwell.table_name(coalesce(groundwell.successor(w), w.source)) as named (source)
order by w.id
"""


def check_watches(database: Connection) -> Iterator[Finding]:
    watches = database.cursor(row_factory=namedtuple_row).execute(_WATCHES).fetchall()
    if not watches:
        yield warning(
            "watches",
            "No table is watched, so there is nothing to search.",
            "Call groundwell.watch, or run `groundwell db migrate --app code`.",
        )
        return
    faults = dict.fromkeys(fault for watch in watches for fault in _faults(watch))
    sound = f"{len(watches):,} in all, each sound and with an index on any scope column."
    yield from faults or [passed("watches", sound)]


def _faults(watch: Any) -> Iterator[Finding]:
    if watch.is_dropped:
        yield warning("watches", "A watched table was dropped.", "The next sweep forgets it.")
        return
    if watch.fault and not watch.obstacle:
        yield warning(
            "watches",
            f"The documents of {watch.source} are withheld for now: {watch.fault}.",
            "The sweep repairs this, by comparing the table with its index. To finish now, run: "
            "select groundwell.sweep(), groundwell.reconcile();",
        )
        return
    if watch.fault:
        yield failed(
            "watches",
            f"The watch on {watch.source} is broken ({watch.obstacle}): "
            "its documents are withheld.",
            f"With the columns' present names, run: select {watch.call};",
        )
        return
    if not watch.has_index:
        yield failed(
            "watches",
            f"{watch.source} has no index on {watch.scope_column}, so listing a scope scans it.",
            f"Run: create index on {watch.source} ({watch.scope_column});",
        )
    if not watch.has_unique_key:
        yield warning(
            "watches",
            f"Nothing keeps {watch.key_columns} of {watch.source} unique and not null. Rows that "
            "share a key are withheld, and rows without one are not indexed.",
            "Watch the table by a key that has a unique index.",
        )
    if watch.scope_clash:
        yield warning(
            "watches",
            watch.scope_clash,
            "Use the same kind of key for both, or leave out scope_column and filter by it.",
        )
    users = [role for role in watch.readers if role != "service_role"]
    if not watch.readers:
        yield warning(
            "watches",
            f"No API role can select the watched columns of {watch.source}, so nobody gets hits.",
            f"Run: grant select on {watch.source} to service_role; and the same for "
            "authenticated, once the table has policies.",
        )
    elif users and not watch.has_policies:
        yield warning(
            "watches",
            f"{watch.source} has no row security, so {' and '.join(users)} can search all of it.",
            f"Add a policy, and run: alter table {watch.source} enable row level security;",
        )
