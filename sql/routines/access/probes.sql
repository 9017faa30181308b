-- The source row is the permission. All that a reader learns about an app's table comes through a
-- probe: a query that is written here with the owner's rights, and run with the caller's.
--
-- Callers have no USAGE on this schema. An invoker function reaches it only through a BEGIN ATOMIC
-- body, whose names are bound when it is created.

-- The keys as the table's scope column would print them: '007' is '7' for an integer. Keys that
-- its type cannot hold are left out, since the tables of one collection may differ in type.
create or replace function groundwell.scope_keys_of(p_watch groundwell.watches, p_keys text[])
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type regtype := groundwell.column_type(p_watch.source, p_watch.scope_column);
begin
  if v_type = 'uuid'::regtype then
    return array(select k::uuid::text from unnest(p_keys) k where pg_input_is_valid(k, 'uuid'));
  elsif v_type = any('{smallint,integer,bigint}'::regtype[]) then
    return array(select k::bigint::text from unnest(p_keys) k where pg_input_is_valid(k, 'bigint'));
  end if;
  return array_remove(p_keys, null);
end;
$$;

-- SQL for a text, or an array of texts, as a value that the scope column can be compared with.
create or replace function groundwell.scope_cast_sql(p_watch groundwell.watches)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type regtype := groundwell.column_type(p_watch.source, p_watch.scope_column);
begin
  return case when v_type = any('{smallint,integer}'::regtype[]) then '::bigint'
    else '::' || v_type end;
end;
$$;

create or replace function groundwell.may_select(p_role name, p_source regclass, p_columns name[])
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select has_schema_privilege(p_role, relnamespace, 'usage')
      and has_any_column_privilege(p_role, oid, 'select')
      and true = all(select has_column_privilege(p_role, oid, c, 'select') from unnest(p_columns) c)
    from pg_class where oid = p_source) is true;
end;
$$;

-- A table that has taken the watched table's name counts, although the watch has yet to move to it.
create or replace function groundwell.is_among(p_watch groundwell.watches, p_sources jsonb)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (p_sources ? groundwell.table_name(p_watch.source)
    or p_sources ? groundwell.table_name(groundwell.successor(p_watch))) is true;
end;
$$;

create or replace function groundwell.check_sources(p_collection text, p_sources jsonb)
returns void
language plpgsql stable strict
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse(
    format('sources names %L, which is not watched in %s.', left(named, 200), p_collection),
    'Give a watched table with its schema, as a hit''s source shows it: public.notes.')
  from jsonb_array_elements_text(p_sources) named
  where not exists (
    select from groundwell.watches w
    where collection = p_collection and groundwell.is_among(w, to_jsonb(named)));
end;
$$;

-- The watched tables that a request names and that p_role may read. A request with no scope covers
-- everything for a user. For a role that no policy binds it covers only tables without a scope
-- column, so that a forgotten key never crosses tenants.
create or replace function groundwell.searched_tables(
  p_collection text, p_role name, p_scope text, p_filters jsonb
)
returns groundwell.searched_table[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_filters jsonb := coalesce(p_filters, '{}');
  v_keys text[];
  v_is_unscoped_only boolean;
  v_watch groundwell.watches;
  v_table groundwell.searched_table;
  v_tables groundwell.searched_table[] := '{}';
begin
  perform groundwell.collection_named(p_collection);
  perform groundwell.check_filters(v_filters);
  if p_scope is not null and v_filters ->> 'scopes' is not null then
    perform groundwell.refuse('Both a scope and the filter scopes were given.', 'Give one.');
  end if;
  perform groundwell.check_sources(p_collection, nullif(v_filters -> 'sources', 'null'));
  v_keys := case
    when p_scope is not null then array[p_scope]
    when jsonb_typeof(v_filters -> 'scopes') = 'array'
      then array(select jsonb_array_elements_text(v_filters -> 'scopes')) end;
  v_is_unscoped_only := v_keys is null and v_filters ->> 'scopes' is null
    and (select rolbypassrls or rolsuper from pg_roles where rolname = p_role);

  for v_watch in select * from groundwell.watches where collection = p_collection order by id loop
    continue when case when v_watch.scope_column is null then v_keys is not null
      else v_is_unscoped_only end;
    continue when v_filters ->> 'sources' is not null
      and not groundwell.is_among(v_watch, v_filters -> 'sources');
    v_table := row(v_watch, null, null, null, groundwell.watch_fault(v_watch), null);
    if has_any_column_privilege(p_role, v_watch.source, 'select') is null
      and exists (select from pg_class where oid = v_watch.source)
    then
      -- Privileges come from the present catalog, and pg_class from this search's snapshot.
      v_table.fault := 'A watched table was dropped during this search. Search again.';
    elsif v_table.fault is not null then
      -- Those who can select from the table that now has the name are told of the fault.
      continue when not groundwell.may_select(p_role, v_watch.source, '{}')
        and not groundwell.may_select(p_role, groundwell.successor(v_watch), '{}');
      v_watch.source := coalesce(groundwell.successor(v_watch), v_watch.source);
      v_table.fault := format('The watch on %s is broken (%s), so its documents are withheld. '
        'If this lasts, run `groundwell doctor`.', v_watch.source, v_table.fault);
    else
      continue when not
        groundwell.may_select(p_role, v_watch.source, groundwell.watched_columns(v_watch));
      if v_keys is not null then
        v_table.scope_keys := groundwell.scope_keys_of(v_watch, v_keys);
        continue when v_table.scope_keys = '{}';
      end if;
      v_table.is_logged := groundwell.logs_every_row(v_watch);
    end if;
    v_tables := v_tables || v_table;
  end loop;
  if v_filters ->> 'where' is not null then
    return groundwell.apply_where(p_role, v_tables, v_filters -> 'where');
  end if;
  return v_tables;
end;
$$;

-- A probe's statement returns keys and values, and may use $1, $2 and $3: p_keys, the table's scope
-- keys and its filter's values.
create or replace function groundwell.make_probe(
  p_table groundwell.searched_table, p_statement text, p_keys text[] default null
)
returns groundwell.probe
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return ((p_table.watch).id, (p_table.watch).source::text, p_statement, p_keys,
    p_table.scope_keys, p_table.parameters);
end;
$$;

-- SQL, from FROM on, for the rows `t` that the request covers.
create or replace function groundwell.covered_rows_sql(p_table groundwell.searched_table)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return concat_ws(' and ',
    format('from %s t where %s', (p_table.watch).source, groundwell.indexed_sql(p_table.watch)),
    case when p_table.scope_keys is not null then format('%s = any($2%s[])',
      groundwell.scope_sql(p_table.watch), groundwell.scope_cast_sql(p_table.watch)) end,
    '(' || p_table.filter_sql || ')');
end;
$$;

-- Asks which of p_keys the caller can select or, without keys, for up to p_limit of all the rows.
-- p_value_sql is a text to return for each row.
create or replace function groundwell.row_probe(
  p_table groundwell.searched_table, p_keys text[], p_value_sql text default null,
  p_limit integer default null
)
returns groundwell.probe
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return groundwell.make_probe(p_table, format(
    'select array_agg(k), %s from (select %s, %s %s %s limit %s) selected (k, v)',
    case when p_value_sql is null then 'null::text[]' else 'array_agg(v)' end,
    groundwell.key_sql(p_table.watch), coalesce(p_value_sql, 'null'),
    groundwell.covered_rows_sql(p_table),
    case when p_keys is not null then 'and ' || groundwell.key_match_sql(p_table.watch, '$1') end,
    coalesce(p_limit::text, 'all')), p_keys);
end;
$$;

-- Runs as the caller, so the app's grants and policies decide. It may name nothing of ours.
-- A table that cannot be read, because a policy raises or a lock is held, is reported as a fault,
-- and the other tables still answer.
create or replace function groundwell.select_rows(p_probes groundwell.probe[])
returns setof groundwell.selection
language plpgsql stable security invoker rows 2
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
set max_parallel_workers_per_gather = 0
set jit = off
as $$
declare
  v_probe record;
  v_keys text[];
  v_values text[];
  v_operation text;
begin
  for v_probe in select * from unnest(p_probes) loop
    begin
      -- Storage's policies can depend on the operation. A hit shows an object's text, so they are
      -- asked about a download. The setting is restored for the other tables and for the caller.
      if v_probe.source = 'storage.objects' then
        v_operation := current_setting('storage.operation', true);
        perform set_config('storage.operation', 'storage.object.get_authenticated', true);
      end if;
      execute v_probe.statement into v_keys, v_values
      using v_probe.source_keys, v_probe.scope_keys, v_probe.parameters;
      if v_probe.source = 'storage.objects' then
        perform set_config('storage.operation', v_operation, true);
      end if;
      return next (v_probe.watch_id, v_keys, v_values, null::text);
    exception
      when serialization_failure then
        raise;
      when others then
        return next (v_probe.watch_id, null::text[], null::text[], format(
          'Table %s could not be read (%s), so its documents are withheld.', v_probe.source,
          case sqlstate when '55P03' then 'it is locked' else left(sqlerrm, 200) end));
    end;
  end loop;
end;
$$;

select groundwell.grant_to_readers(array['groundwell.searched_tables', 'groundwell.select_rows']);
