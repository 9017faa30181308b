-- The lines that hold a name as a whole word. The text is searched, not the parser's list of names,
-- so that a use in a template, a string or a file with no grammar is not missed.

create or replace function groundwell.word_pattern(p_name text)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select case when p_name ~ '^\w' then '\m' else '' end
    || regexp_replace(p_name, '([.^$*+?()\[\]{}|\\])', '\\\1', 'g')
    || case when p_name ~ '\w$' then '\M' else '' end
$$;

create or replace function groundwell.lines_holding(p_document_ids bigint[], p_names text[])
returns table (name text, document_id bigint, line integer, content text)
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_patterns text[] := array(select groundwell.word_pattern(n) from unnest(p_names) n);
begin
  return query
  -- Keep one row for each line, since a very long line lies in several chunks.
  select distinct on (1, 2, 3) n.name, t.document_id, (t.start_line + l.place - 1)::integer, l.content
  from groundwell.chunk_texts t,
    lateral (
      select * from unnest(p_names, v_patterns) n (name, pattern)
      where strpos(t.content, n.name) > 0 offset 0) n,
    string_to_table(groundwell.with_line_feeds(t.content), E'\n') with ordinality l (content, place)
  where t.document_id = any(p_document_ids) and p_names <> '{}'
    and case when strpos(l.content, n.name) > 0 then l.content collate pg_c_utf8 ~ n.pattern end
  order by 1, 2, 3, t.ordinal;
end;
$$;

-- At most p_length characters of a line, with the name among them.
create or replace function groundwell.line_around(p_line text, p_name text, p_length integer)
returns text
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select concat(
    case when first > 1 then '…' end, substr(line, first, p_length),
    case when first + p_length <= length(line) then '…' end)
  from btrim(p_line, E' \t\ufeff') line,
    greatest(1, least(strpos(line, p_name) - p_length / 3, length(line) - p_length + 1)) first
$$;

-- Lists a name's definitions and its uses separately. Source files come before tests and copies,
-- and files that use the name in code come before those that only mention it.
create or replace function groundwell.references_to(
  p_access groundwell.access, p_name text, p_path text, p_offset integer, p_limit integer
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
declare
  v_filters jsonb := jsonb_build_object('path', p_path);
  v_document_ids bigint[];
begin
  if (length(p_name) between 1 and 200) is not true then
    perform groundwell.refuse('The name must have 1 to 200 characters.', 'Give one identifier.');
  end if;
  perform groundwell.check_limit('p_limit', p_limit, 5000);
  perform groundwell.check_filters(v_filters);
  v_document_ids := groundwell.filter_documents(p_access.document_ids, v_filters);
  return (
    with lines as materialized (select * from groundwell.lines_holding(v_document_ids, array[p_name])),
    files as materialized (
      select d.id, d.title, row_number() over (
        order by array_position('{source,config,test,docs,generated,vendored}', d.file_role),
          not exists (
            select from groundwell.entities e
            where e.document_id = d.id and p_name = any(e.used_names) offset 0),
          d.title collate "C", d.source_key) as place
      from groundwell.documents d where d.id in (select document_id from lines)
    ),
    marked as (
      select l.*, f.title, f.place as file_place, (l.document_id, l.line) in (
        select e.document_id, e.line_number
        from groundwell.entities_named(p_access.scope_ids, p_name) e
        where e.name = p_name and e.entity_type <> 'module'
        union all
        select e.document_id, (e.details -> 'variables' -> p_name)::integer
        from files v join groundwell.modules e on e.document_id = v.id
        where e.details -> 'variables' ? p_name) as is_definition
      from lines l join files f on f.id = l.document_id
    ),
    places as materialized (
      select *, row_number() over (partition by is_definition order by file_place, line) as place
      from marked
    ),
    listed as materialized (
      select p.is_definition, p.place, jsonb_build_object(
        'path', p.title, 'line', p.line, 'text', groundwell.line_around(p.content, p_name, 160),
        'within', (
          select concat_ws('.', e.details ->> 'parent', e.name)
          from groundwell.entities_on_lines(p.document_id, p.line, p.line) e
          where e.entity_type <> 'module' order by e.ordinal desc limit 1)) as item
      from places p
      where p.place - case when p.is_definition then 0 else p_offset end between 1 and p_limit
    )
    select jsonb_build_object(
      'freshness', groundwell.freshness(p_access),
      'unsearched', groundwell.unsearched_files(p_access, p_path, false),
      'definition_count', count(*) filter (where is_definition),
      'use_count', count(*) filter (where not is_definition),
      'file_count', (select count(*) from files),
      'definitions', array(select item from listed where is_definition order by place),
      'uses', array(select item from listed where not is_definition order by place),
      'busiest_files', array(
        select jsonb_build_array(title, count(*)) from places
        group by title order by count(*) desc, title collate "C" limit 3))
    from places);
end;
$$;

create or replace function public.groundwell_references(
  p_collection text, p_scope text, p_name text, p_path text, p_offset integer, p_limit integer
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.references_to(
    groundwell.access_to(p_collection, p_scope), p_name, p_path, p_offset, p_limit
  );
end;

select groundwell.grant_to_readers(array[
  'groundwell.references_to', 'public.groundwell_references'
]);
