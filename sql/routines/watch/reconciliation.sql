-- Compares a table with its index and logs every difference, which finds writes that fired no
-- trigger. A comparison can span many transactions, since pg_cron's are cut off after two minutes.

-- SQL that compares the rows `t` that pass p_filter with their documents. A row is hashed only if
-- its xmin is new or $1 is true.
create or replace function groundwell.comparison_sql(p_watch groundwell.watches, p_filter text)
returns text
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select format($query$
    select d.id as document_id, d.source_key, t.xmin::text::bigint as row_version,
      case
        when (%1$s) is not true then false
        when not $1 and d.row_version = t.xmin::text::bigint then true
        else d.fingerprint is not distinct from %2$s end as is_same
    from %3$s t, lateral (
      select x.id, x.source_key, x.row_version, x.fingerprint from groundwell.documents x
      where x.watch_id = %4$s and x.source_key = %5$s collate "C" offset 0) d
    where %6$s
    $query$,
    groundwell.indexed_sql(p_watch), groundwell.fingerprint_sql(p_watch), p_watch.source,
    p_watch.id, groundwell.key_sql(p_watch), p_filter)
$$;

-- Those of the keys whose rows differ from their documents.
create or replace function groundwell.stale_keys(p_watch groundwell.watches, p_keys text[])
returns setof text
language plpgsql stable
set search_path = public, extensions, pg_temp
set row_security = off
set timezone = 'UTC'
as $$
begin
  return query execute format('select source_key from (%s) compared where not is_same',
    groundwell.comparison_sql(p_watch, groundwell.key_match_sql(p_watch, '$2')))
  using false, p_keys;
end;
$$;

-- Logs the keys as changed, except those that already have an unclaimed job. Returns whether any
-- was logged.
create or replace function groundwell.log_keys(p_watch_id integer, p_scope text, p_keys text[])
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  insert into groundwell.changes (watch_id, source_keys, scope_key)
  select p_watch_id, array_agg(k.source_key), p_scope
  from unnest(p_keys) with ordinality k (source_key, place)
  where not exists (
    select from groundwell.jobs j
    where j.watch_id = p_watch_id and j.source_key = k.source_key
      and j.withholds and j.lease is null
    offset 0)
  group by k.place / 40;
  return found;
end;
$$;

-- Logs each key whose row differs from its document, is gone, or shares the key with another row.
create or replace function groundwell.compare_documents(
  p_watch groundwell.watches, p_keys text[], p_hashes_all boolean
)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
set row_security = off
set timezone = 'UTC'
set jit = off
as $$
declare
  v_differing text[];
begin
  execute format($query$
    with same as materialized (
      select document_id, source_key, min(row_version) as row_version from (%s) compared
      group by 1, 2 having count(*) = 1 and bool_and(is_same)
    ),
    -- Store the new xmin of rows that did not differ, so that the next comparison need not hash
    -- them.
    remembered as (
      update groundwell.documents d set row_version = outdated.row_version
      from (
        select x.id, same.row_version from same join groundwell.documents x on x.id = document_id
        where x.row_version is distinct from same.row_version for no key update of x skip locked
      ) outdated
      where d.id = outdated.id
    )
    select array(select unnest($2) collate "C" except select source_key from same)
    $query$,
    groundwell.comparison_sql(p_watch, groundwell.key_match_sql(p_watch, '$2')))
  into v_differing using p_hashes_all, p_keys;
  return groundwell.log_keys(p_watch.id, null, v_differing);
end;
$$;

create or replace function groundwell.log_unindexed_rows(p_watch groundwell.watches)
returns boolean
language plpgsql volatile
set search_path = public, extensions, pg_temp
set row_security = off
as $$
declare
  v_logged boolean;
begin
  -- Forget the keys that were too long to index. Those still in the table are logged again below.
  delete from groundwell.overlong_keys where watch_id = p_watch.id;
  execute format($query$
    select bool_or(groundwell.log_keys($1, scope_key, source_keys)) from (
      select %1$s::text collate "C" as scope_key, array_agg(%2$s) as source_keys from %3$s t
      where %4$s and not exists (
        select from groundwell.documents d
        where d.watch_id = $1 and d.source_key = %2$s collate "C")
      group by 1) missing
    $query$,
    groundwell.scope_sql(p_watch), groundwell.key_sql(p_watch), p_watch.source,
    groundwell.indexed_sql(p_watch))
  into v_logged using p_watch.id;
  return coalesce(v_logged, false);
end;
$$;

-- Starts comparing a table with its index from the first key. It records the table's current shape,
-- and clears the noted faults, since the comparison will repair them.
create or replace function groundwell.start_comparison(
  p_watch groundwell.watches, p_hashes_all boolean, p_withholds boolean
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  delete from groundwell.watch_faults where watch_id = p_watch.id;
  update groundwell.watch_states
  set shape = groundwell.table_shape(p_watch), next_key = '',
    hashes_all = hashes_all or p_hashes_all, withholds = withholds or p_withholds
  where watch_id = p_watch.id;
  if p_withholds then
    -- Log again the rows that workers have leased. They may have been read before the table
    -- changed.
    perform groundwell.log_keys(p_watch.id, null, array(
      select source_key from groundwell.jobs where watch_id = p_watch.id and lease is not null));
  end if;
end;
$$;

-- Compares at least one batch, and goes on until p_until. The caller has locked the watch's state.
create or replace function groundwell.continue_comparison(
  p_watch groundwell.watches, p_until timestamptz
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  -- A batch is measured in chunks, because hashing takes time in proportion to the amount of text.
  c_batch constant integer := 10000;
  v_state groundwell.watch_states :=
    (select s from groundwell.watch_states s where watch_id = p_watch.id);
  v_keys text[];
  v_has_work boolean := false;
begin
  loop
    select array_agg(source_key) filter (where chunks_before < c_batch),
      min(source_key) filter (where chunks_before >= c_batch)
    into v_keys, v_state.next_key
    from (
      select source_key,
        sum(chunks) over (order by source_key rows unbounded preceding) - chunks as chunks_before
      from (
        select source_key, greatest(chunk_count, 1) as chunks from groundwell.documents
        where watch_id = p_watch.id and source_key >= coalesce(v_state.next_key, '')
        order by source_key limit c_batch + 1) following
    ) counted;
    v_has_work := groundwell.compare_documents(p_watch, v_keys, v_state.hashes_all) or v_has_work;
    exit when v_state.next_key is null or clock_timestamp() >= p_until;
  end loop;

  if v_state.next_key is not null then
    update groundwell.watch_states set next_key = v_state.next_key, compared_at = clock_timestamp()
    where watch_id = p_watch.id;
  else
    -- Wake a worker even if nothing changed: jobs could not be claimed while the table was left out
    -- of searches, awaiting this comparison.
    v_has_work := groundwell.log_unindexed_rows(p_watch) or v_has_work or v_state.withholds;
    update groundwell.watch_states
    set next_key = null, hashes_all = false, withholds = false, compared_at = clock_timestamp()
    where watch_id = p_watch.id;
  end if;
  if v_has_work then
    perform groundwell.wake(p_watch.collection);
  end if;
end;
$$;

-- For pg_cron: a few seconds of work on one watch. Each is compared every 15 minutes.
create or replace function groundwell.reconcile_next()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_watch groundwell.watches;
begin
  select w.* into v_watch
  from groundwell.watches w join groundwell.watch_states s on s.watch_id = w.id
  where s.compared_at <= now() and (
      s.next_key is not null or s.compared_at < now() - interval '15 minutes')
    and groundwell.catalog_fault(w) is null
  order by s.withholds desc, s.compared_at limit 1
  for no key update of s skip locked;
  if not found then
    return;
  end if;
  begin
    perform groundwell.continue_comparison(v_watch, clock_timestamp() + interval '3 seconds');
  exception when others or query_canceled then
    raise log 'groundwell: % is reconciled later (SQLSTATE %)', v_watch.source, sqlstate;
    -- Postpone this watch by a minute, so that a table that always fails does not block the others.
    update groundwell.watch_states set compared_at = clock_timestamp() + interval '1 minute'
    where watch_id = v_watch.id;
  end;
end;
$$;

-- Compares every watched table with its index now, without a time limit. For the database's owner.
create or replace function groundwell.reconcile()
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
declare
  v_watch groundwell.watches;
begin
  for v_watch in
    select * from groundwell.watches w where groundwell.catalog_fault(w) is null order by id
  loop
    begin
      update groundwell.watch_states set next_key = '' where watch_id = v_watch.id;
      perform groundwell.continue_comparison(v_watch, p_until => 'infinity');
    exception when others then
      raise warning '% could not be reconciled: %', v_watch.source, sqlerrm;
    end;
  end loop;
end;
$$;
