-- The fourth step of a search: orders its candidates.

-- Ranks the candidates of one tier, best first. A tier is a round of ranking, and later ones take
-- more candidates; see retrieve/depth.sql. p_explains fills in `signals`. p_targets are further
-- chunks to score, around the matches.
create or replace function groundwell.rank(
  p_search groundwell.search, p_tier integer default 0, p_explains boolean default false,
  p_targets groundwell.scored_chunk[] default '{}'
)
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
as $$
declare
  v_depth groundwell.depth := groundwell.tier_depth(p_search.question, p_search.caller, p_tier);
begin
  if p_tier < groundwell.last_tier(p_search.question, p_search.caller) then
    p_search.candidates.keyword :=
      (groundwell.cut_to_depth((p_search.candidates).keyword, v_depth)).chunks;
    p_search.candidates.vector :=
      (groundwell.cut_to_depth((p_search.candidates).vector, v_depth)).chunks;
  end if;
  if (p_search.question).collection = 'code' then
    return groundwell.rank_code(p_search, v_depth.chunks, p_explains);
  end if;
  return groundwell.rank_knowledge(p_search, v_depth.chunks, p_explains, p_targets);
end;
$$;
