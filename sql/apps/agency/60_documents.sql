-- The contract and its deliverables, as recipes show them. Rows are read through to_jsonb, so a
-- table that the app already had may have more columns, or fewer.

-- A row with camelCase keys, and without its empty columns.
create or replace function groundwell_agency.as_record(p_row jsonb)
returns jsonb
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_object_agg(
    left(key, 1) || substr(replace(initcap(replace(key, '_', ' ')), ' ', ''), 2), value
  )
  from jsonb_each(p_row - 'contract_id' - 'team_only')
  where value <> 'null'
$$;

create or replace function groundwell_agency.contract(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select groundwell_agency.as_record(to_jsonb(c)) from public.contracts as c
  where c.id = p_contract_id
$$;

-- The deliverables of one type; age 1 is the newest. `source` and `sourceId` tell the assembler
-- which document a record holds, so that no passage repeats it.
create or replace function groundwell_agency.deliverables(p_contract_id uuid, p_type text)
returns table (age bigint, document jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select
    row_number() over (order by d.created_at desc, fields -> 'version' desc, fields -> 'id'),
    groundwell_agency.as_record(fields - 'id') || jsonb_build_object(
      'source', 'public.compass_deliverables', 'sourceId', fields ->> 'id'
    )
  from public.compass_deliverables as d, to_jsonb(d) as fields
  where d.contract_id = p_contract_id and d.type::text = p_type;
end
$$;

-- The newest upload of a deliverable's type, which stands in while there is no such deliverable.
-- Its text comes from the index, so any format will do; until it is indexed, this is null.
create or replace function groundwell_agency.latest_upload(
  p_contract_id uuid, p_type text, p_until date default 'infinity'
)
returns jsonb
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  needed constant text[] := '{id,contract_id,path,source_type,created_at}';
begin
  if groundwell_agency.absent_columns('public.compass_uploads', needed) is not null
    or not has_table_privilege('public.compass_uploads', 'select') then
    return null;
  end if;
  return (
    select jsonb_build_object(
      'type', p_type, 'title', u.path, 'content', content, 'createdAt', u.created_at,
      'source', 'public.compass_uploads', 'sourceId', u.id
    )
    from (
      select id::text, path, created_at from public.compass_uploads
      where contract_id = p_contract_id and replace(source_type::text, '-', '_') = p_type
        and created_at::date <= p_until
      order by created_at desc, path desc
      limit 1
    ) as u,
      jsonb_build_object('source', 'public.compass_uploads', 'source_id', u.id) as target,
      public.groundwell_source(
        'knowledge', p_contract_id::text, target, null, null, null, null, null
      ) as reply,
      jsonb_extract_path_text(reply, 'excerpt', 'text') as content
    where content is not null
  );
end
$$;

create or replace function groundwell_agency.latest_deliverable(p_contract_id uuid, p_type text)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select coalesce(
    (select document from groundwell_agency.deliverables(p_contract_id, p_type) where age = 1),
    groundwell_agency.latest_upload(p_contract_id, p_type)
  )
$$;

-- Versions that a later one replaced. They stay searchable, but would mislead a generation.
create or replace function groundwell_agency.superseded(p_contract_id uuid)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select jsonb_agg(reference)
  from (
    select
      jsonb_build_object('source', document -> 'source', 'sourceId', document -> 'sourceId')
        as reference,
      row_number() over (
        partition by kind, lower(document ->> 'channel'), document ->> 'campaignId' order by age
      ) as place
    from unnest(array['roadmap', 'research', 'plan', 'creative_brief']) as kind,
      groundwell_agency.deliverables(p_contract_id, kind)
  ) as versions
  where place > 1
$$;
