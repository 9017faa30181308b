-- Compiles a request's `where` into an SQL condition, which is run on the live row as the caller.
-- Values are bound: the condition reads them from the JSON array in the parameter $3.

-- Checks the filter's shape and size, and returns the name in each of its conditions.
create or replace function groundwell.where_names(p_where jsonb, p_depth integer default 1)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_key text;
  v_value jsonb;
  v_part jsonb;
  v_names text[] := '{}';
begin
  if jsonb_typeof(p_where) <> 'object' then
    perform groundwell.refuse('A condition in where is not a JSON object.',
      'Write {"stage": "won"}, {"not": {...}} or {"or": [{...}, {...}]}.');
  elsif p_depth > 8 then
    perform groundwell.refuse('where is nested over the limit of 8 levels.', 'Flatten it.');
  elsif p_depth = 1 and octet_length(p_where::text) > 100000 then
    perform groundwell.refuse('where is over the limit of 100,000 bytes.', 'Give fewer values.');
  end if;
  for v_key, v_value in select * from jsonb_each(p_where) loop
    if v_key = 'not' then
      v_names := v_names || groundwell.where_names(v_value, p_depth + 1);
    elsif v_key not in ('and', 'or') then
      v_names := v_names || v_key;
    elsif jsonb_typeof(v_value) <> 'array' or v_value -> 100 is not null then
      perform groundwell.refuse(
        format('In where, %s takes a list of at most 100 conditions.', v_key),
        format('Write {"%s": [{...}, {...}]}.', v_key));
    else
      for v_part in select jsonb_array_elements(v_value) loop
        v_names := v_names || groundwell.where_names(v_part, p_depth + 1);
      end loop;
    end if;
  end loop;
  if cardinality(v_names) > 100 then
    perform groundwell.refuse('where is over the limit of 100 conditions.',
      'Use "in" for several values of one column.');
  end if;
  return v_names;
end;
$$;

-- Whether values of the type can be sorted. False for a type such as `point` or `xml`.
create or replace function groundwell.is_comparable(p_type text)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  execute format('select null::%s order by 1', p_type);
  return true;
exception when undefined_function then
  return false;
end;
$$;

create or replace function groundwell.operand_text(
  p_operand jsonb, p_is_json boolean, p_subject text
)
returns text
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if p_operand = 'null' or not p_is_json and jsonb_typeof(p_operand) in ('array', 'object') then
    perform groundwell.refuse(
      format('%s cannot be compared with %s in this way.', p_subject, left(p_operand::text, 100)),
      'Use "in" for a list of values, and "eq" or "neq" for null.');
  end if;
  return case when p_is_json then p_operand::text else p_operand #>> '{}' end;
end;
$$;

-- A list of the values, and of the numbers and booleans that their strings spell. A facet's widget
-- sends every value as a string, and a long number can be sent in no other way.
create or replace function groundwell.with_spelled_values(p_values jsonb)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return jsonb_path_query_array(p_values, '$[*]') || to_jsonb(array(
    select spelling::jsonb
    from jsonb_path_query(p_values, '$[*] ? (@ like_regex "^(true|false|-?[0-9][0-9.e+-]*)$")') e,
      lateral (select e #>> '{}') s (spelling)
    where pg_input_is_valid(spelling, 'jsonb')));
end;
$$;

-- SQL for one comparison, whose operand is appended to the parameters. When an array, in SQL or in
-- JSON, is compared with single values, the comparison asks whether it holds them.
create or replace function groundwell.operator_sql(
  p_column groundwell.named_column, p_value_sql text, p_operator text, p_operand jsonb,
  inout parameters jsonb, out condition_sql text -- noqa: RF04
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_operators constant jsonb := '{"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<",
    "lte": "<=", "in": "=", "contains": "@>"}';
  v_type regtype := groundwell.column_type(p_column.source, p_column.name);
  v_subject text := format('Column %I of %s (%s)',
    p_column.name, groundwell.table_name(p_column.source), v_type);
  v_is_json boolean := v_type in ('json'::regtype, 'jsonb'::regtype);
  v_is_array boolean := (select typcategory = 'A' from pg_type where oid = v_type);
  -- With -1, `character` is written as `bpchar`, to which a cast does not truncate.
  v_cast text := case when v_is_json then 'jsonb'
    when v_type in ('smallint'::regtype, 'integer'::regtype) then 'bigint'
    else format_type(v_type, -1) end;
  v_is_membership boolean := (v_is_array or v_is_json) and p_operator in ('eq', 'neq', 'in')
    and case p_operator
      when 'in' then not p_operand @? 'strict $[*] ? (@.type() == "array" || @.type() == "object")'
      else jsonb_typeof(p_operand) not in ('array', 'object') end;
  v_is_any boolean := p_operator = 'in' and not v_is_array;
  v_operator text := case
    when not v_is_membership then c_operators ->> p_operator
    when v_is_array then '&&' else '@>' end;
  v_text text;
  v_is_valid boolean;
begin
  if not c_operators ? p_operator then
    perform groundwell.refuse(format('There is no operator %L in where.', left(p_operator, 100)),
      'Use eq, neq, gt, gte, lt, lte, in or contains.');
  elsif p_operand = 'null' and p_operator in ('eq', 'neq') then
    condition_sql := p_value_sql
      || case p_operator when 'eq' then ' is null' else ' is not null' end;
    return;
  elsif p_operator = 'contains' and not (v_is_json or v_is_array)
    or not groundwell.is_comparable(v_cast)
  then
    perform groundwell.refuse(format('%s does not take the operator %s.', v_subject, p_operator),
      'contains is for arrays and JSON. A type with no order can be compared only with null.');
  elsif v_is_array and p_operator in ('gt', 'gte', 'lt', 'lte')
    and jsonb_typeof(p_operand) <> 'array'
  then
    perform groundwell.refuse(
      format('%s is an array, so %s cannot compare it with one value.', v_subject, p_operator),
      'Use eq, neq, in or contains to ask whether it holds a value.');
  elsif p_operator = 'in' and (jsonb_typeof(p_operand) <> 'array' or p_operand -> 1000 is not null)
  then
    perform groundwell.refuse('In where, in takes a list of at most 1,000 values.',
      'Write {"stage": {"in": ["won", "lost"]}}.');
  end if;

  if v_is_json and v_is_membership then
    p_operand := groundwell.with_spelled_values(p_operand);
    v_is_any := true;
  end if;
  if v_is_any or v_is_array then
    v_text := array(
      select groundwell.operand_text(e, v_is_json, v_subject)
      from jsonb_path_query(p_operand, '$[*]') e)::text;
  else
    v_text := groundwell.operand_text(p_operand, v_is_json, v_subject);
  end if;
  v_cast := v_cast || case when v_is_any then '[]' else '' end;
  -- Call it through EXECUTE, because pg_input_is_valid caches the first type that it is given.
  execute 'select pg_input_is_valid($1, $2)' into v_is_valid using v_text, v_cast;
  if not v_is_valid then
    perform groundwell.refuse(format('%s cannot hold %s.', v_subject, left(p_operand::text, 100)),
      'Give a value of that type, or leave the table out with sources.');
  end if;
  -- As a subquery, the operand is converted once and not for each row.
  condition_sql := format('%s%s %s %s((select ($3 ->> %s)::%6$s)::%6$s)',
    p_value_sql, case when v_is_json then '::jsonb' end, v_operator,
    case when v_is_any then 'any' end, jsonb_array_length(parameters), v_cast);
  if v_is_membership and p_operator = 'neq' then
    condition_sql := format('not (%s)', condition_sql);
  end if;
  parameters := parameters || to_jsonb(v_text);
end;
$$;

-- SQL for all the comparisons on one column. p_is_negated says that an odd number of `not`s
-- enclose them.
create or replace function groundwell.column_condition_sql(
  p_role name, p_column groundwell.named_column, p_tests jsonb, p_is_negated boolean,
  inout parameters jsonb, out condition_sql text -- noqa: RF04
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_value_sql text;
  v_from_sql text;
  v_test record;
  v_sql text;
begin
  if p_tests = '{}' then
    perform groundwell.refuse(format('Column %I has no operator in where.', p_column.name),
      'Give a value, or an object such as {"gt": 500}.');
  elsif jsonb_typeof(p_tests) <> 'object' then
    p_tests := jsonb_build_object('eq', p_tests);
  end if;
  -- A referenced row is tested with EXISTS where possible, since the planner can make that a join.
  -- EXISTS gives false for a null, which is wrong under `not` and in a test for null.
  if p_is_negated or p_tests @> '{"eq": null}' then
    v_value_sql := groundwell.column_value_sql(p_role, p_column);
  else
    select * into v_value_sql, v_from_sql
    from groundwell.column_access_sql(p_role, p_column);
  end if;
  for v_test in select * from jsonb_each(p_tests) loop
    select * into parameters, v_sql from groundwell.operator_sql(
      p_column, v_value_sql, v_test.key, v_test.value, parameters);
    condition_sql := concat_ws(' and ', condition_sql, v_sql);
  end loop;
  if v_from_sql is not null then
    condition_sql := format('exists (select %s and %s)', v_from_sql, condition_sql);
  end if;
end;
$$;

-- Compiles p_where to a condition for one table. The filter must have passed where_names, and the
-- table must have every column that it names.
create or replace function groundwell.where_sql(
  p_role name, p_watch groundwell.watches, p_where jsonb, p_is_negated boolean,
  inout parameters jsonb, out condition_sql text -- noqa: RF04
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_key text;
  v_value jsonb;
  v_part jsonb;
  v_parts text[];
  v_sql text;
begin
  condition_sql := 'true';
  for v_key, v_value in select * from jsonb_each(p_where) loop
    if v_key in ('and', 'or', 'not') then
      v_parts := array[(v_key <> 'or')::text];
      for v_part in select jsonb_path_query(v_value, '$[*]') loop
        select * into parameters, v_sql
        from groundwell.where_sql(
          p_role, p_watch, v_part, p_is_negated <> (v_key = 'not'), parameters);
        v_parts := v_parts || format('(%s)', v_sql);
      end loop;
      v_sql := case v_key when 'not' then 'not ' || v_parts[2]
        else array_to_string(v_parts, format(' %s ', v_key)) end;
    else
      select * into parameters, v_sql from groundwell.column_condition_sql(
        p_role, groundwell.find_column(p_watch, v_key), v_value, p_is_negated, parameters);
    end if;
    condition_sql := format('%s and (%s)', condition_sql, v_sql);
  end loop;
end;
$$;

-- The tables that have every column in p_where, each with its condition. A table's parameters
-- start with those of the table before it, so the last one's serve a statement over all of them.
create or replace function groundwell.apply_where(
  p_role name, p_tables groundwell.searched_table[], p_where jsonb
)
returns groundwell.searched_table[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_names text[] := groundwell.where_names(p_where);
  v_missing text[];
  v_all_missing text[];
  v_table groundwell.searched_table;
  v_kept groundwell.searched_table[] := '{}';
  v_parameters jsonb := '[]';
begin
  foreach v_table in array p_tables loop
    if v_table.fault is null then
      v_missing := array(select n from unnest(v_names) n
        where groundwell.find_column(v_table.watch, n) is null);
      v_all_missing := array(select distinct unnest(v_all_missing || v_missing));
      continue when v_missing <> '{}';
      select * into v_table.parameters, v_table.filter_sql
      from groundwell.where_sql(p_role, v_table.watch, p_where, false, v_parameters);
      v_parameters := v_table.parameters;
    end if;
    v_kept := v_kept || v_table;
  end loop;
  if cardinality(v_kept) = 0 and cardinality(p_tables) > 0 then
    perform groundwell.refuse_unknown_column(p_role, p_tables, 'where', v_all_missing);
  end if;
  return v_kept;
end;
$$;
