-- An "access" (the type groundwell.access) holds rows that the caller can select, split into those
-- whose index is current and those that still await indexing. Only the former may be shown.

-- An empty access: a record of the caller's visible rows that holds none yet. Its scopes are those
-- that the request names, or null for any scope.
create or replace function groundwell.empty_access(
  p_collection text, p_tables groundwell.searched_table[]
)
returns groundwell.access
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := row(p_collection, '{}', 0, '{}', '{}', null, null, false);
  v_table groundwell.searched_table;
  v_keys text[] := '{}';
  v_covers_any boolean := false;
begin
  foreach v_table in array p_tables loop
    v_access.fault := least(v_access.fault, v_table.fault);
    continue when v_table.fault is not null;
    -- The rows of tables without a scope column share the scope ''.
    v_keys := v_keys || coalesce(v_table.scope_keys, '{""}');
    v_covers_any := v_covers_any
      or v_table.scope_keys is null and (v_table.watch).scope_column is not null;
  end loop;
  if not v_covers_any then
    v_access.scope_ids := array(
      select s.id from (select distinct unnest(v_keys)) wanted (key), lateral (
        select id from groundwell.scopes
        where collection = p_collection and scope_key = wanted.key offset 0) s
      order by 1);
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
    -- Compare the rows with the index instead. In a serializable transaction, reading the log would
    -- conflict with every other tenant's write to it.
    return array(select groundwell.stale_keys(p_table.watch, p_keys));
  end if;
  return array(
    select k.source_key from groundwell.changes c, unnest(c.source_keys) k (source_key)
    where c.watch_id = (p_table.watch).id and (c.scope_key = any(p_table.scope_keys)) is not false
      and (k.source_key in (select unnest(p_keys) collate "C")) is true);
end;
$$;

-- Finds the indexed document of each row that the caller could select, and returns these as an
-- access. p_access gives its scopes and earlier faults.
create or replace function groundwell.match_documents(
  p_access groundwell.access, p_tables groundwell.searched_table[],
  p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_access groundwell.access := row(p_access.collection, '{}', 0, '{}', '{}', p_access.fault,
    p_access.scope_ids, p_access.is_capped);
  v_table groundwell.searched_table;
  v_selection groundwell.selection;
  v_changed text[];
begin
  foreach v_selection in array p_selections loop
    foreach v_table in array p_tables loop
      exit when (v_table.watch).id = v_selection.watch_id;
    end loop;
    -- Check this after the caller's query on the table, because an ALTER can commit while that
    -- query waits for its lock.
    if groundwell.altered_since_snapshot((v_table.watch).source) then
      v_access.fault := 'A watched table was altered during this search. Search again.';
      continue;
    end if;
    v_access.fault := coalesce(v_access.fault, v_selection.fault);
    continue when v_selection.source_keys is null;

    v_changed := groundwell.changed_keys(v_table, v_selection.source_keys);
    select v_access.document_ids || array_agg(d.id) filter (where d.state = 'indexed'),
      v_access.chunk_count + coalesce(sum(d.chunk_count), 0),
      v_access.unindexed_ids || array_agg(d.id) filter (where d.state <> 'indexed'),
      v_access.pending || array_agg(
        (v_selection.watch_id, r.source_key, r.title)::groundwell.pending_row
      ) filter (where d.id is null)
    into v_access.document_ids, v_access.chunk_count, v_access.unindexed_ids, v_access.pending
    from (
      select k.source_key collate "C", min(k.title) as title
      from unnest(v_selection.source_keys, v_selection.row_values) k (source_key, title) group by 1
    ) r
    left join lateral (
      select x.id, x.state, x.chunk_count from groundwell.documents x
      where x.watch_id = v_selection.watch_id and x.source_key = r.source_key
        and (x.scope_id = any(v_access.scope_ids)) is not false
        and (v_changed = '{}' or (x.source_key in (select unnest(v_changed))) is not true)
        -- Leave out a document whose queued job `withholds` it, that is, hides its old text. Select
        -- that column as a value: in a WHERE clause it would let the planner scan the whole partial
        -- index of such jobs.
        and (
          select withholds from groundwell.jobs j
          where j.watch_id = x.watch_id and j.source_key = x.source_key) is not true
      offset 0) d on true;
  end loop;
  return v_access;
end;
$$;

-- As groundwell.match_documents, for selections that list all of the caller's rows. It also sets
-- the access's scopes to those of these rows.
create or replace function groundwell.match_listed_documents(
  p_access groundwell.access, p_tables groundwell.searched_table[],
  p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  p_access := groundwell.match_documents(p_access, p_tables, p_selections);
  if cardinality(p_access.scope_ids) = 1 and p_access.document_ids <> '{}' then
    return p_access;
  end if;
  p_access.scope_ids := array(
    select distinct scope_id from groundwell.documents
    where id = any(p_access.document_ids || p_access.unindexed_ids) order by 1);
  return p_access;
end;
$$;

create or replace function groundwell.title_sql(p_watch groundwell.watches)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select groundwell.column_sql(p_watch.title_column) || '::text' $$;

create or replace function groundwell.listing_probes(
  p_tables groundwell.searched_table[], p_with_titles boolean, p_keys text[] default null,
  p_limit integer default null
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select groundwell.row_probe(
      t, p_keys, case when p_with_titles then groundwell.title_sql(t.watch) end, p_limit)
    from unnest(p_tables) t where t.fault is null);
end;
$$;

create or replace function groundwell.listed_access(
  p_collection text, p_tables groundwell.searched_table[], p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.match_listed_documents(
    groundwell.empty_access(p_collection, p_tables), p_tables, p_selections);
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
    groundwell.listed_access(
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

select groundwell.plan_for_index_reads(array['groundwell.listed_access']);
select groundwell.grant_to_readers(array[
  'groundwell.listing_probes', 'groundwell.listed_access', 'groundwell.access_to'
]);
