-- Reads the columns that a request's `select` names from the hits' live rows, as the caller.

-- Builds a query for each table, to be run as the caller, that returns the hits' rows as JSON. A
-- row has those of the columns that its table has.
create or replace function groundwell.select_probes(
  p_role name, p_tables groundwell.searched_table[], p_hits jsonb, p_select jsonb
)
returns groundwell.probe[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_names text[];
begin
  if p_select is null then
    return '{}';
  elsif jsonb_typeof(p_select) <> 'array' or p_select -> 100 is not null then
    perform groundwell.refuse('select takes a list of at most 100 columns.', 'Give ["price"].');
  end if;
  p_tables := array(select t from unnest(p_tables) t where t.fault is null);
  v_names := array(select distinct jsonb_array_elements_text(p_select));
  perform groundwell.check_columns_exist(p_role, p_tables, 'select', v_names);
  return array(
    select groundwell.row_probe(t, array(
        select distinct hit ->> 'source_id' from jsonb_array_elements(p_hits) hit
        where hit ->> 'source' = groundwell.table_name((t.watch).source)
      ), (
        select format('(%s)::text', concat_ws(' || ', $json$'{}'::jsonb$json$, string_agg(format(
          'jsonb_build_object(%L, %s)', n, groundwell.column_value_sql(p_role, c.named)
        ), ' || ')))
        from (
          select n, groundwell.find_column(t.watch, n) as named from unnest(v_names) n
          offset 0) c
        where (c.named).name is not null))
    from unnest(p_tables) t);
end;
$$;

create or replace function groundwell.describe_selected(
  p_tables groundwell.searched_table[], p_selections groundwell.selection[]
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.refuse(fault, 'Leave out select, or fix the table''s policy.')
  from unnest(p_selections) where fault is not null;
  return to_jsonb(array(
    select jsonb_build_object(
      'source', groundwell.table_name((t.watch).source), 'source_id', r.key,
      'row', groundwell.exact_json(r.value::jsonb))
    from unnest(p_selections) s join unnest(p_tables) t on (t.watch).id = s.watch_id,
      unnest(s.source_keys, s.row_values) r (key, value)));
end;
$$;

-- p_hits is a JSON array of objects, each with its `source` and `source_id`.
create or replace function groundwell.selected_rows(
  p_tables groundwell.searched_table[], p_hits jsonb, p_select jsonb
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.describe_selected(p_tables, array(
    select s from groundwell.select_rows(
      groundwell.select_probes(current_user, p_tables, p_hits, p_select) -- noqa: RF02
    ) as s
  ));
end;

select groundwell.grant_to_readers(array[
  'groundwell.selected_rows',
  'groundwell.select_probes',
  'groundwell.describe_selected'
]);
