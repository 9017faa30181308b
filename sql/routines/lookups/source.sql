-- A document's text, by lines or by the name of a definition.

-- Whether p_name names the entity by its folder, as in Go's `date.Parse`, or by its namespace.
create or replace function groundwell.is_named_in_package(p_entity groundwell.entities, p_name text)
returns boolean
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return p_entity.entity_type <> 'module' and exists (
    select from groundwell.documents d join groundwell.modules m on m.document_id = d.id,
      jsonb_array_elements_text(coalesce(m.details -> 'namespaces', '[]')
        || to_jsonb(translate(regexp_replace(d.title, '/?[^/]*$', ''), '/', '.'))) package
    where d.id = p_entity.document_id and '.' || p_name = right(
      concat_ws('.', '', package, p_entity.details ->> 'parent', p_entity.name), length(p_name) + 1));
end;
$$;

-- The definitions whose qualified name is p_name or ends with it, with overloads merged into one
-- range of lines. Only the best kind of match is returned: a full name before a suffix, a
-- definition before a module, and a type before its constructor. Top-level variables have no index,
-- so they are scanned only if nothing else matches.
create or replace function groundwell.definitions_named(
  p_document_ids bigint[], p_scope_ids integer[], p_name text
)
returns table (document_id bigint, qualified_name text, start_line integer, end_line integer)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_parts text[] := string_to_array(p_name, '.');
  -- Try every dotted suffix as the entity's own name, since a name such as `cart.test` can hold
  -- dots.
  v_names text[] := array(
    select array_to_string(v_parts[i:], '.') from generate_subscripts(v_parts, 1) i);
begin
  return query
  select document_id, qualified_name, min(coalesce((details -> 'firstLine')::integer, line_number)),
    max(end_line)
  from (
    select e.*, rank() over (
      order by e.qualified_name = p_name and e.name <> p_name desc,
        e.entity_type = 'module', e.details ->> 'kind' is not distinct from 'constructor',
        right('.' || e.qualified_name, length(p_name) + 1) <> '.' || p_name
    ) as place
    from unnest(v_names) n, groundwell.entities_named(p_scope_ids, n) e
    where case when (e.document_id in (select unnest(p_document_ids))) is true then
      right('.' || e.qualified_name, length(p_name) + 1) = '.' || p_name
      or groundwell.is_named_in_package(e, p_name) end
  ) named
  where place = 1 group by document_id, qualified_name;
  if found then
    return;
  end if;

  return query
  select e.document_id, e.qualified_name || '.' || v.name,
    (e.details -> 'variables' -> v.name)::integer,
    coalesce(e.details -> 'variableEnds' -> v.name, e.details -> 'variables' -> v.name)::integer
  from groundwell.modules e, split_part(p_name, '.', -1) v (name)
  where e.document_id = any(p_document_ids) and e.details -> 'variables' ? v.name
    and right('.' || e.qualified_name || '.' || v.name, length(p_name) + 1) = '.' || p_name;
end;
$$;

-- The consecutive chunks that cover the requested lines, stopping after about p_length characters.
create or replace function groundwell.excerpt(
  p_document_id bigint, p_start integer, p_start_line integer, p_end_line integer, p_length bigint
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    with wanted as materialized (
      select c.ordinal, c.start_offset, c.end_offset, t.start_line, t.page
      from groundwell.chunks c join groundwell.chunk_texts t using (document_id, ordinal)
      where c.document_id = p_document_id and c.end_offset > coalesce(p_start, 0)
        and t.end_line >= coalesce(p_start_line, 1)
        and (p_end_line is null or t.start_line <= p_end_line)
    )
    select jsonb_build_object(
      'start', min(w.start_offset), 'start_line', min(w.start_line),
      'text', string_agg(t.content, '' order by w.ordinal),
      'pages', array(
        select jsonb_build_array(page, min(start_offset)) from wanted
        where page is not null group by page order by min(start_offset)))
    from wanted w
    join groundwell.chunk_texts t on t.document_id = p_document_id and t.ordinal = w.ordinal
    where p_length is null or w.start_offset - (select min(end_offset) from wanted) <= p_length
    having count(*) > 0);
end;
$$;

create or replace function groundwell.source(
  p_access groundwell.access, p_target jsonb, p_name text, p_start integer, p_start_line integer,
  p_end_line integer, p_length bigint
)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_found record;
  v_named record;
  v_within bigint[] := p_access.document_ids;
  v_names jsonb := '{}';
begin
  if length(p_name) > 4000 then
    perform groundwell.refuse('The name has over 4,000 characters.', 'Give one name.');
  end if;
  if p_name is null or jsonb_strip_nulls(p_target) ?| '{path,source_id}' then
    v_found := groundwell.look_up(p_access, p_target);
    if v_found.document_id is null then
      return v_found.reply;
    end if;
    v_within := array[v_found.document_id];
  end if;

  if p_name is not null then
    select count(*) as total, min(n.start_line) as start_line, min(n.end_line) as end_line,
      jsonb_build_object(
        'source_id', min(d.source_key), 'source', min(groundwell.table_name(w.source))) as target,
      to_jsonb((array_agg(jsonb_build_object(
        'qualified_name', n.qualified_name, 'path', d.title, 'start_line', n.start_line,
        'end_line', n.end_line
      ) order by d.file_role <> 'source', d.title, n.start_line))[:20]) as listed
    into v_named
    from groundwell.definitions_named(v_within, p_access.scope_ids, p_name) n
    join groundwell.documents d on d.id = n.document_id
    join groundwell.watches w on w.id = d.watch_id;
    v_names := jsonb_build_object(
      'definition_count', v_named.total, 'definitions', coalesce(v_named.listed, '[]'));
    if v_named.total <> 1 then
      return v_names || jsonb_build_object(
        'freshness', groundwell.freshness(p_access),
        'near_names', case when v_named.total = 0 then array(
          select e.qualified_name
          from groundwell.rank_entities(p_access, p_name, 5) with ordinality r,
            groundwell.entity_at(r.document_id, r.ordinal) e
          order by r.ordinality
        ) else '{}' end);
    end if;
    v_found := groundwell.look_up(p_access, v_named.target);
    p_start_line := greatest(p_start_line, v_named.start_line);
    p_end_line := least(p_end_line, v_named.end_line);
  end if;
  return v_found.reply || v_names || jsonb_build_object(
    'excerpt',
    groundwell.excerpt(v_found.document_id, p_start, p_start_line, p_end_line, p_length));
end;
$$;

create or replace function public.groundwell_source(
  p_collection text, p_scope text, p_target jsonb, p_name text, p_start integer,
  p_start_line integer, p_end_line integer, p_length bigint, p_filters jsonb default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.source(
    groundwell.access_to_target(p_collection, p_scope, p_filters, p_target),
    p_target, p_name, p_start, p_start_line, p_end_line, p_length
  );
end;

select groundwell.grant_to_readers(array['groundwell.source', 'public.groundwell_source']);
