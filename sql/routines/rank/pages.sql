-- Chooses the ranked chunks that a reply needs.

-- One page of chunks, for the RPCs that return chunks as they are stored.
create or replace function groundwell.best_chunks(p_search groundwell.search)
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_question groundwell.question := p_search.question;
  v_ranked groundwell.ranked_chunk[];
begin
  if v_question.purpose = 'nearest' then
    return array(
      select (document_id, ordinal, 0, 0, true, score, score, null)::groundwell.ranked_chunk
      from unnest((p_search.candidates).vector));
  end if;
  v_ranked := groundwell.rank(p_search);
  if v_question.filters ->> 'group_by' is null then
    return v_ranked[:v_question.page_size];
  end if;
  return array(
    select v_ranked[min(ordinality)] from unnest(v_ranked) with ordinality
    group by document_id order by min(ordinality) limit v_question.page_size);
end;
$$;

-- For the purpose 'every match': each matching document with its best chunk, best first. Only the
-- first page's candidates (tier 0) are ranked in full. The others follow in the keyword retriever's
-- order, with lower scores.
create or replace function groundwell.every_match(p_search groundwell.search)
returns groundwell.scored_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_ranked groundwell.ranked_chunk[] := groundwell.rank(p_search);
  v_lowest float8 := coalesce((v_ranked[cardinality(v_ranked)]).score, 1);
begin
  return array(
    select (document_id, ordinal, score)::groundwell.scored_chunk from (
      select distinct on (document_id) * from (
        select document_id, ordinal, score, ordinality as place
        from unnest(v_ranked) with ordinality
        union all
        select document_id, ordinal, v_lowest * score / (score + 1),
          cardinality(v_ranked) + ordinality
        from unnest((p_search.keyword).chunks) with ordinality) chunks
      order by document_id, place) best
    order by place);
end;
$$;

-- The chunks from which the Python functions build hits: those of the best spots, best first, and
-- after them enough chunks on either side for a whole passage. A "spot" is a run of four
-- consecutive chunks. Spots are counted in place of chunks, so that one long discussion cannot use
-- up the reply. `more` says whether asking for more could find more.
create or replace function groundwell.best_spots(
  p_search groundwell.search, out chunks groundwell.ranked_chunk[], out more boolean
)
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  c_spot constant integer := 4;
  c_margin constant integer := 6;
  v_question groundwell.question := p_search.question;
  v_view groundwell.caller_view := p_search.caller;
  v_by_row boolean := v_question.filters ->> 'group_by' is not null;
  -- How many spots to take. A passage covers up to three. A short row is one spot, and ten more
  -- allow for duplicates.
  v_wanted integer := case when v_by_row or v_question.collection = 'code' then v_question.hit_count
    when groundwell.has_short_rows(v_view) then v_question.hit_count + 10
    else 3 * v_question.hit_count end;
  v_taken integer := 0;
  v_depth integer;
  v_ranked groundwell.ranked_chunk[];
  v_spots record;
  v_margins groundwell.ranked_chunk[] := '{}';
  v_scale float8;
begin
  -- Rank in rounds ("tiers"), each with more candidates, until there are enough spots.
  chunks := '{}';
  for tier in 0..groundwell.last_tier(v_question, v_view) loop
    v_depth := (groundwell.tier_depth(v_question, v_view, tier)).chunks;
    v_ranked := groundwell.rank(p_search, tier);
    with all_spots as (
      -- Group the chunks into spots (runs of four). Those that earlier rounds chose are listed
      -- first, so that the filter on `place` below drops the spots that are already taken.
      select document_id, ordinal - windows_before % c_spot as spot, min(ordinality) as place,
        min(ordinal - windows_before) as first, max(ordinal + windows_after) as last
      from unnest(chunks || v_ranked) with ordinality group by 1, 2
    ),
    spots as materialized (
      select * from (
        select *, row_number() over (partition by document_id order by place) from all_spots) placed
      where place > cardinality(chunks) and (row_number = 1 or not v_by_row)
      order by place limit least(v_wanted, v_depth) - v_taken
    )
    select count(*), bool_or(last > first) as has_margins, min(place) - cardinality(chunks) as best,
      -- List each chosen run of chunks with c_margin chunks on either side. The score is only a
      -- flag: 1 inside the run, and 0 in its margins.
      array(
        select (document_id, ordinal, max((ordinal - spot between 0 and c_spot - 1)::integer))
          ::groundwell.scored_chunk
        from spots, generate_series(
          greatest(spot - c_margin, first), least(spot + c_spot - 1 + c_margin, last)) ordinal
        group by document_id, ordinal) as windows
    into v_spots from spots;
    v_taken := v_taken + v_spots.count;
    -- Scale this round's scores down to those of earlier rounds, so that scores fall from each hit
    -- to the next.
    v_scale := least(1,
      (chunks[cardinality(chunks)]).score / nullif((v_ranked[v_spots.best]).score, 0));
    -- Score the surrounding chunks only for the runs that were chosen. Doing so for every match
    -- takes twice as long.
    if v_spots.has_margins then
      v_ranked := groundwell.rank(p_search, tier, p_targets => v_spots.windows);
    end if;
    select chunks || array_agg(chunk order by place) filter (where (chunk).is_match),
      v_margins || array_agg(chunk) filter (where not (chunk).is_match)
    into chunks, v_margins
    from (
      select (document_id, ordinal, windows_before, windows_after, is_match and wanted.score = 1,
        relevance, least(r.score * v_scale, (chunks[cardinality(chunks)]).score), null
      )::groundwell.ranked_chunk as chunk, r.ordinality as place
      from unnest(v_ranked) with ordinality r
      -- Use a full join to rule out a nested loop, which long arrays would make slow.
      full join unnest(v_spots.windows) wanted using (document_id, ordinal)
      where r.score + wanted.score is not null) kept;
    exit when v_taken >= v_wanted;
  end loop;
  -- There may be more if the limit on spots (runs of four chunks) was reached, or a retriever's
  -- limit: one long document can fill the candidates and give few spots. The code ranker returns at
  -- most half as many chunks as v_depth.
  more := v_taken >= least(v_wanted, v_depth)
    or v_depth <= greatest(
      cardinality((p_search.candidates).keyword), cardinality((p_search.candidates).vector))
    or v_question.collection = 'code' and cardinality(v_ranked) >= v_depth / 2;
  chunks := chunks || v_margins;
end;
$$;
