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

create or replace function groundwell_agency.latest_deliverable(p_contract_id uuid, p_type text)
returns jsonb
language sql stable
set search_path = public, extensions, pg_temp
as $$
  select document from groundwell_agency.deliverables(p_contract_id, p_type) where age = 1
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
