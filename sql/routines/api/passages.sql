-- The windows from which the functions build passages: the best spots, with their neighbours.

-- The windows of the best spots, and enough on either side for a whole passage. A spot is a run of
-- four windows, so that one long discussion cannot use up the limit. `more` says whether asking for
-- more spots could find more.
create or replace function groundwell.best_spots(
  p_retrieval groundwell.retrieval, out windows groundwell.scored_window[], out more boolean
)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_nestloop = off
set work_mem = '64MB'
set jit = off
as $$
declare
  c_spot constant integer := 4;
  c_margin constant integer := 6;
  v_matches groundwell.window_match[] := groundwell.knowledge_matches(p_retrieval);
  -- The score is 1 inside a spot and 0 in a margin.
  v_wanted groundwell.scored_chunk[];
  v_has_long_sections boolean;
begin
  windows := groundwell.score_windows(p_retrieval, v_matches);
  with all_spots as (
    select document_id, ordinal - windows_before % c_spot as spot, max(score) as score,
      min(ordinal - windows_before) as first, max(ordinal + windows_after) as last
    from unnest(windows) group by 1, 2
  ),
  spots as materialized (
    select * from (
      select *, row_number() over (partition by document_id order by score desc, spot)
      from all_spots) placed
    where row_number = 1 or (p_retrieval.question).filters ->> 'group_by' is null
    order by score desc, document_id desc, spot limit p_retrieval.result_limit
  )
  -- One long document can fill the candidates with few spots.
  select count(*) = p_retrieval.result_limit or cardinality(v_matches) >= p_retrieval.depth,
    bool_or(last > first), array(
    select (document_id, ordinal, max((ordinal - spot between 0 and c_spot - 1)::integer))
      ::groundwell.scored_chunk
    from spots, generate_series(
      greatest(spot - c_margin, first), least(spot + c_spot - 1 + c_margin, last)) ordinal
    group by document_id, ordinal)
  into more, v_has_long_sections, v_wanted from spots;

  -- Scoring the windows around every match, not just around the best, doubled the time.
  if v_has_long_sections then
    windows := groundwell.score_windows(p_retrieval, v_matches, v_wanted);
  end if;
  windows := array(
    select (
      document_id, ordinal, windows_before, windows_after, is_match and wanted.score = 1, w.score,
      keyword, vector, nearby, fullness, thread, recency)::groundwell.scored_window
    from unnest(windows) w join unnest(v_wanted) wanted using (document_id, ordinal));
end;
$$;

-- The windows in reading order, with the fields of chunk_details and scope_and_similarity. Calling
-- those for each window took longer than ranking.
create or replace function groundwell.describe_windows(
  p_windows groundwell.scored_window[], p_question groundwell.question
)
returns json
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set work_mem = '64MB'
set jit = off
as $$
begin
  return (
    with sources as materialized (
      select id as watch_id, groundwell.table_name(source) as source from groundwell.watches
    )
    select coalesce(json_agg(described), '[]') from (
      select w.document_id, w.ordinal, w.windows_before, w.score, w.is_match, d.title as path,
        (select source from sources where watch_id = d.watch_id), d.source_key as source_id,
        d.source_type, d.document_date, d.language, c.start_offset, c.end_offset, t.heading,
        t.context, t.content, t.start_line, t.end_line, t.page, t.speaker, t.seconds, t.turns,
        (select nullif(scope_key, '') from groundwell.scopes
          where w.is_match and id = c.scope_id) as scope,
        (select inner_product(embedding, p_question.embedding) from groundwell.vectors
          where w.is_match and scope_id = c.scope_id and model_id = p_question.model_id
            and text_hash = c.text_hash) as similarity
      from unnest(p_windows) w,
        lateral (select * from groundwell.documents where id = w.document_id offset 0) d,
        lateral (
          select * from groundwell.chunks
          where document_id = w.document_id and ordinal = w.ordinal offset 0) c,
        lateral (
          select * from groundwell.chunk_texts
          where document_id = w.document_id and ordinal = w.ordinal offset 0) t
      order by w.document_id, w.ordinal) described);
end;
$$;

create or replace function groundwell.search_windows(p_retrieval groundwell.retrieval)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set jit = off
as $$
declare
  v_question groundwell.question := p_retrieval.question;
  v_windows groundwell.scored_window[];
  v_more boolean;
begin
  select * into v_windows, v_more from groundwell.best_spots(p_retrieval);
  return json_build_object(
    'collection', groundwell.describe_collection('knowledge'),
    'freshness', groundwell.search_freshness(p_retrieval.access, v_question),
    'more', v_more,
    'exchanges', (
      select coalesce(json_agg(e), '[]') from groundwell.exchanges(
        p_retrieval.neighbours, array(select document_id from unnest(v_windows))) e),
    'windows', groundwell.describe_windows(v_windows, v_question));
end;
$$;

create or replace function public.groundwell_search_windows(
  p_scope text default null,
  p_query text default null,
  p_embedding text default null,
  p_model text default null,
  p_filters jsonb default null,
  p_spots integer default null,
  p_extras jsonb default null
)
returns json
language sql stable security invoker
set search_path = public, extensions, pg_temp
begin atomic
  -- noqa: disable=RF02
  select
    case
      when p_extras is null then reply
      else (
        reply::jsonb || groundwell.hit_extras(retrieval, (reply -> 'windows')::jsonb, p_extras)
      )::json
    end
  from
    groundwell.retrieve(
      'knowledge', p_scope,
      groundwell.ask('knowledge', p_query, groundwell.read_vector(p_embedding), p_model, p_filters),
      p_spots, 'search'
    ) as retrieval,
    groundwell.search_windows(retrieval) as reply;
end;

select groundwell.grant_to_readers(array[
  'groundwell.search_windows', 'public.groundwell_search_windows'
]);
