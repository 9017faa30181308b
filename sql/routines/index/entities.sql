-- Entities are stored in compressed batches. These open only the batches that a reader needs.

create or replace view groundwell.entities as
select
  e.*, -- noqa: AM04
  b.document_id
from groundwell.entity_batches as b
cross join unnest(b.entities) as e;

-- A file's first entity is its module, which has a batch to itself.
create or replace view groundwell.modules as
select
  e.*, -- noqa: AM04
  b.document_id
from groundwell.entity_batches as b
cross join unnest(b.entities) as e
where b.first_ordinal = 0;

-- The index key of an entity's name. It includes the scope's id, so that a look-up never reads
-- another tenant's entries.
create or replace function groundwell.name_key(p_scope_id integer, p_name text)
returns bigint
language plpgsql immutable strict
set search_path = public, extensions, pg_temp
as $$
begin
  return (p_scope_id::bigint << 32) + (hashtext(lower(p_name collate pg_c_utf8)) & 2147483647);
end;
$$;

create or replace function groundwell.add_entities(
  p_document groundwell.documents, p_entities jsonb
)
returns void
language plpgsql volatile
set search_path = public, extensions, pg_temp
as $$
begin
  insert into groundwell.entity_batches
  select p_document.id, min(ordinal), min(line_number), max(greatest(line_number, end_line)),
    array_agg(distinct entity_type),
    array_agg(groundwell.name_key(p_document.scope_id, name) order by ordinal),
    array_agg(row(e.*)::groundwell.entity order by ordinal)
  from jsonb_to_recordset(p_entities) e (
    ordinal integer, line_number integer, end_line integer, entity_type text, name text,
    qualified_name text, signature text, docstring text, keywords text[], "references" text[],
    details jsonb)
  group by (ordinal + 31) / 32
  on conflict do nothing;
end;
$$;

-- The entities with this name, ignoring case, in every document of the scopes. The caller must drop
-- those of hidden documents. With p_unless_common, a name in over 100 batches gives none.
create or replace function groundwell.entities_named(
  p_scope_ids integer[], p_name text, p_unless_common boolean default false
)
returns setof groundwell.entities
language plpgsql stable rows 5
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
-- A GIN index can only be read by a bitmap scan.
set enable_bitmapscan = on
set jit = off
as $$
declare
  v_keys bigint[] := array(select groundwell.name_key(id, p_name) from unnest(p_scope_ids) id);
begin
  if p_unless_common and exists (
    select from groundwell.entity_batches
    where name_keys && v_keys and entity_types <> '{module}' offset 100)
  then
    return;
  end if;
  return query
  select e.*, b.document_id
  from groundwell.entity_batches b, unnest(v_keys) key,
    unnest(array_positions(b.name_keys, key)) place, unnest(b.entities[place:place]) e
  where b.name_keys && v_keys
    and lower(e.name collate pg_c_utf8) = lower(p_name collate pg_c_utf8);
end;
$$;

create or replace function groundwell.entities_on_lines(
  p_document_id bigint, p_first_line integer, p_last_line integer
)
returns setof groundwell.entity
language plpgsql stable rows 2
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select e.* from groundwell.entity_batches b, unnest(b.entities) e
  where b.document_id = p_document_id
    and b.first_line <= p_last_line and b.last_line >= p_first_line
    and e.line_number <= p_last_line and e.end_line >= p_first_line;
end;
$$;

create or replace function groundwell.entity_at(p_document_id bigint, p_ordinal integer)
returns groundwell.entity
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select entities[p_ordinal - first_ordinal + 1] from groundwell.entity_batches
    where document_id = p_document_id and first_ordinal <= p_ordinal
    order by first_ordinal desc limit 1);
end;
$$;
