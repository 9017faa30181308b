-- Freshness puts the backlog through the same access check as the hits. It therefore costs as much
-- as the backlog, not the table, and counts only rows that the caller can select.

-- The most rows of one table that a request checks.
create or replace function groundwell.backlog_cap()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1000 $$;

-- The rows whose latest write is not indexed. One more than the cap shows that there are too many.
create or replace function groundwell.queued_keys(p_table groundwell.searched_table)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_bitmapscan = off
set enable_seqscan = off
set jit = off
as $$
declare
  v_watch groundwell.watches := p_table.watch;
  -- A job holds the start of its row's scope, or '' if that is not known.
  v_scope_keys text[] := array(select left(k, 500) from unnest(p_table.scope_keys || ''::text) k);
begin
  return array(
    select source_key from groundwell.jobs
    where p_table.scope_keys is null and watch_id = v_watch.id and withholds
      and collection = v_watch.collection
    union all
    select source_key from groundwell.jobs
    where p_table.scope_keys is not null and watch_id + 0 = v_watch.id and withholds
      and collection = v_watch.collection and scope_key = any(v_scope_keys)
    union all
    select unnest(source_keys) from groundwell.changes
    where watch_id = v_watch.id and (scope_key = any(p_table.scope_keys)) is not false
    union all
    select source_key from groundwell.overlong_keys where watch_id = v_watch.id
    limit groundwell.backlog_cap() + 1);
end;
$$;

-- The rows that are queued, failed or awaiting a vector; with details, all that have a reason.
create or replace function groundwell.backlog_keys(
  p_table groundwell.searched_table, p_scope_ids integer[], p_with_details boolean
)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_bitmapscan = off
set enable_seqscan = off
set jit = off
as $$
declare
  v_watch groundwell.watches := p_table.watch;
  v_states text[] := case when p_with_details then '{failed,skipped,indexed}' else '{failed}' end;
begin
  return array(
    select unnest(groundwell.queued_keys(p_table)) collate "C"
    union all
    select source_key from groundwell.documents
    where scope_id = any(p_scope_ids) and state = any(v_states) and reason is not null
      and watch_id + 0 = v_watch.id
    union all
    -- Another table's text gives a null. It counts against the cap, which bounds this search.
    select (select source_key from groundwell.documents d
      where d.id = c.document_id and d.watch_id = v_watch.id)
    from groundwell.embedding_jobs e, lateral (
      select x.document_id from groundwell.chunks x
      where x.scope_id = e.scope_id and x.text_hash = e.text_hash offset 0) c
    where e.scope_id = any(p_scope_ids)
      and e.model_id = (select model_id from groundwell.collections where name = v_watch.collection)
    limit groundwell.backlog_cap() + 1);
end;
$$;

-- Asks about p_keys and about the table's backlog. When that is too long or unknown, it also lists
-- the caller's own rows up to the cap, so that a caller who has few gets exact counts.
create or replace function groundwell.probes_with_backlog(
  p_table groundwell.searched_table, p_keys text[], p_scope_ids integer[], p_purpose text
)
returns setof groundwell.probe
language plpgsql stable rows 1
set search_path = public, extensions, pg_temp
as $$
declare
  v_title_sql text := case when p_purpose = 'status' then groundwell.title_sql(p_table.watch) end;
  v_backlog text[];
begin
  if p_purpose in ('search', 'status') then
    v_backlog := groundwell.backlog_keys(p_table, p_scope_ids, p_purpose = 'status');
    if cardinality(v_backlog) > groundwell.backlog_cap() or not p_table.is_logged then
      return next groundwell.row_probe(p_table, null, v_title_sql, groundwell.backlog_cap() + 1);
    end if;
  end if;
  -- Asked even with no keys, so that a table that cannot be read is reported.
  return next groundwell.row_probe(p_table, coalesce(p_keys || v_backlog, '{}'), v_title_sql);
end;
$$;

-- Whether one of the listings above was cut off. Selections come in the order of their probes.
create or replace function groundwell.reached_cap(
  p_probes groundwell.probe[], p_selections groundwell.selection[]
)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return exists (
    select from generate_subscripts(p_probes, 1) i
    where (p_probes[i]).source_keys is null
      and cardinality((p_selections[i]).source_keys) > groundwell.backlog_cap());
end;
$$;
