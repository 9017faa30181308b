-- The search RPCs that apps call directly.

-- Returns a search's best chunks as rows. If `sources` named only tables that cannot be searched,
-- it raises an error, because these RPCs have no `degraded` field in which to report that.
create or replace function groundwell.matches(p_search groundwell.search)
returns table (
  id uuid, path text, source text, source_id text, source_type text, heading text,
  document_date timestamptz, content text, start_offset integer, end_offset integer,
  start_line integer, end_line integer, language text, page integer, speaker text, seconds float8,
  score float8, created_at timestamptz
)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
begin
  if ((p_search.caller).access).fault is not null then
    perform groundwell.refuse(min(fault), 'Change sources or scopes.')
    from unnest((p_search.caller).tables) having bool_and(is_misnamed is true);
  end if;
  return query
  select groundwell.chunk_id(watch_id, source_id, ordinal), path, source, source_id, source_type,
    heading, document_date, content, start_offset, end_offset, start_line, end_line, language, page,
    speaker, seconds, score, coalesce(document_date, indexed_at)
  from groundwell.describe_chunks(groundwell.best_chunks(p_search), p_search);
end;
$$;

-- A vector-only search of one scope, for the two cosine RPCs. A null scope finds nothing.
create or replace function groundwell.nearest_chunks(
  p_collection text, p_scope text, p_embedding vector, p_count integer
)
returns groundwell.search
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select groundwell.retrieve(
    null,
    groundwell.ask(
      p_collection, null, p_embedding, null, jsonb_build_object('scopes', array[p_scope]),
      groundwell.within_match_limits(p_collection, null, 'match_count', p_count), null, 'nearest'
    )
  );
end;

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
  select
    m.id,
    m.path,
    m.source,
    m.source_id,
    m.source_type,
    m.heading,
    m.document_date,
    m.content,
    m.start_offset,
    m.end_offset,
    m.start_line,
    m.end_line,
    m.language,
    m.page,
    m.speaker,
    m.seconds,
    m.score
  from groundwell.matches(
    groundwell.retrieve(
      p_scope,
      groundwell.ask(
        p_collection, p_query, p_embedding, p_model, p_filters,
        groundwell.within_match_limits(p_collection, p_query, 'p_limit', p_limit), null, 'ranking'
      )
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
    p_contract_id, -- noqa: RF02
    m.source_type,
    m.source_id,
    m.heading,
    m.content,
    m.created_at,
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

select groundwell.plan_for_index_reads(array['groundwell.matches']);
select groundwell.grant_to_readers(array[
  'groundwell.matches',
  'groundwell.nearest_chunks',
  'public.match_hybrid',
  'public.match_code_chunks',
  'public.match_knowledge'
]);
