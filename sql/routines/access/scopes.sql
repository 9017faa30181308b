-- Finds the scopes (projects or tenants) in which the caller can select a row.

-- The relations in which a scope can be found: each scoped table, and the table that its scope
-- column references. The latter has the empty scopes too, and its `name` or `title` names them.
-- Its keys and names are listed only if they are exposed, as for `select`.
create or replace function groundwell.scope_sources(p_collection text, p_role name)
returns table (
  watch_id integer, source text, key_column name, key_type regtype, name_column name,
  is_best boolean
)
language plpgsql stable rows 4
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.collection_named(p_collection);
  return query
  select w.id, found.source, found.key_column, groundwell.column_type(w.source, w.scope_column),
    found.name_column, found.is_best and groundwell.watch_fault(w) is null
  from groundwell.watches w
  left join pg_attribute child on child.attrelid = w.source and child.attname = w.scope_column
  left join pg_constraint k
    on k.conrelid = w.source and k.contype = 'f' and k.conkey = array[child.attnum]
  left join pg_attribute parent on parent.attrelid = k.confrelid and parent.attnum = k.confkey[1],
  coalesce(k.oid is not null and groundwell.is_exposed(null, k.confrelid, parent.attname), false)
    as lists_parent,
  lateral (
    values
      (case when w.scope_folder is null then w.source::text
        else format('(select %s from %s t where %s) folders (%I)',
          groundwell.scope_sql(w), w.source, groundwell.indexed_sql(w), w.scope_column) end,
        w.scope_column, null, not lists_parent),
      (k.confrelid::regclass::text, parent.attname, (
        select min(attname)::name from pg_attribute
        where attrelid = k.confrelid and attname in ('name', 'title')
          and has_column_privilege(p_role, attrelid, attnum, 'select')
          and groundwell.is_exposed(null, attrelid, attname)), lists_parent)
  ) found (source, key_column, name_column, is_best)
  where w.collection = p_collection and child.attname is not null and found.key_column is not null;
end;
$$;

create or replace function groundwell.describe_collection(p_collection text)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_model_id smallint := (groundwell.collection_named(p_collection)).model_id;
begin
  return jsonb_build_object(
    'schema_version', groundwell.schema_version(),
    'model', (select spec from groundwell.models where id = v_model_id));
end;
$$;

-- Builds queries, to be run as the caller, that find a row if the caller has anything to search: a
-- row of the scope or the row that it references or, with no scope, any row that the filters cover.
-- `where` is left out, since no row may pass it.
create or replace function groundwell.reach_probes(
  p_collection text, p_role name, p_scope text, p_filters jsonb
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  if p_scope is null then
    return groundwell.listing_probes(
      groundwell.searched_tables(p_collection, p_role, null, p_filters - 'where'),
      p_with_titles => false, p_limit => 1);
  end if;
  return array(
    select (watch_id, source,
      format('select $2, null from %s where %I = $2[1]::%s limit 1', source, key_column, key_type),
      null, array[p_scope], null)::groundwell.probe
    from groundwell.scope_sources(p_collection, p_role));
end;
$$;

-- The schema version, the model, the caller's role and whether the caller can select any row of the
-- scope. The Python functions ask this before they pay for an embedding.
create or replace function public.groundwell_scope(
  p_collection text, p_scope text, p_filters jsonb default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    groundwell.describe_collection(p_collection) || jsonb_build_object(
      'role', current_user,
      'reachable', exists (
        select 1
        from
          groundwell.select_rows(
            groundwell.reach_probes(p_collection, current_user, p_scope, p_filters)
          ) as s
        -- If a table is locked, assume that the caller has rows in it, so that the search reports
        -- the lock and not "no such scope".
        where s.source_keys is not null or s.fault like '%(it is locked)%'
      )
    );
end;

-- Builds queries, to be run as the caller, for the key and the name of each scope.
create or replace function groundwell.scope_list_probes(p_collection text, p_role name)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (w.id, s.source, format(
      'select array_agg(id), array_agg(name) from (
        select distinct %1$I::text, %2$s::text from %3$s where %1$I is not null) s (id, name)',
      key_column, coalesce(quote_ident(name_column), 'null'),
      -- From the watched table itself, read only the distinct scopes, since each has many rows.
      case when (s.source, key_column) = (w.source::text, w.scope_column) then format(
        '(%s) scopes (%I)',
        groundwell.distinct_scopes_sql(w, format('from %s t where true', w.source)), key_column)
      else s.source end), null, null, null
    )::groundwell.probe
    from (
      select min(watch_id) as watch_id, source, key_column, name_column
      from groundwell.scope_sources(p_collection, p_role) where is_best group by 2, 3, 4) s
    join groundwell.watches w on w.id = s.watch_id);
end;
$$;

-- Lists the scopes that the caller can see. A table that cannot be read is skipped.
create or replace function public.groundwell_list_scopes(p_collection text)
returns table (id text, name text)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    s.id,
    coalesce(min(s.name), s.id) as name
  from groundwell.select_rows(groundwell.scope_list_probes(p_collection, current_user)) as selected
  cross join lateral unnest(selected.source_keys, selected.row_values) as s (id, name)
  group by s.id
  order by lower(coalesce(min(s.name), s.id)), s.id;
end;

select groundwell.grant_to_readers(array[
  'groundwell.describe_collection',
  'groundwell.reach_probes',
  'public.groundwell_scope',
  'groundwell.scope_list_probes',
  'public.groundwell_list_scopes'
]);
