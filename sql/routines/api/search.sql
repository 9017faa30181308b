-- Search, from candidates to ranked chunks with their text.

-- `signals` holds each signal's share of the score.
create or replace function groundwell.rank(p_retrieval groundwell.retrieval)
returns table (document_id bigint, ordinal integer, score float8, signals jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  if (p_retrieval.access).collection = 'code' then
    return query select * from groundwell.rank_code(p_retrieval);
  else
    return query select * from groundwell.rank_knowledge(p_retrieval);
  end if;
end;
$$;

-- One chunk with everything that a hit shows.
create or replace function groundwell.chunk_details(p_document_id bigint, p_ordinal integer)
returns setof groundwell.hit
language plpgsql stable rows 1
set search_path = public, extensions, pg_temp
-- Planning its joins again for each hit took longer than running them.
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return query
  select d.title, groundwell.table_name(w.source), d.source_key::text collate "default",
    d.source_type, t.heading, d.document_date, t.content, c.start_offset, c.end_offset,
    t.start_line, t.end_line, d.language, t.page, t.speaker, t.seconds
  from groundwell.chunks c
  join groundwell.chunk_texts t using (document_id, ordinal)
  join groundwell.documents d on d.id = c.document_id
  join groundwell.watches w on w.id = d.watch_id
  where c.document_id = p_document_id and c.ordinal = p_ordinal;
end;
$$;

create or replace function groundwell.search(p_retrieval groundwell.retrieval)
returns jsonb
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
as $$
begin
  return jsonb_build_object(
    'collection', groundwell.describe_collection((p_retrieval.access).collection),
    'freshness', groundwell.search_freshness(p_retrieval.access, p_retrieval.question),
    'chunks', (
      select coalesce(jsonb_agg(
        to_jsonb(c) || to_jsonb(s) || jsonb_build_object('ordinal', r.ordinal, 'score', r.score)
        order by r.ordinality), '[]')
      from groundwell.rank(p_retrieval) with ordinality r,
        groundwell.chunk_details(r.document_id, r.ordinal) c,
        groundwell.scope_and_similarity(p_retrieval.question, r.document_id, r.ordinal) s));
end;
$$;

-- For the functions: chunks and freshness from one snapshot, as one value that no row cap cuts.
-- The defaults are for GET, which cannot send a null.
create or replace function public.groundwell_search(
  p_collection text,
  p_scope text default null,
  p_query text default null,
  p_embedding text default null,
  p_model text default null,
  p_filters jsonb default null,
  p_limit integer default null,
  p_extras jsonb default null
)
returns jsonb
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    case
      when p_extras is null then reply
      else reply || groundwell.hit_extras(retrieval, reply -> 'chunks', p_extras)
    end
  from
    groundwell.retrieve(
      p_collection, p_scope,
      groundwell.ask(
        p_collection, p_query, groundwell.read_vector(p_embedding), p_model, p_filters
      ),
      p_limit, 'search'
    ) as retrieval,
    groundwell.search(retrieval) as reply;
end;

select groundwell.grant_to_readers(array['groundwell.search', 'public.groundwell_search']);
