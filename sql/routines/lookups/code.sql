-- Serves references and call traces: first a project's list of files, then their text in batches.

create or replace function groundwell.code_layout(p_access groundwell.access)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set jit = off
as $$
begin
  return (
    with files as materialized (
      select id, title, language from groundwell.documents where id = any(p_access.document_ids)
    ),
    modules as (
      select id, title, 'lax $[*] ? (@.is_global == true)'::jsonpath as wanted_imports
      from files where language in ('csharp', 'java', 'kotlin', 'php')
      union all
      -- If the root is a Python package, add a sample of files. Their imports reveal the package's
      -- name.
      (select id, title, 'lax $[*]' from files
        where language = 'python' and exists (select from files where title = '__init__.py')
        order by md5(title) limit 100)
    )
    select json_build_object(
      'freshness', groundwell.freshness(p_access),
      'unsearched', groundwell.unsearched_files(p_access, null, false),
      'files', array(select json_build_array(title, language) from files order by title collate "C"),
      'modules', array(
        select json_build_object(
          'path', m.title, 'namespaces', coalesce(e.details -> 'namespaces', '[]'),
          'imports', jsonb_path_query_array(coalesce(e.details -> 'imports', '[]'), wanted_imports))
        from modules m,
          lateral (select details from groundwell.modules where document_id = m.id offset 0) e
        order by m.title collate "C"),
      'texts', (
        select coalesce(json_object_agg(
          title, groundwell.document_start(id, 30000) order by title collate "C"), '{}')
        from files where groundwell.is_manifest(title))));
end;
$$;

create or replace function groundwell.parsed_file(p_document groundwell.documents)
returns json
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select json_build_object(
      'path', p_document.title, 'language', p_document.language, 'role', p_document.file_role,
      'module', m.qualified_name,
      'text', (
        select string_agg(content, '' order by ordinal)
        from groundwell.chunk_texts where document_id = p_document.id),
      'imports', coalesce(m.details -> 'imports', '[]'),
      'namespaces', coalesce(m.details -> 'namespaces', '[]'),
      'variables', coalesce(m.details -> 'variables', '{}'),
      'entities', array(
        select json_build_array(
          name, coalesce(details ->> 'parent', ''), entity_type, line_number, end_line,
          coalesce(details ->> 'kind', ''), signature, coalesce(details ->> 'trait', ''),
          coalesce(details -> 'decorators', '[]'), coalesce(details -> 'bases', '[]'),
          coalesce(details -> 'fields', '[]'))
        from groundwell.entities
        where document_id = p_document.id and entity_type <> 'module'
        order by line_number, ordinal))
    from groundwell.modules m where m.document_id = p_document.id);
end;
$$;

-- For each name, the parsed files that define it, and the lines of any file that hold it.
create or replace function groundwell.places_by_name(
  p_access groundwell.access, p_defining text[], p_holding text[]
)
returns table (is_definition boolean, name text, places json)
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
#variable_conflict use_column
begin
  return query
  with found as (
    select n.name, e.document_id, null::integer[] as lines
    from unnest(p_defining) n (name), groundwell.entities_named(p_access.scope_ids, n.name) e
    where e.name = n.name and e.entity_type <> 'module'
      and (e.document_id in (select unnest(p_access.document_ids))) is true
    union
    select v.name, m.document_id, null
    from groundwell.modules m, jsonb_object_keys(m.details -> 'variables') v (name)
    where p_defining <> '{}' and m.document_id = any(p_access.document_ids)
      and m.details -> 'variables' ?| p_defining and v.name = any(p_defining)
    union
    select l.name, l.document_id, array_agg(l.line order by l.line)
    from groundwell.lines_holding(p_access.document_ids, p_holding) l group by 1, 2
  )
  select f.lines is null, f.name, json_agg(
    case when f.lines is null then to_json(d.title) else json_build_array(d.title, f.lines) end
    order by array_position('{source,config,test,docs,generated,vendored}', d.file_role),
      d.title collate "C")
  from found f join groundwell.documents d on d.id = f.document_id
  group by 1, 2;
end;
$$;

-- Returns files in the order of p_paths until their sizes reach p_length, and lists the rest as
-- deferred. Also finds where the names in p_defining and p_holding occur.
create or replace function groundwell.code(
  p_access groundwell.access, p_paths text[], p_length integer, p_defining text[], p_holding text[]
)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
begin
  return (
    with wanted as materialized (
      select d.id, d.title, sum(size) over (order by p.place, d.id) - size < p_length as fits
      from unnest(p_paths) with ordinality p (path, place)
      join groundwell.documents d on d.title = p.path and d.id = any(p_access.document_ids),
        lateral (
          select end_offset as size from groundwell.chunks
          where document_id = d.id order by ordinal desc limit 1) c
    ),
    parsed as materialized (
      select groundwell.parsed_file(d) as file
      from wanted w join groundwell.documents d using (id) where w.fits
    )
    select json_build_object(
      'files', array(select file from parsed where file is not null),
      'deferred', array(select title from wanted where not fits),
      'defining', coalesce(json_object_agg(name, places) filter (where is_definition), '{}'),
      'holding', coalesce(json_object_agg(name, places) filter (where not is_definition), '{}'))
    from groundwell.places_by_name(p_access, p_defining, p_holding));
end;
$$;

create or replace function public.groundwell_code_layout(p_project_id text)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.code_layout(groundwell.access_to('code', p_project_id));
end;

create or replace function public.groundwell_code(
  p_project_id text, p_paths text[], p_length integer, p_defining text[], p_holding text[]
)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.code(
    groundwell.access_to('code', p_project_id), p_paths, p_length, p_defining, p_holding
  );
end;

select groundwell.grant_to_readers(array[
  'groundwell.code_layout', 'public.groundwell_code_layout',
  'groundwell.code', 'public.groundwell_code'
]);
