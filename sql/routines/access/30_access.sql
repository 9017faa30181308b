-- The source row is the permission. Visibility is defined here once, and every reader goes
-- through groundwell.match_documents. Callers have no USAGE on this schema: an invoker function
-- reaches it only through a BEGIN ATOMIC body, whose names are bound when it is created.

create or replace function groundwell.watches_of(p_collection text)
returns table (watch groundwell.watches, columns name[], scope_type regtype, fault text)
language plpgsql stable security definer rows 4
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.collection_named(p_collection);
  for watch in select * from groundwell.watches where collection = p_collection loop
    fault := groundwell.watch_fault(watch);
    if fault is not null then
      -- Those who can select from the table that now has the name are told of the fault.
      watch.source := coalesce(groundwell.successor(watch), watch.source);
    end if;
    columns := groundwell.watched_columns(watch);
    scope_type := groundwell.column_type(watch.source, watch.scope_column);
    return next;
  end loop;
end;
$$;

-- Runs as the caller, so the app's grants and policies decide. It may name nothing of ours.
-- p_among, unless null, lists the only keys to try. A table that cannot be read, because a policy
-- raises or a lock is held, is reported as a fault, and the other tables still answer.
create or replace function groundwell.select_rows(
  p_watch groundwell.watches, p_columns name[], p_scope_type regtype, p_fault text,
  p_scope text, p_with_titles boolean, p_among text[]
)
returns groundwell.selection
language plpgsql stable security invoker
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
set jit = off
as $$
declare
  v_column name;
  v_is_valid boolean;
  v_scope text;
  v_keys text[];
  v_titles text[];
begin
  if (has_any_column_privilege(p_watch.source, 'select') and has_schema_privilege(
    (select relnamespace from pg_class where oid = p_watch.source), 'usage')) is not true
  then
    return null;
  elsif p_fault is not null then
    return (p_watch.id, v_scope, v_keys, v_titles, format(
      'The watch on %s is broken (%s), so its documents are withheld. '
      'If this lasts, run `groundwell doctor`.',
      p_watch.source, p_fault));
  end if;
  foreach v_column in array p_columns loop
    if not has_column_privilege(p_watch.source, v_column, 'select') then
      return null;
    end if;
  end loop;
  -- Watches of one collection may differ in key type, and a uuid is no error for an integer one.
  execute format('select pg_input_is_valid($1, %L)', p_scope_type) into v_is_valid using p_scope;
  if v_is_valid is not true then
    return null;
  end if;
  execute format(
    'select $1::%1$s::text, array_agg(%2$I::text), %3$s from %4$s
    where %5$I = $1::%1$s and %2$I is not null %6$s',
    p_scope_type, p_watch.id_column,
    case when p_with_titles
      then format('array_agg(%I::text)', coalesce(p_watch.title_column, p_watch.id_column))
      else 'null::text[]' end,
    p_watch.source, p_watch.scope_column,
    case when p_among is not null then format('and %I = any(%L)', p_watch.id_column, p_among) end)
  into v_scope, v_keys, v_titles using p_scope;
  return (p_watch.id, case when v_keys is not null then v_scope end, v_keys, v_titles, p_fault);
exception
  when serialization_failure then
    raise;
  when others then
    return (p_watch.id, null::text, null::text[], null::text[], format(
      'Table %s could not be read (%s), so its documents are withheld.', p_watch.source,
      case sqlstate when '55P03' then 'it is locked' else left(sqlerrm, 200) end));
end;
$$;

create or replace function groundwell.selections(
  p_collection text, p_scope text, p_with_titles boolean,
  p_among groundwell.source_row[] default null
)
returns groundwell.selection[]
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    array_agg(
      groundwell.select_rows(
        w.watch, w.columns, w.scope_type, w.fault, p_scope, p_with_titles,
        case
          when p_among is not null
            then array(
              select r.source_key from unnest(p_among) as r
              where r.watch_id = (w.watch).id
            )
        end
      )
    )
  from groundwell.watches_of(p_collection) as w;
end;

-- The selected rows that have changed since a worker last took them from the log.
create or replace function groundwell.changed_rows(p_selections groundwell.selection[])
returns groundwell.source_row[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if current_setting('transaction_isolation') = 'serializable' then
    -- Reading the log would conflict with every other tenant's write to it.
    return array(
      select (w.id, stale)::groundwell.source_row
      from unnest(p_selections) s join groundwell.watches w on w.id = s.watch_id,
        groundwell.stale_keys(w, s.scope_key) stale
      where s.scope_key is not null);
  end if;
  -- The log may hold millions of other callers' rows, so only this one's are kept.
  return array(
    select (c.watch_id, k.source_key)::groundwell.source_row
    from groundwell.changes c, unnest(c.source_keys) k (source_key)
    where ((c.watch_id, k.source_key) in (
      select s.watch_id, unnest(s.source_keys) collate "C" from unnest(p_selections) s)) is true
    group by c.watch_id, k.source_key);
end;
$$;

-- Sorts the caller's rows into those whose index is current and those that are pending. The
-- IN tests sit where they become hashed subplans, which no stale estimate can make quadratic.
create or replace function groundwell.match_documents(
  p_collection text, p_scope text, p_selections groundwell.selection[]
)
returns groundwell.access
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
-- A plan made while the queue was empty would otherwise read all of it for every document.
set enable_seqscan = off
set plan_cache_mode = force_generic_plan
set work_mem = '64MB'
set jit = off
as $$
declare
  v_access groundwell.access := row(p_collection, null, '{}', 0, '{}', '{}', null);
  v_scope text;
  v_selectable bigint;
  v_changed groundwell.source_row[];
  v_sees_few boolean;
  v_queue_is_short boolean;
begin
  -- '007' is scope 7 of an integer column, but a text column that holds '007' comes first.
  select coalesce(max(scope_key) filter (where scope_key = p_scope), max(scope_key)), min(fault)
  into v_scope, v_access.fault from unnest(p_selections);
  if v_scope is null then
    return v_access;
  end if;
  select sum(cardinality(source_keys)) into v_selectable
  from unnest(p_selections) where scope_key = v_scope;
  select id, v_selectable < counted_documents / 4 into v_access.scope_id, v_sees_few
  from groundwell.scopes
  where collection = p_collection and scope_key = v_scope;
  v_changed := groundwell.changed_rows(p_selections);
  -- A short queue is read once. In a long one, each document is looked up.
  v_queue_is_short := not exists (select from groundwell.jobs offset v_selectable);

  select coalesce(array_agg(d.id) filter (where d.state = 'indexed'), '{}'),
    coalesce(sum(d.chunk_count), 0),
    coalesce(array_agg(d.id) filter (where d.state <> 'indexed'), '{}')
  into v_access.document_ids, v_access.chunk_count, v_access.unindexed_ids
  from (
    select x.* from groundwell.documents x
    where not v_sees_few and x.scope_id = v_access.scope_id
      and ((x.watch_id, x.source_key) in (
        select s.watch_id, unnest(s.source_keys) collate "C"
        from unnest(p_selections) s where s.scope_key = v_scope)) is true
    union all
    select found.*
    from unnest(p_selections) s,
      lateral (select distinct unnest(s.source_keys) collate "C") k (source_key), lateral (
      select * from groundwell.documents x
      where x.watch_id = s.watch_id and x.source_key = k.source_key offset 0) found
    where v_sees_few and s.scope_key = v_scope and found.scope_id = v_access.scope_id
  ) d
  where (d.watch_id, d.source_key) not in (select * from unnest(v_changed))
    and case
      when v_queue_is_short then (d.watch_id, d.source_key) not in (
        select watch_id, source_key from groundwell.jobs where withholds limit v_selectable)
      else not exists (
        select from groundwell.jobs j
        where j.watch_id = d.watch_id and j.source_key = d.source_key and j.withholds offset 0)
      end;

  if v_selectable > cardinality(v_access.document_ids) + cardinality(v_access.unindexed_ids) then
    v_access.pending := array(
      select (s.watch_id, r.source_key, r.title)::groundwell.pending_row
      from unnest(p_selections) s, unnest(s.source_keys, s.titles) r (source_key, title)
      where s.scope_key = v_scope and (s.watch_id, r.source_key collate "C") not in (
        select watch_id, source_key from groundwell.documents
        where id = any(v_access.document_ids || v_access.unindexed_ids)));
  end if;
  return v_access;
end;
$$;

-- Pending rows come with their titles only on request, since a search has no use for them.
create or replace function groundwell.access_to(
  p_collection text, p_scope text, p_with_titles boolean default false
)
returns groundwell.access
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.match_documents(
    p_collection, p_scope, groundwell.selections(p_collection, p_scope, p_with_titles)
  );
end;

-- Whether the caller can select a row of the scope, or the row that its scope column references.
create or replace function groundwell.reaches_scope(
  p_watch groundwell.watches, p_scope_type regtype, p_scope text
)
returns boolean
language plpgsql stable security invoker
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_place record;
  v_found boolean;
begin
  for v_place in
    select p_watch.source, p_watch.scope_column as scope_column where p_scope_type is not null
    union all
    select k.confrelid::regclass, parent.attname
    from pg_constraint k
    join pg_attribute child on child.attrelid = k.conrelid and k.conkey = array[child.attnum]
    join pg_attribute parent on parent.attrelid = k.confrelid and parent.attnum = k.confkey[1]
    where k.conrelid = p_watch.source and k.contype = 'f' and child.attname = p_watch.scope_column
  loop
    begin
      execute format('select exists (select from %s where %I = $1::%s)',
        v_place.source, v_place.scope_column, p_scope_type)
      into v_found using p_scope;
    exception
      when serialization_failure then
        raise;
      when lock_not_available then
        -- The search that follows then reports the lock, where "no such scope" would be false.
        v_found := true;
      when others then
        -- The key is of another type, or this table cannot be read now. Another may still answer.
        v_found := false;
    end;
    if v_found then
      return true;
    end if;
  end loop;
  return false;
end;
$$;

create or replace function groundwell.is_reachable(p_collection text, p_scope text)
returns boolean
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select exists(
    select 1 from groundwell.watches_of(p_collection) as w
    where groundwell.reaches_scope(w.watch, w.scope_type, p_scope)
  );
end;

create or replace function groundwell.describe_collection(p_collection text)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_model_id smallint := (groundwell.collection_named(p_collection)).model_id;
begin
  return groundwell.version_range(groundwell.oldest_reader_version()) || jsonb_build_object(
    'model', (select spec from groundwell.models where id = v_model_id));
end;
$$;

-- What a function needs to know before it spends anything on a request.
create or replace function public.groundwell_scope(p_collection text, p_scope text)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    groundwell.describe_collection(p_collection) || jsonb_build_object(
      'role', current_user, 'reachable', groundwell.is_reachable(p_collection, p_scope)
    );
end;

select groundwell.grant_to_readers(array[
  'groundwell.watches_of',
  'groundwell.select_rows',
  'groundwell.selections',
  'groundwell.match_documents',
  'groundwell.access_to',
  'groundwell.reaches_scope',
  'groundwell.is_reachable',
  'groundwell.describe_collection',
  'public.groundwell_scope'
]);
