-- Which projects or contracts the caller can reach.

-- own_scopes is SQL for a relation that has the scope of each row, under the scope column's name.
-- It is null for a table without a scope column.
create or replace function groundwell.watches_of(p_collection text)
returns table (watch groundwell.watches, scope_type regtype, own_scopes text, fault text)
language plpgsql stable security definer rows 4
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.collection_named(p_collection);
  for watch in select * from groundwell.watches where collection = p_collection loop
    fault := groundwell.watch_fault(watch);
    scope_type := groundwell.column_type(watch.source, watch.scope_column);
    own_scopes := case
      when watch.scope_folder is not null then format('(select %s from %s t where %s) folders (%I)',
        groundwell.scope_sql(watch), watch.source, groundwell.indexed_sql(watch),
        watch.scope_column)
      when watch.scope_column is not null then watch.source::text end;
    return next;
  end loop;
end;
$$;

-- Whether the caller can select a row of the scope, or the row that its scope column references.
create or replace function groundwell.reaches_scope(
  p_watch groundwell.watches, p_scope_type regtype, p_own_scopes text, p_scope text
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
    select p_own_scopes as source, p_watch.scope_column as scope_column
    where p_scope_type is not null
    union all
    select k.confrelid::regclass::text, parent.attname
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
    where groundwell.reaches_scope(w.watch, w.scope_type, w.own_scopes, p_scope)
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
  return jsonb_build_object(
    'schema_version', groundwell.schema_version(),
    'model', (select spec from groundwell.models where id = v_model_id));
end;
$$;

-- Probes for any one row of each table. `where` is left out, since no row may pass it.
create or replace function groundwell.any_row_probes(
  p_collection text, p_role name, p_filters jsonb
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select groundwell.row_probe(t, null, p_limit => 1)
    from unnest(groundwell.searched_tables(p_collection, p_role, null, p_filters - 'where')) t
    where t.fault is null);
end;
$$;

-- What a function needs to know before it spends anything on a request.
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
      'reachable', case
        when p_scope is not null then groundwell.is_reachable(p_collection, p_scope)
        else exists (
          select 1
          from
            groundwell.select_rows(groundwell.any_row_probes(p_collection, current_user, p_filters))
              as s
          where s.source_keys is not null
        )
      end
    );
end;

-- Runs as the caller. Where a scope column references a table, that table's rows are the scopes,
-- empty ones included, and its `name` or `title` names them. Otherwise its own values are.
create or replace function groundwell.reachable_scopes(
  p_watches groundwell.watches[], p_own_scopes text[]
)
returns table (id text, name text)
language plpgsql stable security invoker
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_place record;
begin
  for v_place in
    select distinct coalesce(k.confrelid::regclass::text, p_own_scopes[w.ordinality]) as source,
      coalesce(parent.attname, w.scope_column) as key_column,
      (select min(attname) from pg_attribute
       where attrelid = k.confrelid and attname in ('name', 'title')
         and has_column_privilege(attrelid, attnum, 'select')) as name_column
    from unnest(p_watches) with ordinality w
    left join pg_attribute child on child.attrelid = w.source and child.attname = w.scope_column
    left join pg_constraint k
      on k.conrelid = w.source and k.contype = 'f' and k.conkey = array[child.attnum]
    left join pg_attribute parent on parent.attrelid = k.confrelid and parent.attnum = k.confkey[1]
  loop
    begin
      return query execute format(
        'select distinct %1$I::text collate "default", %2$s::text collate "default"
         from %3$s where %1$I is not null',
        v_place.key_column, coalesce(quote_ident(v_place.name_column), 'null'), v_place.source);
    exception
      when serialization_failure then
        raise;
      when others then
        -- One table that cannot be read must not hide the scopes of the others.
        continue;
    end;
  end loop;
end;
$$;

create or replace function public.groundwell_list_scopes(p_collection text)
returns table (id text, name text)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    s.id,
    coalesce(min(s.name), s.id) as name
  from (
    select
      array_agg(w.watch) as watches,
      array_agg(w.own_scopes) as own_scopes
    from groundwell.watches_of(p_collection) as w
    where w.fault is null and w.own_scopes is not null
  ) as scoped
  cross join lateral groundwell.reachable_scopes(scoped.watches, scoped.own_scopes) as s
  group by s.id
  order by lower(coalesce(min(s.name), s.id)), s.id;
end;

select groundwell.grant_to_readers(array[
  'groundwell.watches_of',
  'groundwell.reaches_scope',
  'groundwell.is_reachable',
  'groundwell.describe_collection',
  'groundwell.any_row_probes',
  'public.groundwell_scope',
  'groundwell.reachable_scopes',
  'public.groundwell_list_scopes'
]);
