-- What rank_knowledge reads: the windows that match, and what they count for the windows around
-- them. A subject runs on for a while and is named only now and then, so each match also counts for
-- the rest of its section.

-- What a match counts for the windows from 15 before it to 15 after it, or the running totals of
-- that. It fades more slowly forwards, because a subject is named first and discussed afterwards.
-- The planner folds a call into a constant.
create or replace function groundwell.decay_weights(p_running boolean default false)
returns float8[]
language sql immutable
set search_path = public, extensions, pg_temp
as $$
  select array(
    select case when p_running then sum(weight) over (order by distance) else weight end
    from generate_series(-15, 15) distance,
      exp(-abs(distance)::float8 / case when distance > 0 then 7.5 else 4.8 end) weight
    order by distance)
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
declare
  v_windows_a_row float8 := (
    select sum(chunk_count)::float8 / greatest(sum(document_count), 1)
    from groundwell.scopes where id = any(p_scope_ids));
begin
  if p_question.filters -> 'prefer_recent' = 'true' then
    return 5 * greatest(60, p_limit);
  elsif v_windows_a_row <= 1.05 and p_question.embedding is null
    and not exists (select from groundwell.watches where thread_column is not null)
  then
    -- No signal can change BM25's order.
    return greatest(20, p_limit);
  end if;
  return greatest(60, p_limit) * least(5, greatest(1, v_windows_a_row ^ 2));
end;
$$;

-- The best windows of both retrievers. `closeness` is the similarity above a typical window's,
-- since models differ widely in what unrelated texts score.
create or replace function groundwell.knowledge_matches(p_retrieval groundwell.retrieval)
returns groundwell.window_match[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
declare
  v_near groundwell.scored_chunk[] := (p_retrieval.vector).chunks;
  v_count float8 := cardinality(v_near);
  v_min_similarity float8 := (p_retrieval.question).filters ->> 'min_similarity';
  v_query_weight float8 := (select sum(weight) from unnest(p_retrieval.terms));
  v_windows bigint := v_count;
  v_typical float8;
begin
  if v_count >= p_retrieval.depth then
    select sum(chunk_count) into v_windows from groundwell.scopes
    where id = any((p_retrieval.access).scope_ids);
  end if;
  -- A handful of windows say little about what is typical.
  v_typical := (v_near[least(v_count, v_windows / 2 + 1)]).score * v_count ^ 2 / (v_count ^ 2 + 25);
  return array(
    select (
      m.document_id, m.ordinal, c.windows_before, c.windows_after, m.words / v_query_weight,
      -- The second part keeps the order among windows that are less alike than the typical one.
      greatest(m.similarity - v_typical, 0) + (1 + m.similarity) / 1000)::groundwell.window_match
    from (
      select document_id, ordinal, k.score as words, near.score as similarity
      from unnest((p_retrieval.keyword).chunks) k
      full join unnest(v_near) near using (document_id, ordinal)
      where k.score is not null or (near.score < v_min_similarity) is not true
    ) m, lateral (
      select x.windows_before, x.windows_after from groundwell.chunks x
      where x.document_id = m.document_id and x.ordinal = m.ordinal offset 0) c);
end;
$$;

-- The share of the query's weight that the best keyword match holds. It is high when the query asks
-- for one fact, and low when it names a subject that is spread over many windows.
create or replace function groundwell.best_coverage(p_retrieval groundwell.retrieval)
returns float8
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
declare
  v_best groundwell.scored_chunk := (p_retrieval.keyword).chunks[1];
  v_terms sparsevec := (
    select terms from groundwell.chunks
    where document_id = v_best.document_id and ordinal = v_best.ordinal);
begin
  return coalesce((
    select sum(weight) filter (
      where inner_product(v_terms, format('{%s:1}/1000000000', term)::sparsevec) > 0) / sum(weight)
    from unnest(p_retrieval.terms)), 0);
end;
$$;

-- One item for each of the query's words in a match, and one without a term for its closeness.
create or replace function groundwell.gather_evidence(
  p_terms groundwell.query_term[], p_matches groundwell.window_match[]
)
returns groundwell.evidence[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
begin
  return array(
    with asked as materialized (
      select term, weight / sum(weight) over () as share,
        format('{%s:1}/1000000000', term)::sparsevec as alone
      from unnest(p_terms)
    )
    select row(document_id, ordinal, windows_before, windows_after, e.*)::groundwell.evidence
    from unnest(p_matches) m, lateral (
      select term, share, inner_product(c.terms, alone) as strength
      from asked, (
        select x.terms from groundwell.chunks x
        where m.words > 0 and x.document_id = m.document_id and x.ordinal = m.ordinal offset 0) c
      union all
      select null, null, m.closeness) e
    where m.windows_before + m.windows_after > 0 and e.strength > 0);
end;
$$;

-- Smooths the matches over their sections. It gives, for each match and for those of p_targets that
-- are within reach of one, the words and the closeness of the window itself, and of its narrow and
-- its wide surroundings.
create or replace function groundwell.surroundings(
  p_terms groundwell.query_term[], p_matches groundwell.window_match[],
  p_targets groundwell.scored_chunk[]
)
returns table (
  document_id bigint, ordinal integer, windows_before integer, windows_after integer,
  is_match boolean, own_words float8, narrow_words float8, wide_words float8,
  own_closeness float8, narrow_closeness float8, wide_closeness float8
)
language plpgsql stable rows 100
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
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
  -- Both arrays are indexed by distance + c_reach + 1.
  c_decay constant float8[] := groundwell.decay_weights();
  c_so_far constant float8[] := groundwell.decay_weights(p_running => true);
  c_reach constant integer := cardinality(c_decay) / 2;
  c_least_length constant float8 := 1 / c_so_far[2 * c_reach + 1];
  v_evidence groundwell.evidence[];
begin
  -- A window that is its whole section, as a short row is, has no surroundings. Its words are not
  -- saturated a second time, so such windows stay in BM25's order.
  return query
  select document_id, ordinal, 0, 0, true, words, words,
    words / (1 + c_saturation * (1 - c_length_effect + c_length_effect * c_least_length)),
    closeness, closeness, closeness / c_least_length ^ c_length_effect
  from unnest(p_matches) where windows_before + windows_after = 0;
  if not exists (select from unnest(p_matches) where windows_before + windows_after > 0) then
    return;
  end if;

  v_evidence := groundwell.gather_evidence(p_terms, p_matches);
  return query
  with evidence as materialized (select * from unnest(v_evidence)),
  -- Joining by stretches of the document keeps a long one from comparing every pair.
  targets as materialized (
    select document_id, ordinal, ordinal / c_reach + side as stretch
    from (
      select document_id, ordinal from evidence
      union
      select document_id, ordinal from unnest(p_targets)
    ) listed, (values (-1), (0), (1)) sides (side)
  ),
  spread as (
    select t.document_id, t.ordinal, term, min(share) as share,
      min(windows_before + distance) as windows_before,
      min(windows_after - distance) as windows_after,
      sum(strength) filter (where distance = 0) as own,
      sum(strength / (1 + abs(distance))) filter (where abs(distance) <= 1) as narrow,
      sum(strength * c_decay[distance + c_reach + 1]) as wide
    from evidence e
    join targets t on t.document_id = e.document_id and t.stretch = e.ordinal / c_reach,
      lateral (select t.ordinal - e.ordinal as distance) apart
    where distance between -least(windows_before, c_reach) and least(windows_after, c_reach)
    group by 1, 2, 3
  )
  select document_id, ordinal, min(windows_before), min(windows_after), count(own) > 0,
    sum(share * own), sum(share * narrow),
    sum(share * wide / (wide + c_saturation * (1 - c_length_effect + c_length_effect * length))),
    sum(own) filter (where term is null), sum(narrow) filter (where term is null),
    sum(wide / length ^ c_length_effect) filter (where term is null)
  -- `length` is 1 in the middle of a long section, and less where there are fewer neighbours.
  from spread, lateral (
    select c_least_length * (c_so_far[c_reach + 1 + least(windows_before, c_reach)]
      - coalesce(c_so_far[c_reach - least(windows_after, c_reach)], 0)) as length) measured
  group by 1, 2;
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
