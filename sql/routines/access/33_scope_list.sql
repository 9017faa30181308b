-- The projects or contracts that the caller can reach, for a picker.

-- Runs as the caller. Where a scope column references a table, that table's rows are the scopes,
-- empty ones included, and its `name` or `title` names them. Otherwise its own values are.
create or replace function groundwell.reachable_scopes(p_watches groundwell.watches[])
returns table (id text, name text)
language plpgsql stable security invoker
set search_path = public, extensions, pg_temp
set lock_timeout = '300ms'
as $$
declare
  v_place record;
begin
  for v_place in
    select distinct coalesce(k.confrelid::regclass, w.source) as source,
      coalesce(parent.attname, w.scope_column) as key_column,
      (select min(attname) from pg_attribute
       where attrelid = k.confrelid and attname in ('name', 'title')
         and has_column_privilege(attrelid, attnum, 'select')) as name_column
    from unnest(p_watches) w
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
  from
    groundwell.reachable_scopes(array(
      select w.watch from groundwell.watches_of(p_collection) as w
      where w.fault is null
    )) as s
  group by s.id
  order by lower(coalesce(min(s.name), s.id)), s.id;
end;

select groundwell.grant_to_readers(array[
  'groundwell.reachable_scopes', 'public.groundwell_list_scopes'
]);
