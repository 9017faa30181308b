"""A watched table that exists only while the doctor runs, so that no app's table is written to."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from groundwell.admin.database import Connection, connect

SCOPE = "groundwell-doctor"

# Only the service role can read it, so no user's search is affected.
_CREATE = """
create schema groundwell_doctor;
create table groundwell_doctor.probes (
  id text primary key, scope text not null, path text not null, content text not null);
create index on groundwell_doctor.probes (scope);
revoke all on groundwell_doctor.probes from public, anon, authenticated;
grant usage on schema groundwell_doctor to service_role;
grant select on groundwell_doctor.probes to service_role;
select groundwell.watch('groundwell_doctor.probes', name, 'scope', 'content', 'path')
from groundwell.collections;
"""
_WRITE = "insert into groundwell_doctor.probes values ('probe', %s, 'probe.md', %s)"
_UNWATCH = f"""
delete from groundwell.changes where watch_id in (
  select id from groundwell.watches where source = to_regclass('groundwell_doctor.probes'));
select groundwell.unwatch(to_regclass('groundwell_doctor.probes'));
delete from groundwell.scopes s
where scope_key = '{SCOPE}'
  and not exists (select from groundwell.documents where scope_id = s.id);
"""
_SEARCHES_UNDER_WAY_SECONDS = 0.5


@contextmanager
def probe(database_url: str, text: str) -> Iterator[Connection]:
    """Write `text` in `SCOPE` of both collections, and remove every trace of it afterwards."""
    with connect(database_url) as guard, guard.transaction(), connect(database_url) as database:
        # Two doctors take turns. A transaction's lock also works through a pooler.
        guard.execute("select pg_advisory_xact_lock(hashtext('groundwell'), hashtext('doctor'))")
        # A doctor that was killed could not clean up.
        _remove(database)
        try:
            database.execute(_CREATE)
            database.execute(_WRITE, [SCOPE, text])
            yield database
        finally:
            _remove(database)


def _remove(database: Connection) -> None:
    if database.execute("select from pg_namespace where nspname = 'groundwell_doctor'").rowcount:
        database.execute(_UNWATCH)
        # A search that began before this still counts the table among the watched.
        time.sleep(_SEARCHES_UNDER_WAY_SECONDS)
        database.execute("drop schema groundwell_doctor cascade")
