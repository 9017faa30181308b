-- The search RPCs that apps call directly.

-- The nearest chunks with their cosine similarity, or else the ranked ones.
create or replace function groundwell.matches(p_retrieval groundwell.retrieval)
returns table (id uuid, hit groundwell.hit, created_at timestamptz, score float8)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_chunks groundwell.scored_chunk[] := (p_retrieval.vector).chunks;
begin
  if p_retrieval.purpose <> 'nearest' then
    v_chunks := array(
      select (r.document_id, r.ordinal, r.score)::groundwell.scored_chunk
      from groundwell.rank(p_retrieval) r);
  end if;
  return query
  select groundwell.chunk_id(r.document_id, r.ordinal), c, coalesce(c.document_date, (
    select d.indexed_at from groundwell.documents d where d.id = r.document_id)), r.score
  from unnest(v_chunks) with ordinality r, groundwell.chunk_details(r.document_id, r.ordinal) c
  order by r.ordinality;
end;
$$;

-- These RPCs are for one scope, so a null key finds nothing.
create or replace function groundwell.nearest_chunks(
  p_collection text, p_scope text, p_embedding vector, p_count integer
)
returns groundwell.retrieval
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.retrieve(
    p_collection, null,
    groundwell.ask(
      p_collection, null, p_embedding, null, jsonb_build_object('scopes', array[p_scope])
    ),
    groundwell.within_match_limits(p_collection, null, 'match_count', p_count), 'nearest'
  );
end;

create or replace function groundwell.chunk_id(p_document_id bigint, p_ordinal integer)
returns uuid
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return md5(p_document_id || ':' || p_ordinal)::uuid;
end;
$$;

create or replace function public.match_hybrid(
  p_collection text,
  p_scope text,
  p_query text,
  p_embedding vector default null,
  p_limit integer default 10,
  p_filters jsonb default '{}',
  p_model text default null
)
returns table (
  id uuid, path text, source text, source_id text, source_type text, heading text,
  document_date timestamptz, content text, start_offset integer, end_offset integer,
  start_line integer, end_line integer, language text, page integer, speaker text, seconds float8,
  score float8
)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select -- noqa: ST06
    m.id,
    h.*, -- noqa: AM04
    m.score
  from
    groundwell.matches(
      groundwell.retrieve(
        p_collection, p_scope,
        groundwell.ask(p_collection, p_query, p_embedding, p_model, p_filters),
        groundwell.within_match_limits(p_collection, p_query, 'p_limit', p_limit), 'match'
      )
    ) as m
  cross join unnest(array[m.hit]) as h;
end;

create or replace function public.match_code_chunks(
  query_embedding vector, match_threshold float8, match_count integer, p_project_id text
)
returns table (
  chunk_content text, id uuid, file_id text, path text, start_line integer, end_line integer,
  similarity float8
)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    h.content,
    m.id,
    h.source_id,
    h.path,
    h.start_line,
    h.end_line,
    m.score
  from
    groundwell.matches(
      groundwell.nearest_chunks('code', p_project_id, query_embedding, match_count)
    ) as m
  cross join unnest(array[m.hit]) as h
  where m.score > coalesce(match_threshold, -2);
end;

create or replace function public.match_knowledge(
  query_embedding vector, match_threshold float8, match_count integer, p_contract_id text
)
returns table (
  id uuid, contract_id text, source_type text, source_id text, section_heading text, content text,
  created_at timestamptz, source text, path text, page integer, speaker text, seconds float8,
  similarity float8
)
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    m.id,
    p_contract_id, -- noqa: RF02
    h.source_type,
    h.source_id,
    h.heading,
    h.content,
    m.created_at,
    h.source,
    h.path,
    h.page,
    h.speaker,
    h.seconds,
    m.score
  from
    groundwell.matches(
      groundwell.nearest_chunks('knowledge', p_contract_id, query_embedding, match_count)
    ) as m
  cross join unnest(array[m.hit]) as h
  where m.score > coalesce(match_threshold, -2);
end;

select groundwell.grant_to_readers(array[
  'groundwell.matches',
  'groundwell.nearest_chunks',
  'public.match_hybrid',
  'public.match_code_chunks',
  'public.match_knowledge'
]);
