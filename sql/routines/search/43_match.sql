-- The search RPCs that apps call directly.

create or replace function groundwell.best_chunks(
  p_access groundwell.access, p_query text, p_embedding vector, p_model text, p_filters jsonb,
  p_limit integer
)
returns groundwell.scored_chunk[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question :=
    groundwell.ask(p_access.collection, p_query, p_embedding, p_model, p_filters);
begin
  perform groundwell.check_limit(
    'p_limit', p_limit, (groundwell.collection_named(p_access.collection)).max_limit);
  return array(
    select (document_id, ordinal, score)::groundwell.scored_chunk
    from groundwell.rank(p_access, v_question, p_limit));
end;
$$;

-- The chunks have passed the access check.
create or replace function groundwell.matches(p_chunks groundwell.scored_chunk[])
returns table (
  id uuid, path text, source text, source_id text, source_type text, heading text,
  document_date timestamptz, content text, start_offset integer, end_offset integer,
  start_line integer, end_line integer, language text, page integer, speaker text, seconds float8,
  score float8
)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select groundwell.chunk_id(r.document_id, r.ordinal), c.*, r.score
  from unnest(p_chunks) with ordinality r, groundwell.chunk_details(r.document_id, r.ordinal) c
  order by r.ordinality;
end;
$$;

create or replace function groundwell.chunk_id(p_document_id bigint, p_ordinal integer)
returns uuid
language sql immutable
set search_path = public, extensions, pg_temp
as $$ select md5(p_document_id || ':' || p_ordinal)::uuid $$;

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
  select m.* -- noqa: AM04
  from
    groundwell.matches(
      groundwell.best_chunks(
        groundwell.access_to(p_collection, p_scope),
        p_query, p_embedding, p_model, p_filters, p_limit
      )
    ) as m;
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
    m.content,
    m.id,
    m.source_id,
    m.path,
    m.start_line,
    m.end_line,
    m.score
  from
    groundwell.matches(
      groundwell.nearest_chunks('code', p_project_id, query_embedding, match_count)
    ) as m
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
    p_contract_id,
    m.source_type,
    m.source_id,
    m.heading,
    m.content,
    m.document_date,
    m.source,
    m.path,
    m.page,
    m.speaker,
    m.seconds,
    m.score
  from
    groundwell.matches(
      groundwell.nearest_chunks('knowledge', p_contract_id, query_embedding, match_count)
    ) as m
  where m.score > coalesce(match_threshold, -2);
end;

select groundwell.grant_to_readers(array[
  'groundwell.best_chunks',
  'groundwell.matches',
  'public.match_hybrid',
  'public.match_code_chunks',
  'public.match_knowledge'
]);
