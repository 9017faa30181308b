-- The range of function versions that this database serves. `db migrate` comes before `deploy`, so
-- the range reaches back to the previous release.

-- The newest. Raise it, with SCHEMA_VERSION in Python, when functions need an RPC that is new.
create or replace function groundwell.schema_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 2 $$;

-- The oldest assemble-context and agent-handler that are answered.
create or replace function groundwell.oldest_reader_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1 $$;

-- The oldest indexers that get work. Raise it to stop them: writes stay queued for newer ones.
create or replace function groundwell.oldest_indexer_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1 $$;

-- Version 1 functions go on only if `schema_version` is 1, so that key holds the oldest version.
create or replace function groundwell.version_range(p_oldest integer)
returns jsonb
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_build_object(
    'schema_version', p_oldest, 'newest_schema_version', groundwell.schema_version())
$$;
