-- Checks the options of match_keys and match_rows, and fills in their defaults.

create or replace function groundwell.is_blank(p_query text)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return coalesce(p_query, '') collate pg_c_utf8 !~ '\S';
end;
$$;

-- Checks the names of the options, and returns those that are search filters, with their defaults.
-- p_other_names lists the RPC's remaining options.
create or replace function groundwell.row_filters(
  p_query text, p_options jsonb, p_other_names text[]
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_names text[] := '{scopes,where,match,prefix,typos,title_only}' || p_other_names;
  v_filters jsonb;
begin
  if jsonb_typeof(p_options) <> 'object' then
    perform groundwell.refuse(
      'The options are not a JSON object.', 'Send {"where": {"status": "open"}}, say.');
  elsif p_options - v_names <> '{}' then
    perform groundwell.refuse(format('There is no option %L.', left(min(name), 100)),
      format('Use one of: %s.', array_to_string(v_names, ', ')))
    from jsonb_object_keys(p_options - v_names) name;
  end if;
  perform groundwell.within_match_limits('knowledge', p_query, 'limit', 1);
  select jsonb_object_agg(key, value) into v_filters
  from jsonb_each(p_options - array_remove(p_other_names, 'sources')) where value <> 'null';
  return '{"match": "all", "prefix": true}' || coalesce(v_filters, '{}');
end;
$$;

create or replace function groundwell.whole_number_option(
  p_options jsonb, p_name text, p_default integer, p_most integer, p_setting text default null
)
returns integer
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_value jsonb := p_options -> p_name;
begin
  if v_value is null or v_value = 'null' then
    return least(p_default, p_most);
  elsif v_value::text !~ '^\d+$' then
    perform groundwell.refuse(
      format('%s is %s, which is not a whole number.', p_name, left(v_value::text, 100)),
      format('Give a number from 0 to %s.', p_most));
  elsif v_value::numeric > p_most then
    perform groundwell.refuse(
      format('%s is %s, over the limit of %s.', p_name, left(v_value::text, 100), p_most),
      concat('Give a lower one', ', or raise ' || p_setting || ' in groundwell.collections', '.'));
  end if;
  return v_value::integer;
end;
$$;

-- Checks and returns an option that is a list. p_fault_path matches any item of the wrong shape.
create or replace function groundwell.list_option(
  p_options jsonb, p_name text, p_most integer, p_fault_path jsonpath, p_example text
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_list jsonb := coalesce(nullif(p_options -> p_name, 'null'), '[]');
begin
  if jsonb_typeof(v_list) <> 'array' or v_list @? p_fault_path then
    perform groundwell.refuse(format('Option %s has a value that it cannot take.', p_name),
      format('Give a list such as %s.', p_example));
  elsif jsonb_array_length(v_list) > p_most then
    perform groundwell.refuse(
      format('%s names %s columns, over the limit of %s.',
        p_name, jsonb_array_length(v_list), p_most),
      'Name fewer.');
  end if;
  return v_list;
end;
$$;

create or replace function groundwell.read_page_options(p_query text, p_options jsonb)
returns groundwell.page_options
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  c_not_a_name constant jsonpath := 'strict $[*] ? (@.type() != "string")';
  c_not_a_sort constant jsonpath := 'strict $[*] ? (
    (@.column.type() == "string") is unknown || @.column.type() != "string"
    || exists (@.keyvalue() ? (@.key != "column"
      && !(@.key == "descending" && (@.value.type() == "boolean" || @.value.type() == "null")))))';
  v_collection groundwell.collections := groundwell.collection_named('knowledge');
  v_options groundwell.page_options;
  v_order jsonb;
  v_facets jsonb;
  v_select jsonb;
begin
  v_options.filters := groundwell.row_filters(p_query, p_options,
    '{sources,select,limit,offset,order_by,facets,facet_limit,facet_query}');
  v_options.page_size :=
    groundwell.whole_number_option(p_options, 'limit', 10, v_collection.max_limit, 'max_limit');
  v_options.page_offset :=
    groundwell.whole_number_option(p_options, 'offset', 0, v_collection.max_offset, 'max_offset');
  v_options.facet_limit := groundwell.whole_number_option(p_options, 'facet_limit', 100, 1000);
  v_options.facet_query := p_options ->> 'facet_query';
  if jsonb_typeof(p_options -> 'facet_query') not in ('string', 'null')
    or length(v_options.facet_query) > 1000
  then
    perform groundwell.refuse('Option facet_query has a value that it cannot take.',
      'Give a string of at most 1,000 characters.');
  end if;
  v_order := groundwell.list_option(
    p_options, 'order_by', 5, c_not_a_sort, '[{"column": "price", "descending": true}]');
  v_facets := groundwell.list_option(p_options, 'facets', 20, c_not_a_name, '["kind"]');
  v_select := groundwell.list_option(p_options, 'select', 100, c_not_a_name, '["price"]');
  select
    array(select s ->> 'column' from jsonb_array_elements(v_order) s),
    array(
      select case when s -> 'descending' = 'true' then 'desc' else 'asc' end
      from jsonb_array_elements(v_order) s),
    array(select distinct jsonb_array_elements_text(v_facets)),
    array(select distinct jsonb_array_elements_text(v_select))
  into v_options.sorts, v_options.directions, v_options.facets, v_options.selected;
  -- Choose how many matches to count. A sorted search has no cap, since any match could come first.
  v_options.most_counted := case
    when groundwell.is_blank(p_query) then v_collection.max_counted_rows
    when v_options.sorts = '{}' then v_collection.max_counted_matches end;
  return v_options;
end;
$$;

select groundwell.grant_to_readers(array[
  'groundwell.is_blank', 'groundwell.row_filters', 'groundwell.read_page_options'
]);
