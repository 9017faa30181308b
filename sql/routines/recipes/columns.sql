-- Reads the columns that an agent or a recipe adds to its passages, and lists the choices.

-- Reads the p_select columns of the rows in p_hits, a JSON array of {source, source_id} objects.
create or replace function public.groundwell_select(
  p_collection text, p_scope text, p_filters jsonb, p_hits jsonb, p_select jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.selected_rows(
    groundwell.searched_tables(p_collection, current_user, p_scope, p_filters), p_hits, p_select
  );
end;

-- A column's role in its watch, such as 'title', or null. Condition and version columns get null,
-- since no hit shows them.
create or replace function groundwell.column_use(p_watch groundwell.watches, p_column name)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select case
    when p_column = p_watch.title_column then 'title'
    when p_column = p_watch.date_column then 'date'
    when p_column = any(p_watch.content_columns) then 'content'
    when p_column = any(p_watch.key_columns) then 'key'
    when p_column = p_watch.scope_column then 'scope'
    when p_column = p_watch.source_type_column then 'type'
    when p_column = p_watch.thread_column then 'thread'
    when p_column = p_watch.author_column then 'author' end
$$;

-- Describes each table: `columns` are those that p_role may name in a request, and `named` are
-- those of p_names that it exposes. One in `named` may lack a grant; reading it raises an error.
create or replace function groundwell.describe_tables(
  p_role name, p_tables groundwell.searched_table[], p_names jsonb
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  if jsonb_typeof(p_names) <> 'array' or p_names -> 200 is not null then
    perform groundwell.refuse('The names must be a list of at most 200.', 'Give ["price"].');
  end if;
  return to_jsonb(array(
    select jsonb_build_object(
      'source', groundwell.table_name((t.watch).source),
      'columns', array(
        select jsonb_build_object(
          'name', attname, 'type', format_type(atttypid, null),
          'use', groundwell.column_use(t.watch, attname))
        from pg_attribute
        where attrelid = (t.watch).source and attnum > 0 and not attisdropped
          and has_column_privilege(p_role, attrelid, attnum, 'select')
          and groundwell.is_exposed(t.watch, attrelid, attname)
        order by attnum),
      'named', array(
        select jsonb_build_object('name', n, 'type', case
          when has_column_privilege(p_role, c.source, c.name, 'select')
          then format_type(groundwell.column_type(c.source, c.name), null) else 'unknown' end)
        from jsonb_array_elements_text(p_names) n, groundwell.find_column(t.watch, n) c
        where c.name is not null))
    from unnest(p_tables) t where t.fault is null));
end;
$$;

create or replace function public.groundwell_tables(
  p_collection text, p_scope text, p_filters jsonb, p_names jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.describe_tables(
    current_user,
    groundwell.searched_tables(p_collection, current_user, p_scope, p_filters),
    p_names
  );
end;

select groundwell.grant_to_readers(array[
  'public.groundwell_select', 'groundwell.describe_tables', 'public.groundwell_tables'
]);
