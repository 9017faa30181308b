-- Records what each watched table looked like, so that a schema change is noticed, and how far the
-- table has been compared with its index.

alter table groundwell.watches add column version_column name;

-- Vacuum would otherwise lock the log to shorten it, and a write that waited would go unlogged.
alter table groundwell.changes set (vacuum_truncate = off);

create table groundwell.watch_states (
  watch_id integer primary key references groundwell.watches on delete cascade,
  -- The name given to groundwell.watch. A table that takes this name takes over the watch.
  schema_name name not null,
  table_name name not null,
  -- See groundwell.table_shape. Null until it is first recorded.
  shape jsonb,
  -- The key at which the comparison goes on; null when none is under way.
  next_key text collate "C",
  -- Whether that comparison hashes every row, and not only those with a new xmin.
  hashes_all boolean not null default false,
  -- Whether the watch's documents are withheld until it ends.
  withholds boolean not null default false,
  compared_at timestamptz not null default now()
);

insert into groundwell.watch_states (watch_id, schema_name, table_name)
select
  w.id,
  coalesce(n.nspname, '') as schema_name,
  coalesce(c.relname, '') as table_name
from groundwell.watches as w
left join pg_class as c on w.source = c.oid
left join pg_namespace as n on c.relnamespace = n.oid;
