-- The last step of a search: what a hit shows.

-- A chunk's public id, which stays the same while its row keeps its key. It is not made from the
-- document's id, whose gaps would reveal how many hidden rows were indexed in between.
create or replace function groundwell.chunk_id(
  p_watch_id integer, p_source_key text, p_ordinal integer
)
returns uuid
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return md5(concat_ws(':', p_watch_id, p_ordinal, p_source_key))::uuid;
end;
$$;

-- The chunks with their text, in the given order, which `place` counts.
create or replace function groundwell.describe_chunks(
  p_chunks groundwell.ranked_chunk[], p_search groundwell.search
)
returns table (
  place bigint, document_id bigint, ordinal integer, windows_before integer, is_match boolean,
  relevance float8, score float8, watch_id integer, source text, source_id text, path text,
  source_type text, document_date timestamptz, indexed_at timestamptz, language text,
  start_offset integer, end_offset integer, heading text, context text, content text,
  start_line integer, end_line integer, page integer, speaker text, seconds float8, turns jsonb,
  scope text, similarity float8
)
language plpgsql stable rows 10
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_model_id smallint := (p_search.question).model_id;
  v_embedding halfvec := (p_search.question).embedding;
  v_table groundwell.searched_table;
  v_watch_ids integer[] := '{}';
  v_sources text[] := '{}';
begin
  foreach v_table in array (p_search.caller).tables loop
    v_watch_ids := v_watch_ids || (v_table.watch).id;
    v_sources := v_sources || groundwell.table_name((v_table.watch).source);
  end loop;
  return query
  select r.ordinality, r.document_id, r.ordinal, r.windows_before, r.is_match, r.relevance, r.score,
    d.watch_id, v_sources[array_position(v_watch_ids, d.watch_id)],
    d.source_key::text collate "default", d.title, d.source_type, d.document_date, d.indexed_at,
    d.language, c.start_offset, c.end_offset, t.heading, t.context, t.content, t.start_line,
    t.end_line, t.page, t.speaker, t.seconds, t.turns,
    (select nullif(scope_key::text collate "default", '') from groundwell.scopes
      where id = c.scope_id),
    (select inner_product(embedding, v_embedding) from groundwell.vectors
      where r.is_match and v_embedding is not null and scope_id = c.scope_id
        and model_id = v_model_id and text_hash = c.text_hash)
  from unnest(p_chunks) with ordinality r,
    lateral (select * from groundwell.documents where id = r.document_id offset 0) d,
    lateral (
      select * from groundwell.chunks
      where document_id = r.document_id and ordinal = r.ordinal offset 0) c,
    lateral (
      select * from groundwell.chunk_texts
      where document_id = r.document_id and ordinal = r.ordinal offset 0) t;
end;
$$;

-- Up to two messages on each side of each of p_document_ids, in order. Of a long message, only the
-- chunk that is nearest to the hit is given.
create or replace function groundwell.exchanges(
  p_neighbours groundwell.neighbour[], p_document_ids bigint[]
)
returns table (document_id bigint, before json, after json)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  if coalesce(p_neighbours, '{}') = '{}' then
    return;
  end if;
  return query
  with placed as (
    select document_id, distance,
      array_remove(array[lag(document_id, 2) over run, lag(document_id) over run], null) as earlier,
      array_remove(array[lead(document_id) over run, lead(document_id, 2) over run], null) as later
    from unnest(p_neighbours) window run as (partition by match_id order by distance)
  ),
  chosen as (
    select distinct on (document_id) * from placed
    where (document_id in (select unnest(p_document_ids))) is true
    order by document_id, cardinality(earlier || later) desc, abs(distance)
  )
  select c.document_id,
    coalesce(json_agg(m order by n.place) filter (where n.id = any(c.earlier)), '[]'),
    coalesce(json_agg(m order by n.place) filter (where n.id = any(c.later)), '[]')
  from chosen c, unnest(c.earlier || c.later) with ordinality n (id, place), lateral (
    select d.source_key as source_id, t.speaker, d.document_date as date, t.content as text
    from groundwell.documents d, lateral (
      select speaker, content from groundwell.chunk_texts
      where document_id = d.id
        and ordinal = case when n.id = any(c.earlier) then d.chunk_count - 1 else 0 end offset 0) t
    where d.id = n.id offset 0) m
  group by c.document_id;
end;
$$;
