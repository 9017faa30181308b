-- Ranks the windows of documents, transcripts and messages.

-- Scores the matches, and those of p_targets that are within their reach. Each signal is a share
-- of the score:
--   keyword   BM25 of the window's wide surroundings; 1 for the best
--   vector    closeness of the wide surroundings; 1 for the best
--   nearby    the same two, reaching only one window each way
--   fullness  for the few windows whose own BM25 or closeness is highest, which their
--             surroundings would dilute
--   thread    a share of the neighbouring messages' scores
--   recency   with prefer_recent
create or replace function groundwell.score_windows(
  p_retrieval groundwell.retrieval, p_matches groundwell.window_match[],
  p_targets groundwell.scored_chunk[] default '{}'
)
returns groundwell.scored_window[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_nestloop = off
set work_mem = '64MB'
set jit = off
as $$
declare
  c_nearby_weight constant float8 := 1 / 3.0;
  c_fullness_weight constant float8 := 2;
  c_fullness_power constant float8 := 12;
  -- The signals that point at one window count only as far as one window holds the query.
  v_focus float8 := groundwell.best_coverage(p_retrieval) ^ 2;
  v_windows groundwell.scored_window[];
begin
  v_windows := array(
    select (
      document_id, ordinal, windows_before, windows_after, is_match,
      keyword + vector + nearby + fullness, keyword, vector, nearby, fullness, null, null
    )::groundwell.scored_window
    from (
      select document_id, ordinal, windows_before, windows_after, is_match,
        coalesce(wide_words / max(wide_words) over (), 0) as keyword,
        coalesce(wide_closeness / nullif(max(wide_closeness) over (), 0), 0) as vector,
        c_nearby_weight * v_focus * (coalesce(narrow_words / max(narrow_words) over (), 0)
          + coalesce(narrow_closeness / nullif(max(narrow_closeness) over (), 0), 0)) as nearby,
        c_fullness_weight * v_focus
          * (coalesce(own_words / max(own_words) over (), 0) ^ c_fullness_power
            + coalesce(own_closeness / nullif(max(own_closeness) over (), 0), 0) ^ c_fullness_power
          ) as fullness
      from groundwell.surroundings(p_retrieval.terms, p_matches, p_targets)) signals);
  if cardinality(p_retrieval.neighbours) > 0 then
    v_windows := groundwell.add_thread_scores(p_retrieval, v_windows);
  end if;
  if (p_retrieval.question).filters -> 'prefer_recent' = 'true' then
    v_windows := array(
      select (
        document_id, ordinal, windows_before, windows_after, is_match,
        score * (1 + coalesce(boost, 0)), keyword, vector, nearby, fullness, thread, score * boost
      )::groundwell.scored_window
      from unnest(v_windows)
      left join groundwell.recency_boosts(array(select distinct document_id from unnest(v_windows)))
        using (document_id));
  end if;
  return v_windows;
end;
$$;

-- Only windows that match: the others around them are for building passages.
create or replace function groundwell.rank_knowledge(p_retrieval groundwell.retrieval)
returns table (document_id bigint, ordinal integer, score float8, signals jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
as $$
declare
  v_windows groundwell.scored_window[] :=
    groundwell.score_windows(p_retrieval, groundwell.knowledge_matches(p_retrieval));
begin
  return query
  select w.document_id, w.ordinal, w.score, jsonb_strip_nulls(jsonb_build_object(
    'keyword', w.keyword, 'vector', w.vector, 'nearby', w.nearby, 'fullness', w.fullness,
    'thread', w.thread, 'recency', w.recency))
  -- The page is cut first, because building the JSON for every match cost more than scoring it.
  from (
    select * from (
      select s.*, row_number() over (partition by s.document_id order by s.score desc, s.ordinal)
      from unnest(v_windows) s) x
    where x.row_number = 1 or (p_retrieval.question).filters ->> 'group_by' is null
    order by x.score desc, x.document_id desc, x.ordinal limit p_retrieval.result_limit) w
  order by w.score desc, w.document_id desc, w.ordinal;
end;
$$;
