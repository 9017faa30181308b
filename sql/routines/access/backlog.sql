-- The backlog: rows that are not indexed or embedded yet, or that failed. For a caller with too
-- many rows to list, these are checked in the same query as the hits. So freshness counts only rows
-- that the caller can select, and its cost depends only on the backlog's size. None of this is
-- needed when all of the caller's rows are listed.
--
-- Each read here is meant for one partial index, but a plan that is made while the table is empty
-- may choose another and read the whole queue. So each asks for an order that only its own index
-- has, with sorting turned off.

-- The most waiting rows of one table that a request checks.
create or replace function groundwell.backlog_cap()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 1000 $$;

-- The keys of the rows whose latest write is not indexed. It returns up to one more than the cap,
-- so that the caller can tell when there are too many.
create or replace function groundwell.queued_keys(p_table groundwell.searched_table)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set enable_sort = off
as $$
declare
  v_watch groundwell.watches := p_table.watch;
begin
  return array(
    select source_key
    -- A job stores the first 500 characters of its row's scope, or '' if that is not known.
    from unnest(coalesce(p_table.scope_keys, '{}') || ''::text) wanted, lateral (
      select watch_id, source_key from groundwell.jobs
      where collection = v_watch.collection and scope_key = left(wanted, 500) and withholds
      order by size_class, turn offset 0) j
    where watch_id = v_watch.id
    union all
    select unnest(source_keys) from groundwell.changes
    where watch_id = v_watch.id and (scope_key = any(p_table.scope_keys)) is not false
    union all
    select source_key from groundwell.overlong_keys where watch_id = v_watch.id
    limit groundwell.backlog_cap() + 1);
end;
$$;

-- The keys of a table's rows that await indexing or have failed; with details, also of those that
-- were skipped or have a note. Waiting rows are cut off at groundwell.backlog_cap. Failed rows are
-- not, because they may stay failed for good.
create or replace function groundwell.backlog_keys(
  p_table groundwell.searched_table, p_scope_ids integer[], p_with_details boolean,
  out keys text[], out is_capped boolean
)
language plpgsql stable
set search_path = public, extensions, pg_temp
set enable_sort = off
as $$
declare
  v_watch groundwell.watches := p_table.watch;
  v_states text[] := case when p_with_details then '{failed,skipped,indexed}' else '{failed}' end;
  v_model_id smallint := (groundwell.collection_named(v_watch.collection)).model_id;
  v_waiting text[] := groundwell.queued_keys(p_table);
begin
  keys := array(
    select source_key from unnest(p_scope_ids) scope, lateral (
      select watch_id, source_key from groundwell.documents
      where scope_id = scope and state = any(v_states) and reason is not null
      order by state offset 0) d
    where watch_id = v_watch.id);
  if v_model_id is not null then
    -- Add the rows whose texts have no vector yet. A text from another table gives a null key,
    -- which still counts towards the cap, so that the work stays bounded.
    select v_waiting || array_agg(source_key) filter (where not is_given_up),
      keys || array_agg(source_key) filter (where is_given_up)
    into v_waiting, keys
    from (
      (select scope, text_hash, false from unnest(p_scope_ids) scope, lateral (
        select text_hash from groundwell.embedding_jobs
        where scope_id = scope and model_id = v_model_id and due_at < 'infinity'
        order by size_class, turn offset 0) e
      limit groundwell.backlog_cap() + 1)
      union all
      select scope, text_hash, true from unnest(p_scope_ids) scope, lateral (
        select text_hash from groundwell.embedding_jobs
        where scope_id = scope and model_id = v_model_id and due_at = 'infinity'
        order by turn offset 0) e
    ) texts (scope, hash, is_given_up), lateral (
      select (
        select case when watch_id = v_watch.id then source_key::text collate "default" end
        from groundwell.documents where id = c.document_id) as source_key
      from groundwell.chunks c where scope_id = scope and text_hash = hash
      limit case when not is_given_up then groundwell.backlog_cap() + 1 end) c;
  end if;
  is_capped := cardinality(v_waiting) > groundwell.backlog_cap() or not p_table.is_logged;
  keys := keys || v_waiting[:groundwell.backlog_cap()];
end;
$$;
