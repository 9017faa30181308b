-- Search filters. They narrow the documents before ranking, so a filtered page is still full.

-- `*` and `?` stay inside a folder, `**` crosses folders, `{a,b}` is a choice, and a folder
-- stands for all below it. Brackets are literal, because web frameworks put them in file names.
create or replace function groundwell.glob_pattern(p_glob text)
returns text
language sql immutable strict
set search_path = public, extensions, pg_temp
as $$
  select case when strpos(rtrim(p_glob, '/'), '/') = 0 then '(^|/)' else '^/?' end
    || coalesce(string_agg(case
      when token[1] = '**/' then '(.*/)?'
      when token[1] = '**' then '.*'
      when token[1] = '*' then '[^/]*'
      when token[1] = '?' then '[^/]'
      when token[1] like '{%,%}' then '(' || replace(replace(regexp_replace(
        btrim(token[1], '{}'), '([.^$+?()\[\]|\\])', '\\\1', 'g'), ',', '|'), '*', '[^/]*') || ')'
      else regexp_replace(token[1], '([.^$+()\[\]{}|\\])', '\\\1', 'g')
    end, '' order by place), '.*') || '(/|$)'
  from regexp_matches(
    regexp_replace(p_glob, '^\.?/|/+$', '', 'g'), '\*\*/|\*\*|\{[^{}]*,[^{}]*\}|.', 'g'
  ) with ordinality t (token, place)
$$;

create or replace function groundwell.check_filters(p_filters jsonb)
returns void
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_name text;
  v_value jsonb;
  v_wanted text;
begin
  if jsonb_typeof(p_filters) <> 'object' then
    perform groundwell.refuse('The filters are not a JSON object.', 'Send {"path": "src/**"}, say.');
  end if;
  for v_name, v_value in select * from jsonb_each(p_filters) loop
    if v_name not in (
      'path', 'language', 'entity_type', 'source_type', 'date_from', 'date_to', 'prefer_recent',
      'except_rows'
    ) then
      perform groundwell.refuse(format('There is no filter %L.', left(v_name, 100)),
        'Use path, language, entity_type, source_type, date_from, date_to or prefer_recent.');
    end if;
    v_wanted := case
      when v_value = 'null' then null
      when v_name = 'prefer_recent' then
        case when jsonb_typeof(v_value) <> 'boolean' then 'true or false' end
      when v_name = 'except_rows' then
        case when jsonb_typeof(v_value) <> 'object' then '{"public.TABLE": ["KEY"]}' end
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

create or replace function groundwell.narrow(p_access groundwell.access, p_filters jsonb)
returns groundwell.access
language plpgsql stable
set search_path = public, extensions, pg_temp
set timezone = 'UTC'
as $$
declare
  v_filters jsonb := jsonb_strip_nulls(p_filters) - 'prefer_recent';
  v_path text := groundwell.glob_pattern(v_filters ->> 'path');
  v_from timestamptz := v_filters ->> 'date_from';
  -- A date without a time includes its whole day.
  v_to timestamptz := (v_filters ->> 'date_to')::timestamptz + case
    when v_filters ->> 'date_to' like '%:%' then interval '0'
    else interval '1 day -1 microsecond' end;
  v_except bigint[];
begin
  if v_filters = '{}' then
    return p_access;
  end if;
  v_except := array(
    select d.id
    from groundwell.watches w,
      jsonb_path_query(v_filters -> 'except_rows' -> groundwell.table_name(w.source), '$[*]') k,
      groundwell.documents d
    where d.watch_id = w.id and d.source_key = k #>> '{}');
  select coalesce(array_agg(d.id), '{}'), coalesce(sum(d.chunk_count), 0)
  into p_access.document_ids, p_access.chunk_count
  from groundwell.documents d
  where d.id = any(p_access.document_ids) and d.id <> all(v_except)
    and (v_path is null or d.title ~ v_path)
    and (v_from is null or d.document_date >= v_from)
    and (v_to is null or d.document_date <= v_to)
    and (not v_filters ? 'language' or d.language = lower(v_filters ->> 'language'))
    and (not v_filters ? 'source_type' or v_filters -> 'source_type' ? d.source_type)
    and (not v_filters ? 'entity_type' or exists (
      select from groundwell.entity_batches b
      where b.document_id = d.id and v_filters ->> 'entity_type' = any(b.entity_types) offset 0));
  return p_access;
end;
$$;
