-- Writes the query behind match_rows, which sorts and counts the live rows as the caller. So a
-- total, a facet or an order comes only from rows and columns that the caller can select.
--
-- It is one statement for all the tables, because only PostgreSQL can compare their values.

-- The type in which a column is sorted or counted, given its types in the searched tables.
create or replace function groundwell.common_type(p_types regtype[], p_name text, p_option text)
returns regtype
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type regtype := p_types[1];
begin
  if v_type <> any(p_types) then
    select case
        when bool_and(typcategory = 'N') then 'numeric'
        when p_types <@ '{date,timestamp,timestamptz}' then 'timestamptz'
        when bool_and(typcategory in ('S', 'E')) then 'text'
        when p_types <@ '{json,jsonb}' then 'jsonb' end
    into v_type from pg_type where oid = any(p_types);
  end if;
  if v_type is null then
    perform groundwell.refuse(
      format('%s names %L, whose types in the searched tables cannot be compared: %s.',
        p_option, p_name, array_to_string(p_types, ', ')),
      'Choose tables with sources, or name one table''s column as TABLE.COLUMN.');
  elsif v_type = 'json'::regtype and p_option = 'facets' then
    return 'jsonb';
  elsif not groundwell.is_comparable(format_type(v_type, -1)) then
    perform groundwell.refuse(
      format('%s names %L, whose type %s cannot be sorted.', p_option, p_name, v_type),
      'Name another column, such as a generated one that holds a number or a text.');
  end if;
  return v_type;
end;
$$;

-- A column that p_option names. It is null in a table that does not have it.
create or replace function groundwell.find_page_column(
  p_role name, p_tables groundwell.searched_table[], p_name text, p_option text
)
returns groundwell.page_column
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_table groundwell.searched_table;
  v_named groundwell.named_column;
  v_types regtype[];
  v_column groundwell.page_column;
begin
  foreach v_table in array p_tables loop
    v_named := groundwell.find_column(v_table.watch, p_name);
    v_types := v_types || groundwell.column_type(v_named.source, v_named.name);
    v_column.value_sql := v_column.value_sql || case when v_named.name is not null
      then groundwell.column_value_sql(p_role, v_named) end;
    v_column.is_required := v_column.is_required || (v_named.foreign_key is null and exists (
      select from pg_attribute
      where attrelid = v_named.source and attname = v_named.name and attnotnull));
  end loop;
  v_column.type := groundwell.common_type(
    coalesce(nullif(array_remove(v_types, null), '{}'), '{text}'), p_name, p_option);
  for place in 1..cardinality(v_types) loop
    if v_types[place] is distinct from v_column.type then
      v_column.value_sql[place] := format('%s::%s',
        coalesce(v_column.value_sql[place], 'null'), format_type(v_column.type, -1));
    end if;
  end loop;
  return v_column;
end;
$$;

-- SQL for one facet, over the column p_alias of the counted rows. A row counts once for each
-- distinct element of an array, but a sum has every element. Nulls do not count. Only the values
-- that hold p_query_sql are listed.
create or replace function groundwell.facet_sql(
  p_type regtype, p_alias text, p_limit integer, p_query_sql text
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_type record;
begin
  select t.typcategory = 'A' as is_array, e.oid::regtype as element into v_type
  from pg_type t, pg_type e
  where t.oid = p_type and e.oid = case t.typcategory when 'A' then t.typelem else t.oid end;
  return format(
    $sql$(
      with tally as materialized (
        select value, count(*), %5$s as occurrences
        from (%1$s) v (value) where value is not null %2$s group by value)
      select jsonb_build_object(
        'values', array(
          select jsonb_build_object('value', value, 'count', count)
          from (select * from tally order by count desc, value limit %3$s) top),
        'more', greatest(count(*) - %3$s, 0) %4$s)
      from tally)$sql$,
    format(case
      when v_type.is_array then $sql$
        select x.* from groundwell_counted,
          lateral (select e, count(*) as repeats from (select unnest(%s)) u (e) group by e) x$sql$
      when p_type = 'jsonb'::regtype then $sql$
        select nullif(e, 'null') from groundwell_counted,
          lateral (select distinct jsonb_path_query(%s, '$[*]')) x (e)$sql$
      else 'select %s from groundwell_counted' end, p_alias),
    'and strpos(lower(value::text collate pg_c_utf8), lower(' || p_query_sql
      || ' collate pg_c_utf8)) > 0',
    p_limit,
    case
      when v_type.element = any('{smallint,integer,bigint,numeric,real,float8}'::regtype[])
        -- Cast through text, because a direct cast from a float to numeric drops digits.
        then $sql$, 'min', min(value), 'max', max(value),
          'sum', sum(value::text::numeric * occurrences)$sql$
      when v_type.element = any('{date,timestamp,timestamptz}'::regtype[])
        then $sql$, 'min', min(value), 'max', max(value)$sql$ end,
    case when v_type.is_array then 'sum(repeats)' else 'count(*)' end);
end;
$$;

-- Builds the query that the caller runs for a page. That query returns one JSON object, whose
-- `hits` are the page's rows, each as [watch id, key, scope, title], and whose `facets` are in the
-- order that was asked for.
--
-- p_matches is null for an empty query. Otherwise these rows have already passed the scopes and
-- `where` in this snapshot, and `total` is left to the caller of this function.
create or replace function groundwell.page_probe(
  p_role name, p_tables groundwell.searched_table[], p_matches groundwell.matched_row[],
  p_options groundwell.page_options
)
returns groundwell.probe
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_probe groundwell.probe := row(null, null, null, '{}', '{}', '[]');
  v_end integer := p_options.page_offset + p_options.page_size;
  v_sorts groundwell.page_column[] := '{}';
  v_facets groundwell.page_column[] := '{}';
  v_table groundwell.searched_table;
  v_name text;
  v_keys text[];
  v_scores jsonb;
  v_least_score float8;
  v_rows_sql text;
  v_columns_sql text;
  v_order_sql text;
  v_pages text[];
  v_counted text[];
  v_sort_aliases text := '';
  v_merged_order_sql text := '';
  v_facet_aliases text := '';
  v_facets_sql text[] := '{}';
begin
  foreach v_table in array p_tables loop
    -- Each table's values start with those of the table before it; see groundwell.apply_where.
    v_probe.parameters := coalesce(v_table.parameters, v_probe.parameters);
  end loop;
  v_probe.parameters := v_probe.parameters || jsonb_build_array(p_options.facet_query);
  foreach v_name in array p_options.sorts loop
    v_sorts := v_sorts || groundwell.find_page_column(p_role, p_tables, v_name, 'order_by');
    v_sort_aliases := format('%s, s%s', v_sort_aliases, cardinality(v_sorts));
    v_merged_order_sql := format('%s s%s %s nulls last,',
      v_merged_order_sql, cardinality(v_sorts), p_options.directions[cardinality(v_sorts)]);
  end loop;
  foreach v_name in array p_options.facets loop
    v_facets := v_facets || groundwell.find_page_column(p_role, p_tables, v_name, 'facets');
    v_facet_aliases := format('%s, f%s', v_facet_aliases, cardinality(v_facets));
    v_facets_sql := v_facets_sql || groundwell.facet_sql(
      (v_facets[cardinality(v_facets)]).type, 'f' || cardinality(v_facets), p_options.facet_limit,
      case when p_options.facet_query <> ''
        then format('($3 ->> %s)', jsonb_array_length(v_probe.parameters) - 1) end);
  end loop;
  if p_options.sorts = '{}' and p_options.facets = '{}' then
    -- Only the best matches can be on the page, so the others are not read.
    v_least_score := (p_matches[greatest(v_end, 1)]).score;
  end if;

  for place in 1..cardinality(p_tables) loop
    v_table := p_tables[place];
    if p_matches is null then
      v_rows_sql := groundwell.covered_rows_sql(v_table, format('$2[%s:%s]',
        cardinality(v_probe.scope_keys) + 1,
        cardinality(v_probe.scope_keys || v_table.scope_keys)));
      v_probe.scope_keys := v_probe.scope_keys || v_table.scope_keys;
      v_scores := '{}';
    else
      select array_agg(source_key), jsonb_object_agg(source_key, score) into v_keys, v_scores
      from unnest(p_matches)
      where watch_id = (v_table.watch).id and (score >= v_least_score) is not false;
      -- A table without matches is left out, but the statement needs at least one table.
      continue when v_keys is null and (place < cardinality(p_tables) or v_pages is not null);
      v_rows_sql := format('%s and %s', (v_table.pieces).rows_sql,
        groundwell.key_match_sql(v_table.watch, format('$1[%s:%s]',
          cardinality(v_probe.source_keys) + 1, cardinality(v_probe.source_keys || v_keys))));
      v_probe.source_keys := v_probe.source_keys || v_keys;
    end if;

    v_columns_sql := '';
    v_order_sql := '';
    for sort in 1..cardinality(v_sorts) loop
      v_columns_sql := format('%s, %s', v_columns_sql, (v_sorts[sort]).value_sql[place]);
      -- Add `nulls last` only for a nullable column: an ordinary index cannot serve it with `desc`.
      v_order_sql := format('%s %s %s %s,', v_order_sql, 5 + sort, p_options.directions[sort],
        case when not (v_sorts[sort]).is_required[place] then 'nulls last' end);
    end loop;
    v_pages := v_pages || format(
      'select row_number() over (), * from (
        select %s, %s, %s::text, %s, %s %s %s order by %s %s %s limit %s) best',
      (v_table.watch).id, (v_table.pieces).key_sql, groundwell.scope_sql(v_table.watch),
      groundwell.title_sql(v_table.watch),
      -- Look scores up in a JSON object, since a join with them could be planned as a nested loop.
      case when p_matches is null then '0' else format('($3 #>> array[''%s'', %s])::float8',
        jsonb_array_length(v_probe.parameters), (v_table.pieces).key_sql) end,
      v_columns_sql, v_rows_sql, v_order_sql, case when p_matches is not null then '5 desc,' end,
      (select string_agg(groundwell.column_sql(c), ', ')
        from unnest((v_table.watch).key_columns) c),
      v_end);
    v_counted := v_counted || format('select 1 %s %s',
      (select string_agg(', ' || f.value_sql[place], '') from unnest(v_facets) f), v_rows_sql);
    v_probe.parameters := v_probe.parameters || jsonb_build_array(v_scores);
    -- Name storage.objects as the query's source if it is among the tables. Only then does
    -- groundwell.select_rows evaluate Storage's policies as for a download.
    if v_probe.source is distinct from 'storage.objects' then
      v_probe.source := (v_table.watch).source::text;
    end if;
  end loop;

  v_probe.statement := format(
    $sql$with groundwell_counted (one %s) as materialized (%s limit %s)
    select null::text[], array[jsonb_build_object(
      'hits', array(
        select jsonb_build_array(watch_id, key, nullif(scope, ''), left(title, 2000))
        from (%s) page (place, watch_id, key, scope, title, score %s)
        order by %s score desc, watch_id, place limit %s offset %s),
      'total', %s,
      'facets', jsonb_build_array(%s))::text]$sql$,
    v_facet_aliases, array_to_string(v_counted, ' union all '),
    coalesce((p_options.most_counted + 1::bigint)::text, 'all'),
    array_to_string(v_pages, ' union all '), v_sort_aliases, v_merged_order_sql,
    p_options.page_size, p_options.page_offset,
    case when p_matches is null then '(select count(*) from groundwell_counted)' else 'null' end,
    array_to_string(v_facets_sql, ', '));
  return v_probe;
end;
$$;
