-- A caller may see a document only if they can select its source row. All that a reader learns
-- about an app's table comes through a probe: a query that is written here with the owner's rights,
-- and run with the caller's.
--
-- Callers have no USAGE on this schema. An invoker function reaches it only through a BEGIN ATOMIC
-- body, whose names are bound when it is created.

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

-- Wraps a statement as a probe, a query to be run as the caller. The statement returns keys and
-- values, and may use $1, $2 and $3: p_keys, the table's scope keys and its filter's values.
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

-- The FROM and WHERE clauses for the rows `t` in the request's scopes, whose keys are p_keys_sql.
create or replace function groundwell.scoped_rows_sql(
  p_table groundwell.searched_table, p_keys_sql text default '$2'
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type regtype := (p_table.pieces).scope_type;
  v_scope_sql text := groundwell.scope_sql(p_table.watch);
begin
  if v_type = any('{smallint,integer}'::regtype[]) then
    v_type := 'bigint';
  end if;
  return concat_ws(' and ', (p_table.pieces).rows_sql, case
    -- The key '' means the rows without a scope. Test it apart, since most types cannot hold it.
    when '' = any(p_table.scope_keys) then format(
      '(%1$s = any(array_remove(%2$s, '''')::%3$s[]) or coalesce(%1$s::text, '''') = '''')',
      v_scope_sql, p_keys_sql, v_type)
    when p_table.scope_keys is not null
      then format('%s = any(%s::%s[])', v_scope_sql, p_keys_sql, v_type) end);
end;
$$;

-- As groundwell.scoped_rows_sql, for the rows that also pass the request's `where`.
create or replace function groundwell.covered_rows_sql(
  p_table groundwell.searched_table, p_keys_sql text default '$2'
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return concat_ws(
    ' and ', groundwell.scoped_rows_sql(p_table, p_keys_sql), '(' || p_table.filter_sql || ')');
end;
$$;

-- A query for the distinct scopes of some rows `t`, with null for those that have none. p_rows_sql
-- is their FROM and WHERE clauses. With an index it goes from one scope to the next (a loose index
-- scan), and so reads one row of each. A CTE would hide an app's table of the same name, so in
-- generated SQL its name starts with groundwell_.
create or replace function groundwell.distinct_scopes_sql(
  p_watch groundwell.watches, p_rows_sql text
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return format(
    case when not p_watch.is_bucket and groundwell.has_scope_index(p_watch, p_ordered => true) then
      'with recursive groundwell_found (scope) as (
        (select %1$s %2$s and %1$s is not null order by 1 limit 1)
        union all
        select (select %1$s %2$s and %1$s > f.scope order by 1 limit 1)
        from groundwell_found f where scope is not null)
      select scope from groundwell_found where scope is not null
      union all (select %1$s %2$s and %1$s is null limit 1)'
    else 'select distinct %1$s %2$s' end,
    groundwell.scope_sql(p_watch), p_rows_sql);
end;
$$;

-- Builds a query that asks which of p_keys the caller can select or, without keys, for up to
-- p_limit of all the rows. p_value_sql is a text to return for each row.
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
    (p_table.pieces).key_sql, coalesce(p_value_sql, 'null'),
    groundwell.covered_rows_sql(p_table),
    case when p_keys is not null then 'and ' || (p_table.pieces).key_match_sql end,
    coalesce(p_limit::text, 'all')), p_keys);
end;
$$;

-- Runs the probes (queries on the app's tables) as the caller, so the app's grants and policies
-- decide what they return. This function's body must name nothing in schema groundwell, on which
-- callers have no USAGE. A table that cannot be read, because a policy raises or a lock is held, is
-- reported as a fault, and the other tables still answer.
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

select groundwell.grant_to_readers(array['groundwell.select_rows']);
