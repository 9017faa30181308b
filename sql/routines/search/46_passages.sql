-- The windows from which the functions build passages: the best spots, with their neighbours.

-- A spot is a run of four windows, so that one long discussion cannot use up the limit. `more` says
-- whether asking for more spots could find more.
create or replace function groundwell.search_windows(p_retrieval groundwell.retrieval)
returns json
language plpgsql stable security definer
set search_path = public, extensions, pg_temp
set work_mem = '64MB'
set jit = off
as $$
declare
  c_spot constant integer := 4;
  -- Enough for a whole passage on either side of a spot.
  c_margin constant integer := 6;
  v_spots integer := p_retrieval.result_limit;
  v_question groundwell.question := p_retrieval.question;
  v_evidence groundwell.evidence[] := groundwell.gather_evidence(p_retrieval);
begin
  return (
    with all_spots as (
      select document_id, ordinal - windows_before % c_spot as spot,
        min(ordinal - windows_before) as section, max(score) as score
      from groundwell.score_windows(v_evidence, v_question, '{}', '{}') group by 1, 2
    ),
    spots as materialized (
      select document_id, spot, section from (
        select *, row_number() over (partition by document_id order by score desc, spot)
        from all_spots) placed
      where row_number = 1 or v_question.filters ->> 'group_by' is null
      order by score desc, document_id desc, spot limit v_spots
    ),
    wanted as materialized (
      select document_id, section, ordinal,
        bool_or(ordinal - spot between 0 and c_spot - 1) as in_spot
      from spots, generate_series(spot - c_margin, spot + c_spot - 1 + c_margin) ordinal
      group by 1, 2, 3
    ),
    -- Scoring the neighbours of every match, not just of the best, doubled the time.
    scored as (
      select s.*, w.in_spot
      from groundwell.score_windows(v_evidence, v_question,
        array(select document_id from wanted), array(select ordinal from wanted)) s
      join wanted w using (document_id, ordinal)
      where w.section = s.ordinal - s.windows_before
    ),
    windows as (
      select s.document_id, s.ordinal, s.windows_before, s.score,
        s.is_match and s.in_spot as is_match, details.*, own.*, measured.*
      from scored s, groundwell.chunk_details(s.document_id, s.ordinal) details, lateral (
        select t.context, t.turns from groundwell.chunk_texts t
        where t.document_id = s.document_id and t.ordinal = s.ordinal offset 0) own
      left join lateral (
        select * from groundwell.scope_and_similarity(v_question, s.document_id, s.ordinal)
        where s.is_match and s.in_spot offset 0) measured on true
    )
    select json_build_object(
      'collection', groundwell.describe_collection('knowledge'),
      'freshness', groundwell.search_freshness(p_retrieval.access, v_question),
      'more', (select count(*) = v_spots from spots),
      'windows', coalesce(json_agg(windows order by document_id, ordinal), '[]'))
    from windows);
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
