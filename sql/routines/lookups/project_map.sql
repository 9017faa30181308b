-- Reads what the blueprint needs: the caller's files, their definitions, imports and uses, and the
-- project's READMEs and manifests.

-- The names in backticks in p_text that the code no longer has. A name exists if it is defined or
-- used anywhere, or appears in a string or an unparsed file. `Class.member` is reported if the
-- class lacks that member and has no base class.
create or replace function groundwell.unknown_names(p_access groundwell.access, p_text text)
returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_spans text := (select string_agg(m[1], ' ') from regexp_matches(p_text, '`([^`\n]+)`', 'g') m);
  v_source_ids bigint[] := array(
    select id from groundwell.documents
    where id = any(p_access.document_ids) and file_role in ('source', 'config', 'generated')
      and language is distinct from 'gettext');
  v_unknown text[];
begin
  v_unknown := array(
    select m[1] from regexp_matches(v_spans, '\m\w{1,100}\M', 'g') m
    except
    select name from groundwell.entities where document_id = any(p_access.document_ids)
    except
    select unnest(used_names) from groundwell.entities where document_id = any(v_source_ids));
  if v_unknown <> '{}' then
    v_unknown := array(
      select unnest(v_unknown)
      except
      select m[1]
      from unnest(v_source_ids) d (id),
        lateral (
          select case when exists (select from groundwell.modules where document_id = d.id)
            then '["''`]' else '\m' end || '(' || array_to_string(v_unknown[:500], '|') || ')\M'
          offset 0) p (pattern),
        groundwell.chunk_texts t, regexp_matches(t.content, p.pattern, 'g') m
      where t.document_id = d.id
      -- Only 500 names fit in the pattern, so treat any further ones as known.
      except
      select unnest(v_unknown[501:]));
  end if;

  return v_unknown || array(
    select pair.owner || '.' || pair.member
    from (
      select distinct parts[i] as owner, parts[i + 1] as member
      from regexp_matches(v_spans, '\w+(?:\.\w+)+', 'g') m, string_to_array(m[1], '.') parts,
        generate_series(1, cardinality(parts) - 1) i
    ) pair, groundwell.entities_named(p_access.scope_ids, pair.owner) class
    where class.name = pair.owner and class.document_id = any(p_access.document_ids)
    group by pair.owner, pair.member
    having bool_or(class.entity_type = 'class') and not bool_or(
      class.details ? 'bases' or exists (
        select from groundwell.entities e
        where e.document_id = class.document_id
          and (e.ordinal = class.ordinal
            or split_part(e.details ->> 'parent', '.', -1) = class.name)
          and (e.name = pair.member or pair.member = any(e.used_names)))));
end;
$$;

-- A source file's outer definitions, and the inner ones that may be entry points.
create or replace function groundwell.map_definitions(p_document_ids bigint[])
returns table (document_id bigint, ordinal integer, name text, is_outer boolean, definition json)
language plpgsql stable rows 1000
set search_path = public, extensions, pg_temp
set jit = off
as $$
begin
  return query
  select e.document_id, e.ordinal, e.name, o.is_outer, json_strip_nulls(json_build_object(
    'name', e.name, 'kind', coalesce(e.details ->> 'kind', e.entity_type),
    'line', e.line_number, 'lines', e.end_line - e.line_number + 1,
    'is_outer', nullif(o.is_outer, true), 'parent', e.details -> 'parent',
    'exported', nullif(e.details -> 'exported', 'true'),
    'summary', nullif(split_part(left(e.docstring, 180), E'\n\n', 1), ''),
    'decorators', e.details -> 'decorators', 'bases', e.details -> 'bases',
    'fields', case when e.details ? 'fields' then array(
      select left(field, 110) from jsonb_array_elements_text(e.details -> 'fields') field) end))
  from groundwell.documents d
  join groundwell.entities e on e.document_id = d.id,
    -- Outside Python and JavaScript, an exported definition with a parent still counts as
    -- top-level, since the parent may be a namespace or a schema.
    lateral (select e.entity_type <> 'method' and (not e.details ? 'parent' or (
      d.language not in ('python', 'javascript', 'typescript') and e.details @> '{"exported": true}'
    )) as is_outer) o
  where d.id = any(p_document_ids) and e.entity_type <> 'module'
    and (o.is_outer or e.name in ('main', 'Main')
      or e.details ->> 'decorators' !~* '^\["@\w*(property|method|override)"\]$');
end;
$$;

create or replace function groundwell.map_modules(p_document_ids bigint[])
returns json
language plpgsql stable
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
begin
  return (
    with modules as materialized (
      select e.document_id, d.title, d.source_key, e.docstring, e.details
      from groundwell.documents d join groundwell.modules e on e.document_id = d.id
      where d.id = any(p_document_ids)
    ),
    definitions as materialized (select * from groundwell.map_definitions(p_document_ids)),
    -- Keep only the used names that some file defines, since no other can link two files.
    uses as materialized (
      select document_id, json_agg(name) as names
      from (
        select distinct e.document_id, u.name
        from groundwell.entities e, unnest(e.used_names) u (name)
        where e.document_id = any(p_document_ids) and (u.name in (
          select name from definitions where is_outer
          union all
          select jsonb_object_keys(details -> 'variables') from modules)) is true
      ) used
      group by document_id
    ),
    -- List each type's methods, without trait methods such as `fmt`, which most types have.
    methods as materialized (
      select document_id, json_agg(json_build_array(
        details -> 'parent', name, end_line - line_number + 1, details -> 'exported'
      ) order by ordinal) as list
      from groundwell.entities
      where document_id = any(p_document_ids) and details ->> 'kind' = 'method'
        and details ? 'parent' and not details ? 'trait'
        and name !~ '^(_|constructor$|initialize$)'
      group by document_id
    ),
    defined as materialized (
      select document_id, json_agg(definition order by ordinal) as list
      from definitions group by document_id
    )
    select coalesce(json_agg(json_build_object(
      'path', m.title, 'docstring', groundwell.first_paragraph(m.docstring, 400),
      'imports', coalesce(m.details -> 'imports', '[]'),
      'namespaces', coalesce(m.details -> 'namespaces', '[]'),
      'routes', coalesce(m.details -> 'routes', '[]'),
      'mounts', coalesce(m.details -> 'mounts', '[]'),
      'schema_changes', coalesce(m.details -> 'schemaChanges', '[]'),
      'variables', array(select jsonb_object_keys(m.details -> 'variables')),
      'definitions', coalesce(d.list, '[]'), 'methods', coalesce(f.list, '[]'),
      'uses', coalesce(u.names, '[]')
    ) order by m.title collate "C", m.source_key), '[]')
    -- Use full joins, which are never planned as nested loops. With a new project's missing
    -- statistics, a nested loop would be quadratic.
    from modules m
    full join defined d using (document_id)
    full join methods f using (document_id)
    full join uses u using (document_id));
end;
$$;

create or replace function groundwell.is_manifest(p_path text)
returns boolean
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select split_part(p_path, '/', -1) ~*
    '^((package|[jt]sconfig[\w.]*)\.json|(pyproject|cargo)\.toml|go\.mod|.+\.csproj)$'
$$;

-- Returns json and not jsonb, which is cheaper for a large value that is only passed on.
create or replace function groundwell.project_map(p_access groundwell.access)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set jit = off
as $$
declare
  v_notes record;
begin
  select d.title, groundwell.line_count(d.id) as lines, groundwell.document_start(d.id, 200000) as text
  into v_notes
  from (
    select id, title from groundwell.documents
    where id = any(p_access.document_ids) and file_role not in ('test', 'vendored')
      and title ~* '(^|/)architecture\.md$'
    order by cardinality(string_to_array(title, '/')), title collate "C", source_key limit 1
  ) d;
  return json_build_object(
    'freshness', groundwell.freshness(p_access),
    'files', array(
      select json_build_array(v.path, v.state, d.file_role, d.language,
        case when d.file_role = 'source' then coalesce(groundwell.line_count(d.id), 0) else 0 end)
      from groundwell.visible_documents(p_access) v left join groundwell.documents d using (id)
      order by v.path collate "C", v.source_id),
    'modules', groundwell.map_modules(array(
      select id from groundwell.documents
      where id = any(p_access.document_ids) and file_role = 'source')),
    'texts', (
      select coalesce(json_object_agg(
        title, groundwell.document_start(id, case when title ~* 'readme[^/]*$' then 4000 else 30000 end)
        order by title collate "C", source_key), '{}')
      from groundwell.documents
      where id = any(p_access.document_ids) and file_role in ('source', 'docs', 'config')
        and (groundwell.is_manifest(title) or split_part(title, '/', -1) ~* '^readme(\.\w+)?$')),
    'notes', case when v_notes.title is not null then json_build_object(
      'path', v_notes.title, 'lines', v_notes.lines, 'text', v_notes.text,
      'unknown_names', groundwell.unknown_names(p_access, v_notes.text)) end);
end;
$$;

create or replace function public.groundwell_project_map(p_project_id text)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.project_map(groundwell.access_to('code', p_project_id, true));
end;

select groundwell.grant_to_readers(array[
  'groundwell.project_map', 'public.groundwell_project_map'
]);
