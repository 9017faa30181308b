-- Scores the matching chunks, here called "windows", for rank_knowledge, and spreads each score to
-- the windows around it. A text discusses a subject over many windows but names it in few, so each
-- match also counts for the rest of its section.

-- The weight of a match for the windows from 15 before it to 15 after it or, with p_running, the
-- running totals. It fades more slowly forwards, because a subject is named first and discussed
-- afterwards. The planner folds a call into a constant.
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

-- How much a word counts towards a title's share of a short query.
create or replace function groundwell.title_worth(p_role text)
returns float8
language plpgsql immutable
set search_path = public, extensions, pg_temp
as $$
begin
  return case when p_role in ('counted', 'required') then 1 when p_role = 'stop word' then 0.5
    else 0 end;
end;
$$;

-- The best windows (chunks) of both retrievers, with what each holds of the query. `closeness` is
-- the similarity above a typical chunk's, since models differ widely in what unrelated texts score.
create or replace function groundwell.window_matches(p_search groundwell.search, p_depth integer)
returns groundwell.window_match[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_found groundwell.candidates := p_search.candidates;
  v_query groundwell.query := p_search.query;
  v_count float8 := cardinality(v_found.vector);
  v_windows bigint := case when v_count < p_depth then v_count
    else (p_search.caller).chunk_count end;
  -- A typical chunk's similarity to the query: the median, or the last candidate's if that comes
  -- sooner. It is scaled towards 0 when there are too few chunks for a good estimate.
  v_typical float8 :=
    (v_found.vector[least(v_count, v_windows / 2 + 1)]).score * v_count ^ 2 / (v_count ^ 2 + 25);
  v_most_strength float8 := groundwell.bm25_k1() + 1;
  v_word groundwell.query_word;
  v_weight float8 := 0;
  v_counted integer := 0;
  v_finished integer := 0;
  v_title_words float8 := 0;
begin
  foreach v_word in array v_query.words loop
    if v_word.role in ('counted', 'required') then
      v_counted := v_counted + 1;
      v_finished := v_finished + (v_word.typing is distinct from 'unfinished')::integer;
    end if;
    v_weight := v_weight + case v_word.role when 'stop word' then 0 else v_word.weight end;
    v_title_words := v_title_words + groundwell.title_worth(v_word.role);
  end loop;
  return array(
    with alternatives as materialized (
      select a.*, a.kind = 'typed' as is_typed, w.weight,
        groundwell.title_worth(w.role) as title_worth,
        w.role <> 'stop word' and a.kind <> 'typed' as is_in_text,
        w.role in ('counted', 'required') as is_counted,
        w.typing is distinct from 'unfinished' as is_finished
      from unnest(v_query.alternatives) a, lateral (select (v_query.words[a.word]).*) w
      where v_query.brevity > 0 and w.role <> 'excluded'
      order by a.word
    )
    select (
      m.document_id, m.ordinal, m.place, c.windows_before, c.windows_after, c.terms,
      case when v_query.brevity > 0 then held.bm25 else m.bm25 end / v_weight,
      -- The second part keeps the order among chunks that are less similar to the query than the
      -- typical one.
      greatest(m.similarity - v_typical, 0) + (1 + m.similarity) / 1000,
      held.words = v_counted and v_counted > 0,
      held.finished = v_finished and v_finished between 1 and v_counted - 1,
      held.spelling / nullif(v_counted, 0), held.as_typed / nullif(v_counted, 0),
      held.in_title / nullif(v_title_words, 0))::groundwell.window_match
    from (
      select document_id, ordinal, k.score as bm25, near.score as similarity,
        coalesce(k.ordinality, cardinality(v_found.keyword) + near.ordinality) as place
      from unnest(v_found.keyword) with ordinality k
      full join unnest(v_found.vector) with ordinality near using (document_id, ordinal)
      where k.score is not null or (near.score < v_found.min_similarity) is not true
      order by place
    ) m, lateral (
      select x.windows_before, x.windows_after, x.terms from groundwell.chunks x
      where x.document_id = m.document_id and x.ordinal = m.ordinal offset 0
    ) c, lateral (
      select sum(bm25) as bm25, count(spelling) as words,
        count(spelling) filter (where is_finished) as finished, sum(spelling) as spelling,
        count(*) filter (where as_typed)::float8 as as_typed, sum(in_title) as in_title
      from (
        -- Each query word counts once, by the best of its spellings that the chunk holds.
        select
          max(weight * factor * least(strength, v_most_strength)) filter (where is_in_text) as bm25,
          max(factor) filter (where is_counted) as spelling, bool_or(is_typed) as as_typed,
          bool_or(is_finished) as is_finished,
          max(title_worth * factor) filter (where inner_product(c.terms, in_title) > 0) as in_title
        from alternatives,
          least(inner_product(c.terms, in_text), inner_product(c.terms, second_half)) strength
        where strength > 0 group by word) words
    ) held);
end;
$$;

-- The share of the query's weight that the best keyword match holds. It is high when the query asks
-- for one fact, and low when it names a subject that is spread over many chunks.
create or replace function groundwell.best_coverage(
  p_search groundwell.search, p_matches groundwell.window_match[]
)
returns float8
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_query groundwell.query := p_search.query;
  v_words groundwell.query_word[] := v_query.words;
  -- A word that no match holds gets this weight, so that hidden rows with it change nothing.
  v_unknown_weight float8 := groundwell.bm25_idf(0, (p_search.caller).chunk_count);
begin
  return coalesce((
    select sum(weight) filter (where first_holder = 1)
      / sum(case when first_holder is null then v_unknown_weight else weight end)
    from (
      select (v_words[word]).weight, min((
        select place from unnest(p_matches) m
        where least(inner_product(m.terms, in_text), inner_product(m.terms, second_half)) > 0
        limit 1)) as first_holder
      from unnest(groundwell.text_alternatives(v_query)) group by word) words), 0);
end;
$$;

-- Spreads each match's scores to the nearby windows (chunks) of its section. For each match, and
-- each of p_targets within c_reach chunks of one, it gives the keyword score and the vector
-- closeness of the chunk itself, and of its narrow and its wide surroundings.
create or replace function groundwell.surroundings(
  p_query groundwell.query, p_matches groundwell.window_match[],
  p_targets groundwell.scored_chunk[]
)
returns table (
  document_id bigint, ordinal integer, windows_before integer, windows_after integer,
  is_match boolean, own_words float8, narrow_words float8, wide_words float8,
  own_closeness float8, narrow_closeness float8, wide_closeness float8
)
language plpgsql stable rows 100
set search_path = public, extensions, pg_temp
-- Forbid nested loops, because the planner cannot estimate how long the arrays are.
set enable_nestloop = off
as $$
#variable_conflict use_column
declare
  -- BM25's k1 and b. k1 is high because the surroundings add up about a dozen chunks.
  c_saturation constant float8 := 6;
  c_length_effect constant float8 := 0.75;
  -- Both arrays are indexed by distance + c_reach + 1.
  c_decay constant float8[] := groundwell.decay_weights();
  c_so_far constant float8[] := groundwell.decay_weights(p_running => true);
  c_reach constant integer := cardinality(c_decay) / 2;
  c_least_length constant float8 := 1 / c_so_far[2 * c_reach + 1];
  v_words groundwell.query_word[] := p_query.words;
begin
  -- A chunk that is its whole section, as a short row is, has no surroundings. BM25's saturation is
  -- not applied to its words a second time, so such chunks stay in BM25's order.
  return query
  select document_id, ordinal, 0, 0, true, words, words,
    words / (1 + c_saturation * (1 - c_length_effect + c_length_effect * c_least_length)),
    closeness, closeness, closeness / c_least_length ^ c_length_effect
  from unnest(p_matches) where windows_before + windows_after = 0;
  if not exists (select from unnest(p_matches) where windows_before + windows_after > 0) then
    return;
  end if;

  return query
  with asked as materialized (
    select word, factor, in_text, second_half, (v_words[word]).weight / (
      select sum(weight) from unnest(p_query.words) where role <> 'stop word') as share
    from unnest(groundwell.text_alternatives(p_query))
  ),
  -- One item for each query word in a matching chunk, and one item without a word for that chunk's
  -- vector closeness.
  evidence as materialized (
    select document_id, ordinal, windows_before, windows_after, e.*
    from unnest(p_matches) m, lateral (
      select word, share, max(factor * strength) as strength
      from asked,
        least(inner_product(m.terms, in_text), inner_product(m.terms, second_half)) strength
      where m.words > 0 and strength > 0 group by 1, 2
      union all
      select null, null, m.closeness where m.closeness > 0) e
    where m.windows_before + m.windows_after > 0
  ),
  -- Group chunks into stretches of c_reach, the farthest that a score spreads, and join only
  -- neighbouring stretches. Otherwise every pair of chunks in a long document would be compared.
  targets as materialized (
    select document_id, ordinal, ordinal / c_reach + side as stretch
    from (
      select document_id, ordinal from evidence
      union
      select document_id, ordinal from unnest(p_targets)
    ) listed, (values (-1), (0), (1)) sides (side)
  ),
  spread as (
    select t.document_id, t.ordinal, word, min(share) as share,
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
    sum(own) filter (where word is null), sum(narrow) filter (where word is null),
    sum(wide / length ^ c_length_effect) filter (where word is null)
  -- `length` is 1 in the middle of a long section, and less where there are fewer neighbours.
  from spread, lateral (
    select c_least_length * (c_so_far[c_reach + 1 + least(windows_before, c_reach)]
      - coalesce(c_so_far[c_reach - least(windows_after, c_reach)], 0)) as length) measured
  group by 1, 2;
end;
$$;
