-- The type groundwell.access splits the rows that the caller can select into those whose index is
-- current and those that are pending. Only the former may be shown.

-- Covers no row yet.
create or replace function groundwell.empty_access(
  p_collection text, p_tables groundwell.searched_table[]
)
returns groundwell.access
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
as $$
declare
  v_access groundwell.access := row(p_collection, '{}', 0, '{}', '{}', null, '{}', false);
begin
  v_access.fault := (select min(fault) from unnest(p_tables));
  if exists (
    select from unnest(p_tables) t
    where t.fault is null and t.scope_keys is null and (t.watch).scope_column is not null)
  then
    v_access.scope_ids := array(
      select id from groundwell.scopes where collection = p_collection order by id);
  else
    -- The rows of tables without a scope column share the scope ''.
    v_access.scope_ids := array(
      select id from groundwell.scopes
      where collection = p_collection and scope_key = any(array(
        select unnest(coalesce(t.scope_keys, '{""}')) from unnest(p_tables) t
        where t.fault is null))
      order by id);
  end if;
  return v_access;
end;
$$;

-- Those of the keys whose rows have changed since a worker last took them from the log.
create or replace function groundwell.changed_keys(p_table groundwell.searched_table, p_keys text[])
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if current_setting('transaction_isolation') = 'serializable' then
    -- Reading the log would conflict with every other tenant's write to it.
    return array(select groundwell.stale_keys(p_table.watch, p_keys));
  end if;
  return array(
    select k.source_key from groundwell.changes c, unnest(c.source_keys) k (source_key)
    where c.watch_id = (p_table.watch).id and (c.scope_key = any(p_table.scope_keys)) is not false
      and (k.source_key in (select unnest(p_keys) collate "C")) is true);
end;
$$;

-- The IN tests are written `is true` so that they become hashed subplans, and the look-ups have
-- `offset 0` so that they stay look-ups. No stale estimate can then make this quadratic.
create or replace function groundwell.match_documents(
  p_access groundwell.access, p_tables groundwell.searched_table[],
  p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
declare
  v_changed groundwell.source_row[] := array(
    select (s.watch_id, unnest(groundwell.changed_keys(t, s.source_keys)))::groundwell.source_row
    from unnest(p_selections) s join unnest(p_tables) t on (t.watch).id = s.watch_id
    where s.source_keys is not null);
  v_has_jobs boolean :=
    exists (select from groundwell.jobs where collection = p_access.collection and withholds);
  v_table groundwell.searched_table;
begin
  -- Asked after the probes, because a change can commit while they wait for its lock.
  foreach v_table in array p_tables loop
    if v_table.fault is null and groundwell.altered_since_snapshot((v_table.watch).source) then
      p_access.fault := 'A watched table was altered during this search. Search again.';
      p_selections :=
        array(select s from unnest(p_selections) s where s.watch_id <> (v_table.watch).id);
    end if;
  end loop;
  p_access.fault := coalesce(p_access.fault, (select min(fault) from unnest(p_selections)));
  select coalesce(array_agg(d.id) filter (where d.state = 'indexed'), '{}'),
    coalesce(sum(d.chunk_count), 0),
    coalesce(array_agg(d.id) filter (where d.state <> 'indexed'), '{}'),
    coalesce(array_agg((r.watch_id, r.source_key, r.title)::groundwell.pending_row)
      filter (where d.id is null), '{}')
  into p_access.document_ids, p_access.chunk_count, p_access.unindexed_ids, p_access.pending
  from (
    select s.watch_id, k.source_key collate "C", min(k.title) as title
    from unnest(p_selections) s, unnest(s.source_keys, s.row_values) k (source_key, title)
    group by 1, 2
  ) r
  left join lateral (
    select x.id, x.state, x.chunk_count from groundwell.documents x
    where x.watch_id = r.watch_id and x.source_key = r.source_key
      and (x.scope_id in (select unnest(p_access.scope_ids))) is true
      and ((x.watch_id, x.source_key) in (select * from unnest(v_changed))) is not true
      and not (v_has_jobs and exists (
        select from groundwell.jobs j
        where j.watch_id = x.watch_id and j.source_key = x.source_key and j.withholds offset 0))
    offset 0) d on true;
  return p_access;
end;
$$;

create or replace function groundwell.title_sql(p_watch groundwell.watches)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select groundwell.column_sql(p_watch.title_column) || '::text' $$;

create or replace function groundwell.listing_probes(
  p_tables groundwell.searched_table[], p_with_titles boolean, p_keys text[] default null
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select groundwell.row_probe(
      t, p_keys, case when p_with_titles then groundwell.title_sql(t.watch) end)
    from unnest(p_tables) t where t.fault is null);
end;
$$;

create or replace function groundwell.match_listed_documents(
  p_collection text, p_tables groundwell.searched_table[], p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := groundwell.match_documents(
    groundwell.empty_access(p_collection, p_tables), p_tables, p_selections);
begin
  -- Otherwise a reader would use the word statistics of other tenants.
  v_access.scope_ids := array(
    select distinct scope_id from groundwell.documents
    where id = any(v_access.document_ids || v_access.unindexed_ids) order by 1);
  return v_access;
end;
$$;

-- Every row that the caller can select, or those with p_keys. This is for readers that need the
-- whole list, such as the blueprint; a search goes through groundwell.retrieve. Pending rows come
-- with their titles only on request.
create or replace function groundwell.access_to(
  p_collection text, p_scope text, p_with_titles boolean default false,
  p_filters jsonb default null, p_keys text[] default null
)
returns groundwell.access
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    groundwell.match_listed_documents(
      p_collection, searched, array(
        select s
        from
          groundwell.select_rows(
            groundwell.listing_probes(searched, p_with_titles, p_keys) -- noqa: RF02
          ) as s
      )
    )
  from groundwell.searched_tables(p_collection, current_user, p_scope, p_filters) as searched;
end;

select groundwell.grant_to_readers(array[
  'groundwell.listing_probes', 'groundwell.match_listed_documents', 'groundwell.access_to'
]);
