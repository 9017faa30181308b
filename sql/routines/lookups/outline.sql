-- What a file imports and defines or, for a document, its sections.

create or replace function groundwell.outline(p_access groundwell.access, p_target jsonb)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_found record := groundwell.look_up(p_access, p_target);
  v_module groundwell.modules;
begin
  if v_found.document_id is null then
    return v_found.reply;
  end if;
  select * into v_module from groundwell.modules where document_id = v_found.document_id;
  if found then
    return v_found.reply || jsonb_build_object(
      'docstring', v_module.docstring,
      'imports', coalesce(v_module.details -> 'imports', '[]'),
      'routes', coalesce(v_module.details -> 'routes', '[]'),
      'variables', coalesce(v_module.details -> 'variables', '{}'),
      'items', (
        select coalesce(jsonb_agg(jsonb_build_object(
          'name', name, 'start_line', line_number, 'end_line', end_line, 'signature', signature,
          'kind', coalesce(details ->> 'kind', entity_type),
          'owner', case when entity_type = 'method' or details ? 'trait'
            then coalesce(details ->> 'parent', '') else '' end,
          'trait', coalesce(details ->> 'trait', ''),
          'summary', groundwell.first_paragraph(docstring, 300),
          'decorators', coalesce(details -> 'decorators', '[]'),
          'exported', coalesce(details -> 'exported', 'true')) order by ordinal), '[]')
        from groundwell.entities
        where document_id = v_found.document_id and entity_type <> 'module'));
  end if;

  return v_found.reply || jsonb_build_object(
    'opening', groundwell.document_start(v_found.document_id, 3000),
    'items', (
      select coalesce(jsonb_agg(to_jsonb(s) order by s.start_line, s.name), '[]')
      from (
        select name, 'section' as kind, min(start_line) as start_line, max(end_line) as end_line
        from (
          -- Number each run of consecutive chunks with the same heading (gaps and islands).
          select l.name, t.start_line, t.end_line,
            t.ordinal - row_number() over (partition by l.name order by t.ordinal) as run
          from groundwell.chunk_texts t, coalesce(t.heading, 'Page ' || t.page) l (name)
          where t.document_id = v_found.document_id and l.name is not null
        ) windows
        group by name, run
      ) s));
end;
$$;

create or replace function public.groundwell_outline(
  p_collection text, p_scope text, p_target jsonb, p_filters jsonb default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.outline(
    groundwell.access_to_target(p_collection, p_scope, p_filters, p_target), p_target
  );
end;

select groundwell.grant_to_readers(array['groundwell.outline', 'public.groundwell_outline']);
