-- Filters on what the index stores of a document. They apply before the page is cut.

-- A glob with each `{a,b}` written out.
create or replace function groundwell.expand_braces(p_glob text)
returns text[]
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
declare
  v_parts text[] := regexp_match(p_glob, '^(.*)\{([^{}]*,[^{}]*)\}(.*)$');
  v_choice text;
  v_globs text[] := '{}';
begin
  if v_parts is null then
    return array[p_glob];
  end if;
  foreach v_choice in array string_to_array(v_parts[2], ',') loop
    v_globs := v_globs || groundwell.expand_braces(v_parts[1] || v_choice || v_parts[3]);
    if cardinality(v_globs) > 200 then
      perform groundwell.refuse('The glob has over 200 combinations.', 'Use fewer braces.');
    end if;
  end loop;
  return v_globs;
end;
$$;

-- Turns a glob into a regular expression. `*` and `?` stay inside a folder, `**` crosses folders,
-- `{a,b}` is a choice, a folder matches all below it, and a leading `!` negates. Brackets are
-- literal, because web frameworks put them in file names.
create or replace function groundwell.glob_pattern(p_glob text)
returns text
language sql immutable strict
set search_path = public, extensions, pg_temp
as $$
  select format(
    case when starts_with(p_glob, '!') then '^(?!(%s)(/|$))' else '^(%s)(/|$)' end,
    string_agg(case when strpos(rtrim(glob, '/'), '/') = 0 then '(.*/)?' else '/?' end || (
      select coalesce(string_agg(case token[1]
        when '**/' then '(.*/)?'
        when '**' then '.*'
        when '*' then '[^/]*'
        when '?' then '[^/]'
        else regexp_replace(token[1], '([.^$+()\[\]{}|\\])', '\\\1', 'g')
      end, '' order by place), '.*')
      from regexp_matches(regexp_replace(glob, '^\.?/|/+$', '', 'g'), '\*\*/|\*\*|.', 'g')
        with ordinality t (token, place)), '|'))
  from unnest(groundwell.expand_braces(regexp_replace(p_glob, '^!', ''))) glob
$$;

create or replace function groundwell.document_filters()
returns text[]
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select '{path,language,entity_type,source_type,date_from,date_to,except_rows}'::text[]
$$;

create or replace function groundwell.has_document_filter(p_filters jsonb)
returns boolean
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return jsonb_strip_nulls(p_filters) ?| groundwell.document_filters();
end;
$$;

create or replace function groundwell.check_filters(p_filters jsonb)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_names constant text[] := groundwell.document_filters()
    || '{scopes,sources,where,prefer_recent,prefix,typos,group_by,min_similarity,match}'
    || '{title_only}';
  v_name text;
  v_value jsonb;
  v_wanted text;
begin
  if jsonb_typeof(p_filters) <> 'object' then
    perform groundwell.refuse(
      'The filters are not a JSON object.', 'Send {"path": "src/**"}, say.');
  end if;
  for v_name, v_value in select * from jsonb_each(p_filters) loop
    if v_name <> all(c_names) then
      perform groundwell.refuse(format('There is no filter %L.', left(v_name, 100)),
        format('Use one of: %s.', array_to_string(c_names, ', ')));
    end if;
    v_wanted := case
      when v_value = 'null' then null
      when v_name in ('prefer_recent', 'prefix', 'typos', 'title_only') then
        case when jsonb_typeof(v_value) <> 'boolean' then 'true or false' end
      when v_name = 'where' then
        case when jsonb_typeof(v_value) <> 'object' then 'an object such as {"stage": "won"}' end
      when v_name = 'group_by' then case when v_value <> '"row"' then '"row"' end
      when v_name = 'match' then
        case when v_value not in ('"any"', '"all"') then '"any" or "all"' end
      when v_name = 'min_similarity' then
        case when v_value not between '-1' and '1' then 'a number from -1 to 1' end
      when v_name = 'except_rows' then
        case when jsonb_typeof(v_value) <> 'object' then '{"public.TABLE": ["KEY"]}' end
      when v_name = 'scopes' then case when v_value <> '"all"' and (
        jsonb_typeof(v_value) <> 'array' or v_value -> 1000 is not null)
        then '"all", or a list of at most 1,000 keys' end
      when v_name = 'sources' then
        case when jsonb_typeof(v_value) <> 'array' then 'a list such as ["public.notes"]' end
      when v_name = 'source_type' and jsonb_typeof(v_value) = 'array' then null
      when jsonb_typeof(v_value) <> 'string' or length(v_value #>> '{}') > 1000
        then 'a string of at most 1,000 characters'
      when v_name like 'date%' and not pg_input_is_valid(v_value #>> '{}', 'timestamptz')
        then 'a date such as 2026-03-31'
      when v_name = 'entity_type'
        and v_value #>> '{}' not in ('module', 'class', 'function', 'method')
        then 'module, class, function or method'
      end;
    if v_wanted is not null then
      perform groundwell.refuse(
        format('Filter %s has a value that it cannot take.', v_name), format('Give %s.', v_wanted));
    end if;
  end loop;
end;
$$;

-- The documents that pass the filters, among p_document_ids or, if that is null, in p_scope_ids.
create or replace function groundwell.filter_documents(
  p_document_ids bigint[], p_filters jsonb, p_scope_ids integer[] default null
)
returns bigint[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set timezone = 'UTC'
as $$
declare
  v_filters jsonb := jsonb_strip_nulls(p_filters);
  v_path text := groundwell.glob_pattern(v_filters ->> 'path');
  v_from timestamptz := v_filters ->> 'date_from';
  -- A date without a time includes its whole day.
  v_to timestamptz := (v_filters ->> 'date_to')::timestamptz + case
    when v_filters ->> 'date_to' like '%:%' then interval '0'
    else interval '1 day -1 microsecond' end;
  v_language text := lower(v_filters ->> 'language');
  v_source_types jsonb := v_filters -> 'source_type';
  v_entity_type text := v_filters ->> 'entity_type';
  v_except bigint[];
begin
  if groundwell.has_document_filter(v_filters) is not true then
    return p_document_ids;
  end if;
  v_except := array(
    select d.id
    from groundwell.watches w,
      jsonb_path_query(v_filters -> 'except_rows' -> groundwell.table_name(w.source), '$[*]') k,
      lateral (
        select id from groundwell.documents
        where watch_id = w.id and source_key = k #>> '{}' offset 0) d);
  return array(
    select d.id from (
      select * from groundwell.documents where id = any(p_document_ids)
      union all
      select * from groundwell.documents
      where p_document_ids is null and scope_id = any(p_scope_ids)
    ) d
    where d.id <> all(v_except)
      and (v_path is null or d.title ~ v_path)
      and (v_from is null or d.document_date >= v_from)
      and (v_to is null or d.document_date <= v_to)
      and (v_language is null or d.language = v_language)
      and (v_source_types is null or v_source_types ? d.source_type)
      and (v_entity_type is null or exists (
        select from groundwell.entity_batches b
        where b.document_id = d.id and v_entity_type = any(b.entity_types) offset 0)));
end;
$$;
