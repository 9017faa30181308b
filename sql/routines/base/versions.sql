-- The version of the RPCs that the Python functions call. A function with another version refuses
-- to work. Raise it, with SCHEMA_VERSION in Python, in each release that changes those RPCs.
create or replace function groundwell.schema_version()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 3 $$;
