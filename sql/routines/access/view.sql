-- The first step of a search: what can this caller see? A "view" here is the set of rows that the
-- caller can select, and not an SQL view. A "probe" is a query on an app's table, run as the
-- caller, that finds such rows.
--
-- A small view is listed whole. All that follows is computed from its rows alone, so the reply is
-- what it would be if no other row existed. A large view is not listed: the later steps ask about
-- the rows that they need, and use only rounded figures about its scopes.
--
-- A view's `step` says what its probes ask:
--   sample  whether a few random rows pass, which proves a view large without reading much of it
--   size    for the caller's rows, up to the size of a small view
--   scopes  in which scopes a large view has rows, so that no other scope affects a score
--   rows    which of some given rows pass
--   all     for every row of a large view

-- A caller who can select at most this many chunks, and rows, has a "small view": all of those rows
-- are listed for each search.
create or replace function groundwell.small_view_size()
returns integer
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select 2000 $$;

-- Rounds a count to the middle of its power of two, so that it reveals little about hidden rows.
create or replace function groundwell.coarse_count(p_count bigint)
returns bigint
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return 2 ^ (ceil(ln(greatest(p_count, 2) - 0.5::float8) / ln(2::float8)) - 0.5);
end;
$$;

-- Adds probes (queries to run as the caller) that check which of these documents' rows the caller
-- can select. With p_backlog 'counts' or 'details' they also check the rows that await indexing.
-- None is needed if all of the caller's rows are already listed.
create or replace function groundwell.ask_about(
  p_view groundwell.caller_view, p_document_ids bigint[], p_backlog text default null
)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
  v_watch_ids integer[];
  v_all_keys text[];
  v_keys text[];
  v_backlog record;
begin
  if p_view.is_listed then
    return p_view;
  end if;
  p_view.step := 'rows';
  p_view.access := groundwell.match_documents(p_view.access, '{}', '{}');
  select array_agg(watch_id), array_agg(source_key) into v_watch_ids, v_all_keys
  from groundwell.documents where id = any(p_document_ids);
  foreach v_table in array p_view.tables loop
    continue when v_table.fault is not null;
    v_keys := v_all_keys;
    if (v_table.watch).id <> any(v_watch_ids) then
      v_keys := array(
        select key from unnest(v_watch_ids, v_all_keys) d (id, key) where id = (v_table.watch).id);
    end if;
    if p_backlog is not null then
      v_backlog := groundwell.backlog_keys(
        v_table, (p_view.access).scope_ids, p_with_details => p_backlog = 'details');
      v_keys := v_keys || v_backlog.keys;
      p_view.access.is_capped := (p_view.access).is_capped or v_backlog.is_capped;
    end if;
    if v_keys <> '{}' then
      p_view.probes := p_view.probes || groundwell.row_probe(
        v_table, v_keys,
        case p_backlog when 'details' then groundwell.title_sql(v_table.watch) end);
    end if;
  end loop;
  return p_view;
end;
$$;

-- Adds queries that list the caller's rows: just enough to tell whether they exceed
-- groundwell.small_view_size or, with the step 'all', every one.
create or replace function groundwell.ask_for_rows(p_view groundwell.caller_view, p_step text)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if not p_view.is_listed then
    p_view.step := p_step;
    p_view.probes := groundwell.listing_probes(p_view.tables, p_with_titles => false,
      p_limit => case p_step when 'size' then groundwell.small_view_size() + 1 end);
    p_view.is_listed := cardinality(p_view.probes) = 0;
  end if;
  return p_view;
end;
$$;

-- Builds a query for the scopes in which the caller can select a row.
create or replace function groundwell.scopes_probe(p_table groundwell.searched_table)
returns groundwell.probe
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.make_probe(p_table, format(
    'select array_agg(coalesce(scope::text, '''')), null from (%s) found (scope)',
    groundwell.distinct_scopes_sql(p_table.watch, groundwell.scoped_rows_sql(p_table))));
end;
$$;

-- The documents of up to p_count random chunks of a scope.
create or replace function groundwell.sample_documents(p_scope groundwell.scopes, p_count integer)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  -- The numbers of removed chunks are not used again, so more are drawn than are needed.
  return array(
    select c.document_id
    from (
      select 1 + floor(random() * p_scope.last_number)::bigint from generate_series(1, 8 * p_count)
      offset 0) drawn (wanted),
      lateral (
        select document_id from groundwell.chunks
        where scope_id = p_scope.id and number = wanted limit 1) c
    limit p_count);
end;
$$;

-- Whether the caller has more rows than groundwell.small_view_size, given that they can select
-- p_passed of p_count random rows. It is true only if a caller with fewer rows would get that many
-- less than once in a million searches.
create or replace function groundwell.proves_large(
  p_scope_chunks bigint, p_count integer, p_passed integer
)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  -- An upper bound on that chance: the ways to choose the rows that pass, times the chance that all
  -- of those do.
  return p_passed between 1 and p_count and 1e-6 >=
    (factorial(p_count) / factorial(p_passed) / factorial(p_count - p_passed))::float8
      * (groundwell.small_view_size()::float8 / greatest(p_scope_chunks, 1)) ^ p_passed;
end;
$$;

-- How many random rows of a scope to check, in order to show that the caller has too many rows to
-- list: enough for groundwell.proves_large, and four more in case some are hidden. Null for a scope
-- so small that listing is quicker.
create or replace function groundwell.sample_size(p_scope_chunks bigint)
returns integer
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
declare
  v_times_larger float8 := p_scope_chunks::float8 / greatest(groundwell.small_view_size(), 1);
begin
  return case when v_times_larger >= 2 then 4 + ceil(ln(1e6::float8) / ln(v_times_larger)) end;
end;
$$;

-- Starts to find out which rows the caller can select (their "view"), and returns the first queries
-- to run as the caller. In a big scope these check a few random rows: if enough are visible, the
-- caller has too many rows to list. Otherwise the queries list the rows.
create or replace function groundwell.open_view(
  p_collection text, p_role name, p_scope text, p_filters jsonb
)
returns groundwell.caller_view
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_tables groundwell.searched_table[] :=
    groundwell.searched_tables(p_collection, p_role, p_scope, p_filters);
  v_view groundwell.caller_view :=
    row(v_tables, groundwell.empty_access(p_collection, v_tables), false, true, 0, 0, '{}', null);
  v_largest groundwell.scopes;
  v_size integer;
begin
  if (v_view.access).scope_ids is not null then
    select * into v_largest from groundwell.scopes
    where id = any((v_view.access).scope_ids) order by chunk_count desc limit 1;
  else
    -- Choose the scope from which to draw those random rows: the largest of any 20, to bound the
    -- work. Where there are more scopes, this caller is unlikely to see much of the chosen one
    -- anyway.
    select * into v_largest from (
      select * from groundwell.scopes where collection = p_collection limit 20) few
    order by chunk_count desc limit 1;
  end if;
  v_size := groundwell.sample_size(v_largest.chunk_count);
  if v_size is not null then
    v_view := groundwell.ask_about(v_view, groundwell.sample_documents(v_largest, v_size));
    v_view.step := 'sample';
    v_view.chunk_count := v_largest.chunk_count;
  end if;
  return case when cardinality(v_view.probes) > 0 then v_view
    else groundwell.ask_for_rows(v_view, 'size') end;
end;
$$;

-- Fills in how many chunks and documents the caller can see: exactly if there are few, and
-- otherwise as the rounded totals of their scopes.
create or replace function groundwell.with_counts(p_view groundwell.caller_view)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  p_view.is_small := p_view.is_listed and groundwell.small_view_size()
    >= greatest((p_view.access).chunk_count, cardinality((p_view.access).document_ids));
  if p_view.is_listed then
    p_view.chunk_count := (p_view.access).chunk_count;
    p_view.document_count := cardinality((p_view.access).document_ids);
  else
    select groundwell.coarse_count(sum(chunk_count)::bigint),
      groundwell.coarse_count(sum(document_count)::bigint)
    into p_view.chunk_count, p_view.document_count
    from groundwell.scopes where id = any((p_view.access).scope_ids);
  end if;
  return p_view;
end;
$$;

-- For a caller with too many rows to list, adds queries that find the scopes in which they have
-- any, unless the request names only one scope.
create or replace function groundwell.ask_for_scopes(p_view groundwell.caller_view)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
begin
  p_view.step := 'scopes';
  foreach v_table in array p_view.tables loop
    if v_table.fault is null and (v_table.watch).scope_column is not null
      and cardinality(v_table.scope_keys) is distinct from 1
    then
      p_view.probes := p_view.probes || groundwell.scopes_probe(v_table);
    end if;
  end loop;
  return case when cardinality(p_view.probes) > 0 then p_view
    else groundwell.with_counts(p_view) end;
end;
$$;

-- Updates what is known of the caller's rows (p_view) with the results of its probes, the queries
-- that the caller has just run. The result may hold further probes to run.
create or replace function groundwell.continue_view(
  p_view groundwell.caller_view, p_selections groundwell.selection[]
)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_selection groundwell.selection;
  v_table groundwell.searched_table;
  v_passed integer := 0;
begin
  p_view.probes := '{}';
  foreach v_selection in array p_selections loop
    v_passed := v_passed + coalesce(cardinality(v_selection.source_keys), 0);
    continue when v_selection.fault is null and p_view.step <> 'scopes';
    for place in 1..cardinality(p_view.tables) loop
      v_table := p_view.tables[place];
      continue when (v_table.watch).id <> v_selection.watch_id;
      -- A table that could not be read is not asked again.
      v_table.fault := v_selection.fault;
      v_table.scope_keys := coalesce(v_selection.source_keys, '{}');
      p_view.tables[place] := v_table;
    end loop;
    p_view.access.fault := coalesce((p_view.access).fault, v_selection.fault);
  end loop;

  if p_view.step = 'rows' then
    p_view.access := groundwell.match_documents(p_view.access, p_view.tables, p_selections);
    return p_view;
  elsif p_view.step = 'scopes' then
    p_view.access.scope_ids :=
      (groundwell.empty_access((p_view.access).collection, p_view.tables)).scope_ids;
    return groundwell.with_counts(p_view);
  elsif p_view.step = 'sample' then
    return case
      when groundwell.proves_large(
        p_view.chunk_count, groundwell.sample_size(p_view.chunk_count), v_passed)
      then groundwell.ask_for_scopes(p_view) else groundwell.ask_for_rows(p_view, 'size') end;
  elsif p_view.step = 'size' and v_passed > groundwell.small_view_size() then
    return groundwell.ask_for_scopes(p_view);
  end if;

  p_view.access := groundwell.match_listed_documents(p_view.access, p_view.tables, p_selections);
  p_view.access.is_capped := false;
  p_view.is_listed := true;
  -- Keep the rounded counts of a caller with many rows, even if those rows are listed later in the
  -- search, because the query's weights were computed from these counts.
  return case p_view.step when 'all' then p_view else groundwell.with_counts(p_view) end;
end;
$$;

-- Wraps a complete list of the caller's rows as a groundwell.caller_view.
create or replace function groundwell.listed_view(p_access groundwell.access)
returns groundwell.caller_view
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.with_counts(row('{}', p_access, true, null, null, null, '{}', null));
end;
$$;

-- As groundwell.continue_view, but its last queries check which of the rows that await indexing the
-- caller can select.
create or replace function groundwell.continue_to_backlog(
  p_view groundwell.caller_view, p_selections groundwell.selection[], p_backlog text
)
returns groundwell.caller_view
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  p_view := groundwell.continue_view(p_view, p_selections);
  if cardinality(p_view.probes) = 0 and p_view.step <> 'rows' then
    return groundwell.ask_about(p_view, '{}', p_backlog);
  end if;
  return p_view;
end;
$$;

-- What the caller can see, including which of their rows await indexing. The status and `waitMs`
-- use this. p_backlog is as in groundwell.ask_about.
create or replace function groundwell.view_with_backlog(
  p_collection text, p_scope text, p_filters jsonb, p_backlog text
)
returns groundwell.caller_view
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  with recursive rounds (caller) as (
    select groundwell.open_view(p_collection, current_user, p_scope, p_filters)
    union all
    select
      groundwell.continue_to_backlog(
        rounds.caller,
        array(select s from groundwell.select_rows((rounds.caller).probes) as s),
        p_backlog -- noqa: RF02
      )
    from rounds
    where cardinality((rounds.caller).probes) > 0
  )

  select caller from rounds
  where cardinality((caller).probes) = 0;
end;

select groundwell.plan_for_index_reads(array[
  'groundwell.open_view', 'groundwell.continue_to_backlog'
]);
select groundwell.grant_to_readers(array[
  'groundwell.open_view', 'groundwell.continue_to_backlog', 'groundwell.view_with_backlog'
]);
