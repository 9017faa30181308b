-- Ranks the windows of documents and transcripts. A subject runs on for a while and is named only
-- now and then, so each match also counts for the windows around it, within its section.

-- What a match counts for a window that many places after it, or before it if negative. It fades
-- more slowly forwards, because a subject is named first and discussed afterwards.
create or replace function groundwell.nearness()
returns table (distance integer, weight float8, weight_so_far float8)
language sql immutable rows 31
set search_path = public, extensions, pg_temp
as $$
  select distance, weight, sum(weight) over (order by distance)
  from generate_series(-15, 15) distance,
    exp(-abs(distance)::float8 / case when distance > 0 then 7.5 else 4.8 end) weight
$$;

-- Words that say what kind of answer is wanted, rather than its subject, count for less.
create or replace function groundwell.knowledge_terms(p_scope_ids integer[], p_query text)
returns groundwell.query_term[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return array(
    select (q.term, q.by_chunk * case when q.term = any(groundwell.term_set(
      'summarize summarise summary describe explain tell discuss talk say said mention think '
      'thought opinion suggest recommend propose agree disagree decide conclude meeting team group'
    )) then 0.3 else 1 end, null, q.chunks)::groundwell.query_term
    from groundwell.query_terms(p_scope_ids, p_query) q);
end;
$$;

-- How many candidates each retriever gives. A window is scored with its neighbours, so long
-- documents need more than short rows, which have none.
create or replace function groundwell.knowledge_depth(
  p_scope_ids integer[], p_question groundwell.question, p_limit integer
)
returns integer
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return greatest(60, p_limit) * case
    when p_question.filters -> 'prefer_recent' = 'true' then 5 else (
    select greatest(1, least(5, (sum(chunk_count)::float8 / greatest(sum(document_count), 1)) ^ 2))
    from groundwell.scopes where id = any(p_scope_ids)) end;
end;
$$;

-- The best windows of both retrievers. `closeness` is the similarity above a typical window's,
-- since models differ widely in what unrelated texts score.
create or replace function groundwell.knowledge_matches(p_retrieval groundwell.retrieval)
returns table (document_id bigint, ordinal integer, has_words boolean, closeness float8)
language plpgsql stable rows 600
set search_path = public, extensions, pg_temp
as $$
#variable_conflict use_column
declare
  v_near groundwell.scored_chunk[] := (p_retrieval.vector).chunks;
  v_min_similarity float8 := (p_retrieval.question).filters ->> 'min_similarity';
  v_windows bigint := case when cardinality(v_near) < p_retrieval.depth then cardinality(v_near)
    else (select sum(chunk_count) from groundwell.scopes
      where id = any((p_retrieval.access).scope_ids)) end;
begin
  return query
  with near as (select * from unnest(v_near) with ordinality),
  typical as (
    -- A handful of windows say little about what is typical.
    select min(score) filter (where ordinality <= v_windows / 2 + 1)
      * count(*) ^ 2 / (count(*) ^ 2 + 25) as similarity
    from near
  )
  select document_id, ordinal, k.score is not null,
    -- The second part keeps the order among windows that are less alike than the typical one.
    greatest(near.score - (select similarity from typical), 0) + (1 + near.score) / 1000
  from unnest((p_retrieval.keyword).chunks) k
  full join near using (document_id, ordinal)
  where k.score is not null or (near.score < v_min_similarity) is not true;
end;
$$;

-- One item for each of the query's words in a match, and one without a term for its closeness.
create or replace function groundwell.gather_evidence(p_retrieval groundwell.retrieval)
returns groundwell.evidence[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set jit = off
as $$
begin
  return array(
    with asked as materialized (
      select term, weight, weight / sum(weight) over () as share,
        format('{%s:1}/1000000000', term)::sparsevec as alone
      from unnest(p_retrieval.terms)
    )
    select row(document_id, ordinal, c.windows_before, c.windows_after, e.*)::groundwell.evidence
    from groundwell.knowledge_matches(p_retrieval) m,
    lateral (
      select x.terms, x.windows_before, x.windows_after from groundwell.chunks x
      where x.document_id = m.document_id and x.ordinal = m.ordinal offset 0) c,
    lateral (
      select term, share, inner_product(c.terms, alone) as strength from asked where m.has_words
      union all
      select null, null, m.closeness) e
    where e.strength > 0 or (e.term is null and e.strength is not null));
end;
$$;

-- With prefer_recent: half as much again for the newest match, fading by half every 90 days.
create or replace function groundwell.recency_boosts(p_document_ids bigint[])
returns table (document_id bigint, boost float8)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select id,
    0.5 * 0.5 ^ least(extract(epoch from max(dated) over () - dated)::float8 / 86400 / 90, 99)
  from groundwell.documents, least(document_date, now()) dated
  where id = any(p_document_ids) and isfinite(document_date);
end;
$$;

-- Scores the matches, and those of the listed windows that are within their reach. Each
-- signal is a share of the score:
--   keyword   BM25 of the window's surroundings; 1 for the best
--   vector    closeness of the surroundings; 1 for the best
--   fullness  for a window that alone holds nearly all of the query, which its surroundings
--             would otherwise dilute
create or replace function groundwell.score_windows(
  p_evidence groundwell.evidence[], p_question groundwell.question,
  p_document_ids bigint[], p_ordinals integer[]
)
returns table (
  document_id bigint, ordinal integer, windows_before integer, is_match boolean, score float8,
  keyword float8, vector float8, fullness float8, recency float8
)
language plpgsql stable
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
-- The planner cannot tell how long the arrays are.
set enable_nestloop = off
set jit = off
as $$
#variable_conflict use_column
declare
  -- BM25's k1 and b. k1 is high because the surroundings add up about a dozen windows.
  c_saturation constant float8 := 6;
  c_length_effect constant float8 := 0.75;
  c_reach constant integer := (select max(distance) from groundwell.nearness());
  -- Both are indexed by distance + c_reach + 1.
  c_nearness constant float8[] := array(select weight from groundwell.nearness() order by distance);
  c_so_far constant float8[] :=
    array(select weight_so_far from groundwell.nearness() order by distance);
begin
  return query
  with evidence as materialized (select * from unnest(p_evidence)),
  -- Joining by stretches of the document keeps a long one from comparing every pair.
  targets as materialized (
    select document_id, ordinal, ordinal / c_reach + side as stretch
    from (
      select document_id, ordinal from evidence
      union
      select * from unnest(p_document_ids, p_ordinals)
    ) listed, (values (-1), (0), (1)) sides (side)
  ),
  spread as (
    select t.document_id, t.ordinal, term, min(share) as share,
      min(windows_before + distance) as windows_before,
      min(windows_after - distance) as windows_after,
      sum(strength * c_nearness[distance + c_reach + 1]) as strength,
      bool_or(distance = 0) as is_here
    from evidence e
    join targets t on t.document_id = e.document_id and t.stretch = e.ordinal / c_reach,
      lateral (select t.ordinal - e.ordinal as distance) apart
    where distance between -least(windows_before, c_reach) and least(windows_after, c_reach)
    group by 1, 2, 3
  ),
  -- `length` is 1 in the middle of a long section, and less where there are fewer neighbours.
  surroundings as (
    select document_id, ordinal, min(windows_before) as windows_before,
      bool_or(is_here) as is_match,
      sum(share * strength
        / (strength + c_saturation * (1 - c_length_effect + c_length_effect * length))) as words,
      sum(strength / length ^ c_length_effect) filter (where term is null) as closeness,
      sum(share) filter (where is_here) as share_here
    from spread, lateral (
      select (c_so_far[c_reach + 1 + least(windows_before, c_reach)]
        - coalesce(c_so_far[c_reach - least(windows_after, c_reach)], 0))
        / c_so_far[2 * c_reach + 1] as length) measured
    group by 1, 2
  ),
  signals as (
    select document_id, ordinal, windows_before, is_match,
      coalesce(words / max(words) over (), 0) as keyword,
      coalesce(closeness / nullif(max(closeness) over (), 0), 0) as vector,
      coalesce(1.5 * share_here ^ 6, 0) as fullness
    from surroundings
  )
  select document_id, ordinal, windows_before, is_match, relevance * (1 + coalesce(boost, 0)),
    keyword, vector, fullness, relevance * coalesce(boost, 0)
  from signals
  cross join lateral (select keyword + vector + fullness as relevance) summed
  left join groundwell.recency_boosts(array(
    select distinct document_id from evidence where p_question.filters -> 'prefer_recent' = 'true'
  )) using (document_id);
end;
$$;

-- Only windows that match by themselves: their neighbours are for building passages.
create or replace function groundwell.rank_knowledge(p_retrieval groundwell.retrieval)
returns table (document_id bigint, ordinal integer, score float8, signals jsonb)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
begin
  return query
  select w.document_id, w.ordinal, w.score, jsonb_strip_nulls(jsonb_build_object(
    'keyword', w.keyword, 'vector', w.vector,
    'fullness', w.fullness, 'recency', nullif(w.recency, 0)))
  from (
    select s.*, row_number() over (partition by s.document_id order by s.score desc, s.ordinal)
    from groundwell.score_windows(
      groundwell.gather_evidence(p_retrieval), p_retrieval.question, '{}', '{}') s
  ) w
  where w.row_number = 1 or (p_retrieval.question).filters ->> 'group_by' is null
  order by w.score desc, w.document_id desc, w.ordinal limit p_retrieval.result_limit;
end;
$$;
