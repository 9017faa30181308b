-- Search by a vector alone, which reports no freshness and so need not know every row of the scope.
-- In a scope with an HNSW index, listing the caller's rows takes longer than the search. There the
-- nearest chunks are found first, and the usual access check is made on their rows only.

create or replace function groundwell.ask_nearest(
  p_collection text, p_embedding vector, p_count integer
)
returns groundwell.question
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  perform groundwell.check_limit(
    'match_count', p_count, (groundwell.collection_named(p_collection)).max_limit);
  return groundwell.ask(p_collection, null, p_embedding, null, null);
end;
$$;

create or replace function groundwell.nearest_visible(
  p_access groundwell.access, p_embedding vector, p_count integer
)
returns groundwell.scored_chunk[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question :=
    groundwell.ask_nearest(p_access.collection, p_embedding, p_count);
begin
  return array(
    select v::groundwell.scored_chunk
    from groundwell.vector_scores(p_access, v_question, p_count) v);
end;
$$;

-- The scope's id, if the serving model's vectors have an HNSW index there.
create or replace function groundwell.scope_with_hnsw(p_collection text, p_scope text)
returns integer
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return (
    select s.id from groundwell.scopes s join groundwell.collections c on c.name = s.collection
    where s.collection = p_collection and s.scope_key = p_scope
      and groundwell.has_hnsw(s.id, c.model_id));
end;
$$;

-- Among all the scope's chunks, whoever may see them.
create or replace function groundwell.shortlist(
  p_collection text, p_scope text, p_embedding vector, p_count integer,
  out chunks groundwell.scored_chunk[], out source_rows groundwell.source_row[]
)
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
declare
  v_question groundwell.question := groundwell.ask_nearest(p_collection, p_embedding, p_count);
  v_scope_id integer := groundwell.scope_with_hnsw(p_collection, p_scope);
begin
  chunks := array(
    select c::groundwell.scored_chunk
    from groundwell.chunks_near(v_scope_id, v_question, p_count, 1) c);
  source_rows := array(
    select (watch_id, source_key)::groundwell.source_row from groundwell.documents
    where id = any(array(select document_id from unnest(chunks))));
end;
$$;

-- Null unless enough of the chunks are visible.
create or replace function groundwell.full_page(
  p_access groundwell.access, p_chunks groundwell.scored_chunk[], p_count integer
)
returns groundwell.scored_chunk[]
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
declare
  v_page groundwell.scored_chunk[] := array(
    select c from unnest(p_chunks) c where c.document_id = any(p_access.document_ids)
    order by c.score desc, c.document_id, c.ordinal limit p_count);
begin
  return case when cardinality(v_page) = p_count then v_page end;
end;
$$;

create or replace function groundwell.nearest_if_visible(
  p_collection text, p_scope text, p_embedding vector, p_count integer
)
returns groundwell.scored_chunk[]
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select
    groundwell.full_page(
      groundwell.match_documents(
        p_collection, p_scope, groundwell.selections(p_collection, p_scope, false, s.source_rows)
      ),
      s.chunks, p_count
    )
  from groundwell.shortlist(p_collection, p_scope, p_embedding, p_count) as s
  where groundwell.is_reachable(p_collection, p_scope);
end;

create or replace function groundwell.nearest_chunks(
  p_collection text, p_scope text, p_embedding vector, p_count integer
)
returns groundwell.scored_chunk[]
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  select coalesce(
    case
      when groundwell.scope_with_hnsw(p_collection, p_scope) is not null
        then groundwell.nearest_if_visible(p_collection, p_scope, p_embedding, p_count)
    end,
    groundwell.nearest_visible(groundwell.access_to(p_collection, p_scope), p_embedding, p_count)
  );
end;

select groundwell.grant_to_readers(array[
  'groundwell.nearest_visible',
  'groundwell.scope_with_hnsw',
  'groundwell.shortlist',
  'groundwell.full_page',
  'groundwell.nearest_if_visible',
  'groundwell.nearest_chunks'
]);
