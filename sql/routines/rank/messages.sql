-- Messages are rows in a thread, ordered by date and then by key. A reply seldom repeats what it
-- answers, so a message is ranked and shown with its neighbours. Those that the caller may not see
-- are passed over: they add nothing to a score, and take no place among the neighbours.

-- The messages around each candidate, whoever may see them, and the candidate itself. A hit can be
-- two places from a candidate and shows two more. The rest are spare, for hidden messages.
create or replace function groundwell.stored_neighbours(p_retrieval groundwell.retrieval)
returns groundwell.neighbour[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_bitmapscan = off
set enable_seqscan = off
set jit = off
as $$
declare
  c_reach constant integer := 6;
begin
  if p_retrieval.purpose = 'nearest' or not exists (
    select from groundwell.watches
    where collection = (p_retrieval.access).collection and thread_column is not null)
  then
    return '{}';
  end if;
  return array(
    select (m.id, n.id, n.distance)::groundwell.neighbour
    from (
      select id, thread, coalesce(document_date, '-infinity') as dated, sort_key
      from groundwell.documents
      where thread is not null and id = any(array(
        select document_id
        from unnest((p_retrieval.keyword).chunks || (p_retrieval.vector).chunks)))
    ) m, lateral (
      select m.id, 0 as distance
      union all
      select id, -row_number() over () from (
        select id from groundwell.documents
        where thread = m.thread
          and (coalesce(document_date, '-infinity'), sort_key) < (m.dated, m.sort_key)
        order by coalesce(document_date, '-infinity') desc, sort_key desc limit c_reach) earlier
      union all
      select id, row_number() over () from (
        select id from groundwell.documents
        where thread = m.thread
          and (coalesce(document_date, '-infinity'), sort_key) > (m.dated, m.sort_key)
        order by coalesce(document_date, '-infinity'), sort_key limit c_reach) later
    ) n);
end;
$$;

-- The neighbours that the retrieval's access and filters let through, with distances counted
-- among those alone.
create or replace function groundwell.visible_neighbours(
  p_retrieval groundwell.retrieval, p_neighbours groundwell.neighbour[]
)
returns groundwell.neighbour[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
as $$
declare
  v_document_ids bigint[];
begin
  if p_neighbours = '{}' then
    return p_neighbours;
  end if;
  v_document_ids := groundwell.filter_documents(array(
    select document_id from unnest(p_neighbours)
    intersect
    select unnest((p_retrieval.access).document_ids)), (p_retrieval.question).filters);
  return array(
    select (match_id, document_id, sign(distance) * row_number() over (
      partition by match_id, sign(distance) order by abs(distance)))::groundwell.neighbour
    from unnest(p_neighbours) where (document_id in (select unnest(v_document_ids))) is true);
end;
$$;

-- Adds to each message a share of its neighbours' scores, which can make a hit of a message that
-- matches nothing. An earlier message counts for more, because it sets the subject.
create or replace function groundwell.add_thread_scores(
  p_retrieval groundwell.retrieval, p_windows groundwell.scored_window[]
)
returns groundwell.scored_window[]
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_nestloop = off
set jit = off
as $$
begin
  return array(
    with lent as (
      select n.document_id, sum(w.weight * m.score) as score
      from unnest(p_retrieval.neighbours) n
      join (values (1, 0.4), (2, 0.2), (-1, 0.2), (-2, 0.1)) w (distance, weight) using (distance)
      join (select document_id, max(score) as score from unnest(p_windows) where is_match group by 1
      ) m on m.document_id = n.match_id
      group by 1
    )
    select (
      document_id, coalesce(w.ordinal, 0), coalesce(w.windows_before, 0),
      coalesce(w.windows_after, 0), w.is_match is not false,
      coalesce(w.score, 0) + coalesce(l.score, 0),
      w.keyword, w.vector, w.nearby, w.fullness, l.score, null)::groundwell.scored_window
    from unnest(p_windows) w full join lent l using (document_id)
    -- With a quoted phrase or min_similarity, a hit must match by itself.
    where w.ordinal is not null or p_retrieval.phrases = '{}'
      and (p_retrieval.question).filters ->> 'min_similarity' is null);
end;
$$;

-- Up to two messages on each side of each of these, in order. Of a long message, only the window
-- that is nearest to the hit is given.
create or replace function groundwell.exchanges(
  p_neighbours groundwell.neighbour[], p_document_ids bigint[]
)
returns table (document_id bigint, before json, after json)
language plpgsql stable
set search_path = public, extensions, pg_temp
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
#variable_conflict use_column
begin
  if coalesce(p_neighbours, '{}') = '{}' then
    return;
  end if;
  return query
  with placed as (
    select document_id, distance,
      array_remove(array[lag(document_id, 2) over run, lag(document_id) over run], null) as earlier,
      array_remove(array[lead(document_id) over run, lead(document_id, 2) over run], null) as later
    from unnest(p_neighbours) window run as (partition by match_id order by distance)
  ),
  chosen as (
    select distinct on (document_id) * from placed
    where (document_id in (select unnest(p_document_ids))) is true
    order by document_id, cardinality(earlier || later) desc, abs(distance)
  )
  select c.document_id,
    coalesce(json_agg(m order by n.place) filter (where n.id = any(c.earlier)), '[]'),
    coalesce(json_agg(m order by n.place) filter (where n.id = any(c.later)), '[]')
  from chosen c, unnest(c.earlier || c.later) with ordinality n (id, place), lateral (
    select d.source_key as source_id, t.speaker, d.document_date as date, t.content as text
    from groundwell.documents d, lateral (
      select speaker, content from groundwell.chunk_texts
      where document_id = d.id
        and ordinal = case when n.id = any(c.earlier) then d.chunk_count - 1 else 0 end offset 0) t
    where d.id = n.id offset 0) m
  group by c.document_id;
end;
$$;
