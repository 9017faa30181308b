-- Ranks a message with its neighbours, which retrieve/neighbours.sql finds.

-- Adds to each message a share of its neighbours' scores, which can make a hit of a message that
-- matches nothing. An earlier message counts for more, because it sets the subject.
create or replace function groundwell.add_thread_scores(
  p_search groundwell.search, p_windows groundwell.ranked_chunk[]
)
returns groundwell.ranked_chunk[]
language plpgsql stable
set search_path = public, extensions, pg_temp
-- Forbid nested loops, because the planner cannot estimate how long the arrays are.
set enable_nestloop = off
as $$
declare
  -- Where the request puts a condition on a hit's words or meaning, a hit must match by itself.
  v_must_match boolean := (p_search.question).filters ->> 'min_similarity' is not null
    or (p_search.question).filters @> '{"title_only": true}' or (p_search.query).phrases <> '{}'
    or exists (select from unnest((p_search.query).words) where role in ('required', 'excluded'));
begin
  return array(
    with lent as (
      select n.document_id, sum(w.weight * m.relevance) as score,
        min(m.place * 8 + distance) as place
      from unnest((p_search.candidates).neighbours) n
      join (values (1, 0.4), (2, 0.2), (-1, 0.2), (-2, 0.1)) w (distance, weight) using (distance)
      join (
        select document_id, max(relevance) as relevance, min(ordinality) as place
        from unnest(p_windows) with ordinality where is_match group by 1
      ) m on m.document_id = n.match_id
      group by 1
    )
    select (
      document_id, coalesce(w.ordinal, 0), coalesce(w.windows_before, 0),
      coalesce(w.windows_after, 0), w.is_match is not false,
      coalesce(w.relevance, 0) + coalesce(l.score, 0), total,
      jsonb_strip_nulls(coalesce(w.signals, '{}') || jsonb_build_object('thread', l.score))
    )::groundwell.ranked_chunk
    from unnest(p_windows) with ordinality w full join lent l using (document_id),
      lateral (select (coalesce(w.score, 0) + coalesce(l.score, 0))::real as total) summed
    where w.ordinal is not null or not v_must_match
    order by total desc, w.ordinality, l.place);
end;
$$;
